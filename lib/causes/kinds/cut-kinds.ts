import type { ChangedContent } from "@/lib/analysis/diff/change";
import { counted } from "@/lib/base/words";
import { isToolCall } from "@/lib/model/blocks";
import { asSentBefore, clearOnServer } from "../fixes/shared";
import type { Edit, Kind } from "../rule";

/** The kinds of the causes that take turns out of the history. */

const gone = ({ changes }: Edit): ChangedContent[] => changes.flatMap(({ before }) => before);

export function turnsWere(how: string, label: string): Kind<Edit> {
  const say = (edit: Edit): string | null => {
    const before = gone(edit);
    const replies = before.filter(({ role }, index) => role === "assistant" && before[index - 1]?.role !== "assistant").length;
    const which = edit.changes.every(({ act }) => act === "pruned") ? " (old tool calls with their results)" : "";
    return replies > 0 ? `${counted(replies, "turn")}${which} ${replies === 1 ? "was" : "were"} ${how}` : null;
  };
  return { id: "turns", makesRoom: "cuts_turns", absorbs: ["tool_calls_pruned"], is: () => true, label, say };
}

export const PRUNED: Kind<Edit> = {
  id: "tool_calls_pruned",
  makesRoom: "clears_content",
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

/** A call without its result, a result without its call, or a loop whose first reply is gone with the loop's only thinking. */
function splitsLoop({ exchange: { error } }: Edit): boolean {
  return error?.kind === "thinking_expected" || (error?.kind === "message_shape" && /tool_?(use|result)/i.test(error.message));
}

export const INSIDE_LOOP: Kind<Edit> = {
  id: "inside_loop",
  makesRoom: "cuts_turns",
  is: splitsLoop,
  label: "The history was cut inside a tool loop",
  fix: asSentBefore(
    "Cut or summarise only between tool loops, at a message that the user wrote. Keep a running tool loop whole: the API needs its first reply with that reply's thinking, and every call with its result. Removing thinking does not mend this 400.",
  ),
};
