import type { Change } from "@/lib/analysis/diff/change";
import { BETAS } from "@/lib/model/betas";
import { toolNameOf } from "@/lib/model/blocks";
import { asObject, type Json, type JsonObject } from "@/lib/model/json";
import { counted, excerpt, whole } from "@/lib/model/words";
import { AS_SYSTEM_MESSAGE, snippet } from "../fixes";
import { defineEdit, type Edit, type Kind, type Remedy, type Subject } from "../rule";

const MAX_TOOLS_SHOWN = 5;

const nameOf = ({ before, after }: Change): string => toolNameOf(asObject((after[0] ?? before[0])?.read()));
const definitionOf = ({ after }: Change): JsonObject => asObject(after[0]?.read());
const formerDefinitionOf = ({ before }: Change): Json => before[0]?.read() ?? null;
const addition = (tool: JsonObject): JsonObject => ({ type: "tool_addition", tool });
const reference = (change: Change): JsonObject => ({ type: "tool_reference", name: nameOf(change) });

function fix({ changes: all, exchange, rules }: Subject<null>): Remedy {
  const changes = all.slice(0, MAX_TOOLS_SHOWN);
  if (!rules.systemMessages) {
    return {
      advice:
        "Send the same tools on every request: declare all that the session may need at its start. This model takes no tool changes in messages; models that run the check do.",
    };
  }
  if (changes.every((change) => change.kind === "changed")) {
    return {
      advice:
        "Keep each tool's definition as it was first sent. Put what varies in a message, or offer the new version under a new name.",
      snippet: snippet("Keep sending these definitions in tools", changes.map(formerDefinitionOf)),
    };
  }

  const added = changes.filter((change) => change.kind === "added");
  const removed = changes.filter((change) => change.kind === "removed");
  const removals = removed.map((change) => ({ type: "tool_removal", tool: reference(change) }));
  if (added.length > 0 && exchange.platform !== "bedrock" && exchange.platform !== "vertex") {
    const additions = added.map((change) => addition({ type: "tool_definition", definition: definitionOf(change) }));
    const fromMcp = added.some((change) => definitionOf(change).type === "mcp_toolset");
    return {
      advice:
        "Leave `tools` as it was first sent, and bring the new tool in with a `tool_addition` block in a system-role message.",
      snippet: snippet(AS_SYSTEM_MESSAGE, { role: "system", content: [...additions, ...removals] }),
      betaHeaders: fromMcp ? [BETAS.inlineTools, BETAS.mcpClient] : [BETAS.inlineTools],
    };
  }
  const message = snippet(AS_SYSTEM_MESSAGE, { role: "system", content: [...added.map(reference).map(addition), ...removals] });
  const deferred = added.map((change) => ({ ...definitionOf(change), defer_loading: true }));
  return {
    advice:
      added.length > 0
        ? "Add the new tool with `defer_loading`, which is no edit, and offer it with a `tool_addition` block. This platform takes no inline tool definitions."
        : "Leave the tool in `tools`, and withdraw it with a `tool_removal` block in a system-role message.",
    snippet: added.length > 0 ? `${snippet("Add to tools", deferred)}\n\n${message}` : message,
    betaHeaders: [BETAS.toolChanges],
  };
}

function sayOfList({ between, changes }: Edit): string {
  const [before = 0, after = 0] = between?.map(({ exchange }) => exchange.tools.tools.length) ?? [];
  return before === after
    ? `${whole(changes.length)} entries of the tool list changed`
    : `${counted(before, "tool")} became ${whole(after)}`;
}

function toolWas(verb: string, kind: Change["kind"]): Kind<Edit> {
  const say = (edit: Edit): string => {
    if (edit.changes.length > 1) return sayOfList(edit);
    const [field, tool] = [edit.change.path.split(".")[2], `tool "${excerpt(nameOf(edit.change), 60)}"`];
    return field ? `The ${excerpt(field, 30)} of the ${tool} changed` : `The ${tool} was ${verb}`;
  };
  return { id: verb, is: ({ changes }) => changes.every((change) => change.kind === kind), label: `A tool was ${verb}`, say };
}

export default defineEdit({
  title: "The tool list changed",
  quotes: "passage",
  exercises: "late_tool",
  when: "before",
  kinds: [
    {
      id: "emptied",
      is: ({ between }) => between?.[1].exchange.tools.tools.length === 0,
      label: "All tools were taken away",
      say: sayOfList,
      fix: {
        advice: "Keep sending the same tools, and turn tool use off with `tool_choice` instead.",
        snippet: snippet("Send with the unchanged tools", { tool_choice: { type: "none" } }),
      },
    },
    toolWas("added", "added"),
    toolWas("removed", "removed"),
    toolWas("edited", "changed"),
    { id: "mixed", is: () => true, label: "Tools were added, removed or edited", say: sayOfList },
  ],
  fix,
});
