import type { ReactNode } from "react";
import { STATUS_LABELS } from "@/lib/base/vocabulary";
import { formatCount, toExcerpt } from "@/lib/base/words";
import { pointAtConversation } from "@/lib/view/timeline/selection";
import { InlineSelect } from "./inline-select";
import { useScreenState } from "./screen-state";

/** Shown only if a session has several conversations, such as an agent and its subagents. */
export function ConversationPicker(): ReactNode {
  const { session, outline, selection, select } = useScreenState();
  const { conversations, requests } = session;
  if (conversations.length < 2) return null;
  return (
    <InlineSelect
      label="Conversation"
      value={requests[selection.requestIndex]?.conversationIndex}
      onChange={(event) => select(pointAtConversation(outline, Number(event.target.value)), { againstAnchor: null })}
    >
      {[...conversations.entries()].map(([index, { title, status, turns }]) => (
        <option key={index} value={index}>
          {`${index + 1} of ${conversations.length} · ${STATUS_LABELS[status]} · ${formatCount(turns, "turn")} · ${toExcerpt(title, 60)}`}
        </option>
      ))}
    </InlineSelect>
  );
}
