import type { Change } from "@/lib/analysis/diff/change";
import { LONGEST_TOOL_NAME, toolNameOf } from "@/lib/model/blocks";
import { asObject } from "@/lib/model/json";
import { counted, excerpt, whole } from "@/lib/model/words";
import { defineEdit, type Edit, type Kind } from "../rule";
import { changeToolsInMessage } from "../tool-fix";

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
        steps: [
          { do: "resend", part: "tools" },
          { do: "set", fields: { tool_choice: { type: "none" } } },
        ],
      },
    },
    toolWas("added", "added"),
    toolWas("removed", "removed"),
    toolWas("edited", "changed"),
    { id: "mixed", is: () => true, label: "Tools were added, removed or edited", say: sayOfList },
  ],
  fix: changeToolsInMessage,
});
