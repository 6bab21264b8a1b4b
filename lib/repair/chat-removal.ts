import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { findRemovableBlocks } from "@/lib/analysis/judge/removable-blocks";
import { findChatRecord, findClientTurnIndex, nameThinkingField } from "@/lib/analysis/read/chat-paths";
import { hasCaveat } from "@/lib/log/log";

/**
 * A request in OpenAI's chat shape is stored only as its translation, which its client cannot send. So it gets no repaired body,
 * but words that say what to take out of the client's own copy.
 */

/**
 * The end of a sentence: "remove `thinking_blocks` from messages.2 and …". Undefined if no block is known to fail. Everything after
 * the first failing block goes, because the log cannot show that a later block is valid.
 */
export function adviseOnChatRemoval(request: AnalysedRequest): string | undefined {
  const chat = findChatRecord(request.exchange);
  const { refused, error, logged } = request.exchange;
  // If the logger removed all thinking, the API's refusal shows that some fails, but not from where on.
  const failsUnseen = refused && error?.kind === "prefix_mismatch" && hasCaveat(logged, "thinking_removed");
  const failingIndexes = failsUnseen ? [0] : [...findRemovableBlocks(request).keys()].map(({ turn }) => turn.from.length);
  if (!chat || failingIndexes.length === 0) return undefined;
  const firstFailing = failingIndexes.reduce((first, index) => Math.min(first, index));
  const index = findClientTurnIndex(request.exchange, chat, firstFailing);
  return `remove ${nameThinkingField(chat)} from messages.${index} and every later assistant message, in the stored history too. The reasoning in them is lost`;
}

export function explainNoChatRepair(request: AnalysedRequest): string {
  const removal = adviseOnChatRemoval(request);
  const whatToDo = removal ? `In your own copy, ${removal}.` : "No thinking is known to fail in it, so there is none to remove.";
  return `This request was sent in OpenAI's chat shape, and its body is not stored in that shape, so no repaired request can be written. ${whatToDo}`;
}
