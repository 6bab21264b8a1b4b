import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { listMessages } from "@/lib/analysis/read/history/walks";
import { BETAS, hasBeta } from "@/lib/model/betas";
import { identifyClient } from "../client";
import { canRecommend } from "../features";
import type { FixStep } from "../fix-steps";
import type { Remedy, Subject } from "../rule";

/**
 * Building blocks for fixes. An edit has two basic fixes: undo it, which keeps the thinking valid (`resendMessages`,
 * `resendChangedParts`), or keep it and give up the thinking after it (`keepEdit`). No fix quotes text that an edit removed,
 * because that text may be a secret.
 */

export const RESEND: FixStep = { do: "resend", part: "messages" };

export const KEEP_DELIBERATE_REMOVAL = "If the removal was deliberate, keep it and remove all thinking after it.";

/** A placeholder in a snippet, which stands in for the removed instruction's text. */
export const WITHDRAWAL = "<say here which earlier instruction no longer applies>";

export const REPLAY_AS_RETURNED =
  "Store each reply's `content` array as it was returned, and replay that: every block, in order.";

export const JOIN_PIECES =
  "Join the pieces into the one block that the reply had, with all its text and its signature. When you assemble a stream, add every `thinking_delta` and the `signature_delta` to the block with the same `index`.";

/** Undoes an edit to the messages. */
export const resendMessages = (advice: string): Remedy => ({ advice, steps: [RESEND] });

/** Undoes an edit in each part that it changed: `system`, `tools` or `messages`. */
export function resendChangedParts({ changes }: Subject, advice: string): Remedy {
  const parts = new Set(changes.map(({ part }) => part));
  return { advice, steps: [...parts].map((part) => ({ do: "resend", part })) };
}

/** Leaves the edit in place, and removes the thinking that it invalidated. */
export function keepEdit({ changes }: Subject, advice: string): Remedy {
  if (changes.length === 0) return { advice, steps: [] };
  const firstChanged = changes.reduce((first, { messageIndex }) => Math.min(first, messageIndex), Infinity);
  // A change to `system` or `tools` has the message index -1.
  return { advice, steps: [{ do: "drop_thinking", fromMessage: Math.max(0, firstChanged) }] };
}

export const addUserText = (text: string): FixStep => ({ do: "add_to_user", blocks: [{ type: "text", text }] });

/**
 * Adds an instruction as a system-role message, or as user text where the request cannot have one. The text gets the operator's
 * authority, so it must be our own wording or come from `system` or a system-role message, never from a user or a tool.
 */
export function addInstruction(text: string, request: AnalysedRequest): FixStep {
  return canRecommend("systemMessages", request)
    ? { do: "append", message: { role: "system", content: text } }
    : addUserText(text);
}

/** Like `addInstruction`, for an instruction that applies only until the next user message. */
export function addReminder(text: string, request: AnalysedRequest): Required<Pick<Remedy, "steps" | "betaHeaders">> {
  if (!canRecommend("turnScoped", request)) return { steps: [addUserText(text)], betaHeaders: [] };
  return {
    steps: [{ do: "append", message: { role: "system", clear_at: "next_user_message", content: text } }],
    betaHeaders: [BETAS.clearAt],
  };
}

/** Moves a system-role message behind the last user message before the next reply. If there is none yet, leaves it out for now. */
export function moveAfterUserMessage({ exchange, detail }: Subject<{ path: string }>, advice: string): Remedy {
  const from = Number(detail.path.split(".")[1]);
  const later = listMessages(exchange.history).slice(from + 1);
  const replyIndex = later.findIndex(({ role }) => role === "assistant");
  const beforeReply = replyIndex < 0 ? later : later.slice(0, replyIndex);
  const userIndex = beforeReply.findLastIndex(({ role }) => role === "user");
  if (userIndex < 0) return { advice, steps: [{ do: "remove", path: detail.path }] };
  return { advice, steps: [{ do: "move_message", from, to: from + 1 + userIndex }] };
}

export function fallBackOnServer(advice: string): Remedy {
  return { advice, steps: [{ do: "set", fields: { fallbacks: "default" } }], betaHeaders: [BETAS.fallback] };
}

/** The fix for a beta header that did not reach the API. `advice` is used unless the log shows that the client did send it. */
export function sendBeta({ exchange: { logged } }: Subject, header: string, advice: string): Remedy {
  if (!logged.betas || !hasBeta(logged.betas, header)) return { advice, betaHeaders: [header] };
  return {
    advice:
      "The logged request has the header, so the client needs no change: a gateway or proxy on the way dropped it. Configure the gateway to forward `anthropic-beta` unchanged.",
    betaHeaders: [header],
  };
}

/** A sentence, with a space before it, for a fix that needs the thread gone. Only JavaScript's tool runner starts one by itself. */
export function adviseOnRunnerThread({ exchange }: Pick<Subject, "exchange">): string {
  const isPython = identifyClient(exchange).dialect.language === "python";
  return isPython ? "" : " The SDK's tool runner uses a thread unless you pass `thread: false`.";
}

/** Wraps a fix that changes a setting or adds a beta header, since the API refuses both in the middle of a message thread. */
export function warnIfMidThread({ exchange }: AnalysedRequest, remedy: Remedy): Remedy {
  if (exchange.continuesId === null) return remedy;
  const caution = "A thread cannot change its settings or beta headers, so apply this from the request that creates the thread.";
  return { ...remedy, advice: `${remedy.advice} ${caution}` };
}
