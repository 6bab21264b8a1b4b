import type { Change } from "@/lib/analysis/diff/change";
import { asObject, type Json } from "@/lib/base/json";
import { groupBy } from "@/lib/base/maps";
import { counted, excerpt, whole } from "@/lib/base/words";
import { LONGEST_TOOL_NAME, toolNameOf } from "@/lib/model/blocks";
import { storeAsSent } from "../fixes/shared";
import { changeToolsInMessage } from "../fixes/tool-changes";
import { everyChange, secretKind } from "../kinds/content-kinds";
import { defineEdit, type Edit, type Kind } from "../rule";

function sayOfList({ between, changes }: Edit): string {
  const [before = 0, after = 0] = between?.map(({ exchange }) => exchange.tools.tools.length) ?? [];
  return before === after
    ? `${whole(changes.length)} entries of the tool list changed`
    : `${counted(before, "tool")} became ${whole(after)}`;
}

function toolWas(verb: string, kind: Change["kind"]): Kind<Edit> {
  const say = (edit: Edit): string => {
    if (edit.changes.length > 1) return sayOfList(edit);
    const definition = asObject((edit.change.after[0] ?? edit.change.before[0])?.read());
    const field = edit.change.path.split(".")[2];
    const tool = `${definition.type === "mcp_toolset" ? "MCP toolset" : "tool"} "${excerpt(toolNameOf(definition), LONGEST_TOOL_NAME)}"`;
    return field ? `The ${excerpt(field, 30)} of the ${tool} changed` : `The ${tool} was ${verb}`;
  };
  return { id: verb, is: ({ changes }) => changes.every((change) => change.kind === kind), label: `A tool was ${verb}`, say };
}

/** The key of a list in the schema that has the same members in another order, where that is all that changed. */
function findShuffledList({ before: [old], after: [current], path }: Change): string | undefined {
  const sorted = (tool: Json | undefined): string =>
    JSON.stringify(tool, (_, value) => (Array.isArray(value) ? value.map((member) => sorted(member)).sort() : value));
  const [, , field, ...keys] = path.split(".");
  const isShuffled = old && current && field === "input_schema" && sorted(old.read()) === sorted(current.read());
  return isShuffled ? keys.findLast((key) => !/^\d+$/.test(key)) : undefined;
}

const SCHEMA_SHUFFLED: Kind<Edit> = {
  id: "schema_shuffled",
  is: everyChange((change) => findShuffledList(change) !== undefined),
  label: "A list in a tool's schema changed its order",
  say({ change, changes }) {
    const tool = `"${excerpt(toolNameOf(asObject(change.after[0]?.read())), LONGEST_TOOL_NAME)}"`;
    const others = changes.length > 1 ? ` and ${counted(changes.length - 1, "other tool")}` : "";
    return `Only the order of a list (\`${excerpt(findShuffledList(change) ?? "", 40)}\`) in the schema of the tool ${tool}${others} changed`;
  },
  fix: (edit) =>
    storeAsSent(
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
  when: "before",
  separateActs: (changes) => [...groupBy(changes, (change) => findShuffledList(change) !== undefined).values()],
  kinds: [
    secretKind("a tool's definition"),
    {
      id: "emptied",
      is: ({ between }) => between?.[1].exchange.tools.tools.length === 0,
      label: "All tools were taken away",
      say: sayOfList,
      fix: {
        advice: "Keep sending the same tools, and turn tool use off with `tool_choice` instead.",
        steps: [
          { do: "resend", part: "tools" },
          { do: "set", fields: { tool_choice: { type: "none" } } },
        ],
      },
    },
    SCHEMA_SHUFFLED,
    toolWas("added", "added"),
    toolWas("removed", "removed"),
    toolWas("edited", "changed"),
    { id: "mixed", is: () => true, label: "Tools were added, removed or edited", say: sayOfList },
  ],
  fix: changeToolsInMessage,
});
