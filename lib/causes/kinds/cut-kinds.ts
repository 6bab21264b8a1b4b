import type { ChangedContent } from "@/lib/analysis/diff/change";
import { formatCount } from "@/lib/base/words";
import { isToolCall } from "@/lib/model/blocks";
import { clearOnServer } from "../fixes/make-room";
import { resendMessages } from "../fixes/shared";
import type { Edit, Kind } from "../rule";

/** Kinds shared by the causes that remove turns: `history_truncated`, `history_summarised` and `turns_removed`. */

const listRemoved = ({ changes }: Edit): ChangedContent[] => changes.flatMap(({ before }) => before);
const isOnlyPruning = ({ changes }: Edit): boolean => changes.every(({ act }) => act === "pruned");

/** The catch-all kind. `participle` ends "3 turns were …", as in "cut from the start of the history". */
export function createTurnsKind(participle: string, label: string): Kind<Edit> {
  function say(edit: Edit): string | null {
    const removed = listRemoved(edit);
    // A run of assistant content is one turn.
    const turns = removed.filter(({ role }, index) => role === "assistant" && removed[index - 1]?.role !== "assistant").length;
    if (turns === 0) return null;
    const which = isOnlyPruning(edit) ? " (old tool calls with their results)" : "";
    return `${formatCount(turns, "turn")}${which} ${turns === 1 ? "was" : "were"} ${participle}`;
  }
  return { id: "turns", makesRoom: "cuts_turns", absorbs: ["tool_calls_pruned"], is: () => true, label, say };
}

export const PRUNED: Kind<Edit> = {
  id: "tool_calls_pruned",
  makesRoom: "clears_content",
  is: isOnlyPruning,
  label: "Old tool calls were removed with their results",
  say(edit) {
    const calls = listRemoved(edit).filter(({ type = "" }) => isToolCall(type)).length;
    return calls === 1
      ? "An old tool call was removed with its result"
      : `${formatCount(calls, "old tool call")} were removed with their results`;
  },
  fix: (edit) =>
    clearOnServer(
      edit,
      "Keep sending old tool calls and their results, and let the server clear them. If you must remove them yourself, remove all thinking after the first one too.",
    ),
};

/** Whether the API's 400 shows that the cut separated a tool call from its result, or a running tool loop from its thinking. */
function splitsToolLoop({ exchange: { error } }: Edit): boolean {
  return error?.kind === "thinking_expected" || (error?.kind === "message_shape" && /tool_?(use|result)/i.test(error.message));
}

export const INSIDE_LOOP: Kind<Edit> = {
  id: "inside_loop",
  makesRoom: "cuts_turns",
  is: splitsToolLoop,
  label: "The history was cut inside a tool loop",
  fix: resendMessages(
    "Cut or summarise only between tool loops, at a message that the user wrote. Keep a running tool loop whole: the API needs its first reply with that reply's thinking, and every call with its result. Removing thinking does not fix this 400.",
  ),
};
