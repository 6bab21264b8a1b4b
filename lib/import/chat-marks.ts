import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { CAVEATS, type Caveat } from "@/lib/log/log";
import type { DraftRequest } from "./call";

/** Gives a request the chat shape's format and caveats. The gateway decides which settings and beta headers the API gets. */
export function markAsChat(draft: DraftRequest, lacksSignatures: boolean): void {
  const caveats: Caveat[] = [...(draft.caveats ?? []), "lossy", "settings", ...(lacksSignatures ? ["signatures" as const] : [])];
  draft.format = CHAT_SHAPE_FORMAT;
  draft.caveats = CAVEATS.filter((caveat) => caveats.includes(caveat));
  draft.betas = null;
}

/**
 * Marks a request whose reply came in a record of its own. A first question looks the same in both shapes, so only that reply
 * shows which one the client uses.
 */
export function markByLateReply(draft: DraftRequest): void {
  const thinking = draft.answer?.chatThinking;
  if (thinking) markAsChat(draft, thinking === "unsigned");
}
