import type { Change } from "@/lib/analysis/diff/change";
import { asObject, type Json } from "@/lib/base/json";
import { groupBy } from "@/lib/base/maps";
import { formatCount, formatInteger, toExcerpt } from "@/lib/base/words";
import { getToolName, LONGEST_TOOL_NAME } from "@/lib/model/blocks";
import { resendChangedParts } from "../fixes/shared";
import { changeToolsInMessage, turnToolUseOff } from "../fixes/tool-changes";
import { createSecretKind, matchEveryChange } from "../kinds/content-kinds";
import { defineEdit, type Edit, type Kind } from "../rule";

/** The label for an edit to several tools, which gives counts in place of names. */
function describeList({ between, changes }: Edit): string {
  const [before = 0, after = 0] = between?.map(({ exchange }) => exchange.tools.tools.length) ?? [];
  if (before === after) return `${formatInteger(changes.length)} entries of the tool list changed`;
  if (after > 0)
    return `The tool list ${after > before ? "grew" : "shrank"} from ${formatInteger(before)} to ${formatCount(after, "tool")}`;
  if (before === 1) return "The only tool was removed";
  return before === 2 ? "Both tools were removed" : `All ${formatInteger(before)} tools were removed`;
}

/** The kind for an edit whose changes are all of one sort. Its id is also the verb in its labels. */
function createToolKind(id: "added" | "removed" | "edited", changeKind: Change["kind"]): Kind<Edit> {
  function say(edit: Edit): string {
    if (edit.changes.length > 1) return describeList(edit);
    const definition = asObject((edit.change.after[0] ?? edit.change.before[0])?.read());
    const noun = definition.type === "mcp_toolset" ? "MCP toolset" : "tool";
    const tool = `${noun} "${toExcerpt(getToolName(definition), LONGEST_TOOL_NAME)}"`;
    const field = edit.change.path.split(".")[2];
    return field ? `The ${toExcerpt(field, 30)} of the ${tool} changed` : `The ${tool} was ${id}`;
  }
  return { id, is: ({ changes }) => changes.every(({ kind }) => kind === changeKind), label: `A tool was ${id}`, say };
}

function stringifySorted(value: Json | undefined): string {
  return JSON.stringify(value, (_, member) =>
    Array.isArray(member) ? member.map((item) => stringifySorted(item)).sort() : member,
  );
}

/** If a change only reorders lists in a tool's schema, returns the key of the first such list, such as "required". */
function findShuffledList({ before: [old], after: [current], path }: Change): string | undefined {
  const [, , field, ...keys] = path.split(".");
  const isShuffled =
    old && current && field === "input_schema" && stringifySorted(old.read()) === stringifySorted(current.read());
  return isShuffled ? keys.findLast((key) => !/^\d+$/.test(key)) : undefined;
}

const SCHEMA_SHUFFLED: Kind<Edit> = {
  id: "schema_shuffled",
  is: matchEveryChange((change) => findShuffledList(change) !== undefined),
  label: "A list in a tool's schema changed its order",
  say({ change, changes }) {
    const tool = `"${toExcerpt(getToolName(asObject(change.after[0]?.read())), LONGEST_TOOL_NAME)}"`;
    const others = changes.length > 1 ? ` and ${formatCount(changes.length - 1, "other tool")}` : "";
    return `Only the order of a list (\`${toExcerpt(findShuffledList(change) ?? "", 40)}\`) in the schema of the tool ${tool}${others} changed`;
  },
  fix: (edit) =>
    resendChangedParts(
      edit,
      "Sort lists such as `required` and `enum` when you build a schema, or build it once. The API compares lists in order, and a set or a map can give another order each time.",
    ),
};

export default defineEdit({
  title: "The tool list changed",
  quotes: "passage",
  arisesIn: "request",
  retestNeeds: [],
  recipes: { added: ["tools"], removed: ["tools"], emptied: ["tools"], mixed: ["tools"] },
  exercises: "late_tool",
  separateActs: (changes) => [...groupBy(changes, (change) => findShuffledList(change) !== undefined).values()],
  kinds: [
    createSecretKind("a tool's definition"),
    {
      id: "emptied",
      is: ({ between }) => between?.[1].exchange.tools.tools.length === 0,
      label: "All tools were removed",
      say: describeList,
      fix: turnToolUseOff,
    },
    SCHEMA_SHUFFLED,
    createToolKind("added", "added"),
    createToolKind("removed", "removed"),
    createToolKind("edited", "changed"),
    { id: "mixed", is: () => true, label: "Tools were added, removed or edited", say: describeList },
  ],
  fix: changeToolsInMessage,
});
