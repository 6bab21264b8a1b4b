import type { Change } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import { BETAS } from "@/lib/model/betas";
import { maskMedia } from "@/lib/model/content-text";
import { asObject, type Json } from "@/lib/model/json";
import type { ModelRules } from "@/lib/model/model-table";
import { takesBinding } from "@/lib/model/models";
import type { Remedy, Subject } from "./rule";

/** The parts of fixes that several causes share. */

export const AS_SYSTEM_MESSAGE = "Append to messages, after the newest user message, and keep it there";

/** JSON under a comment. Text from the log goes into the JSON only, where it stays a string. */
export function snippet(comment: string, value: Json): string {
  return `// ${comment}\n${JSON.stringify(value, null, 2)}`;
}

/** A passage from the log, short enough to copy. */
export function passage(text: string): string {
  const trimmed = text.trim();
  return trimmed.length > 600 ? `${trimmed.slice(0, 600).replace(/\p{Cs}$/u, "")}…` : trimmed;
}

export function asUserText(text: string): string {
  return snippet("Add to the content of the newest user message, and keep it there", { type: "text", text: passage(text) });
}

/** An instruction for the end of `messages`, in the strongest form that the model takes. */
export function instruction(text: string, { systemMessages }: ModelRules): string {
  return systemMessages ? snippet(AS_SYSTEM_MESSAGE, { role: "system", content: passage(text) }) : asUserText(text);
}

/** What the edit tells the model: its new lines, or that the old ones are void. */
export function news({ oldLines, newLines }: ChangedText): string {
  return newLines.trim() === "" ? `This no longer applies: ${oldLines}` : newLines;
}

/** Shows the blocks as they were first sent, long strings shortened. */
export function replayAsReturned(advice: string, [change]: Change[]): Remedy {
  if (!change?.before.length) return { advice };
  const blocks = change.before.slice(0, 3).map((block) => block.read());
  const shorten = (_: string, value: Json): Json => (typeof value === "string" && value.length > 600 ? passage(value) : value);
  const comment = `${blocks.length === 1 ? "This block" : "These blocks"} must go back unchanged`;
  return { advice, snippet: snippet(comment, JSON.parse(JSON.stringify(blocks, maskMedia), shorten)) };
}

export function compactOnServer(advice: string): Remedy {
  const comment = "Send with the messages to summarise, then put the returned compaction block in their place";
  return { advice, snippet: snippet(comment, { compaction: { type: "summarize" } }), betaHeaders: [BETAS.onDemandCompaction] };
}

export function clearOnServer(advice: string): Remedy {
  const comment = "Send the full history with this, and the server clears old results without an edit";
  const edits = [{ type: "clear_tool_uses_20250919" }];
  return { advice, snippet: snippet(comment, { context_management: { edits } }), betaHeaders: [BETAS.contextEditing] };
}

export function remindEachTurn(advice: string, after: string, words: string): Remedy {
  const comment = `Append after ${after}, and keep every earlier copy in place`;
  const message = { role: "system", clear_at: "next_user_message", content: passage(words) };
  return { advice, snippet: snippet(comment, message), betaHeaders: [BETAS.clearAt] };
}

export function fallBackOnServer(advice: string): Remedy {
  return { advice, snippet: snippet("In the request", { fallbacks: "default" }), betaHeaders: [BETAS.fallback] };
}

export const SEND_REPAIRED = "send the repaired request, which leaves out the failing blocks (prefixscope repair)";

/** How to get a conversation going again that is stuck on a prefix mismatch. */
export function usualRescue({ exchange, rules }: Subject): string | null {
  if (exchange.mismatchBehavior === "drop_block") return null;
  return takesBinding(asObject(exchange.params.thinking).type ?? "adaptive", rules)
    ? `If it is stuck on a 400, ${SEND_REPAIRED}, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the ${BETAS.bindingControls} header. Both give up that reasoning.`
    : `This thinking mode has no drop_block. If it is stuck on a 400, ${SEND_REPAIRED}.`;
}
