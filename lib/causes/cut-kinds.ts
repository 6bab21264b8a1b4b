import type { ChangedContent } from "@/lib/analysis/diff/change";
import { isToolCall } from "@/lib/model/blocks";
import { counted } from "@/lib/model/words";
import { clearOnServer } from "./fixes";
import type { Edit, Kind } from "./rule";

/** The kinds of the causes that take turns out of the history. */

const gone = ({ changes }: Edit): ChangedContent[] => changes.flatMap(({ before }) => before);

export function turnsWere(how: string, label: string): Kind<Edit> {
  const say = (edit: Edit): string | null => {
    const before = gone(edit);
    const replies = before.filter(({ role }, index) => role === "assistant" && before[index - 1]?.role !== "assistant").length;
    const which = edit.changes.every(({ act }) => act === "pruned") ? " (old tool calls with their results)" : "";
    return replies > 0 ? `${counted(replies, "turn")}${which} ${replies === 1 ? "was" : "were"} ${how}` : null;
  };
  return { id: "turns", is: () => true, label, say };
}

export const PRUNED: Kind<Edit> = {
  id: "tool_calls_pruned",
  is: ({ changes }) => changes.every(({ act }) => act === "pruned"),
  label: "Old tool calls were removed with their results",
  say(edit) {
    const calls = gone(edit).filter(({ type = "" }) => isToolCall(type)).length;
    return calls === 1
      ? "An old tool call was removed with its result"
      : `${counted(calls, "old tool call")} were removed with their results`;
  },
  fix: (edit) =>
    clearOnServer(
      edit,
      "Keep sending old tool calls and their results, and let the server clear them. If you must remove them yourself, remove all thinking after the first one too.",
    ),
};
