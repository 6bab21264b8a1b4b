import { findClientTurnIndex, toClientPath } from "@/lib/analysis/read/chat-paths";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { asObject, asString, type JsonObject } from "@/lib/base/json";
import type { FixStep } from "../fix-steps";
import type { Remedy } from "../rule";
import { KEEP_OUT_OF_SYSTEM } from "./gateway";
import { JOIN_PIECES, REPLAY_AS_RETURNED } from "./shared";

/**
 * Fits a cause's fix to a client that speaks OpenAI's chat shape to a gateway.
 *
 * Causes write their fixes for the Messages API. `features.ts` already keeps them from recommending what a gateway may not pass on.
 * What remains is wording and place: "store each reply's `content` array" would make a chat client lose its thinking, which is not
 * in `content`, and the stored `messages.3` is the client's `messages.4`.
 *
 * Invariant: no advice or step names a field that the chat shape lacks. A sentence that has no rewording is left out.
 */

const THINKING_FIELDS = "`thinking_blocks` or `reasoning_details`";
const STORE_WHOLE_MESSAGE = `Store each reply's \`message\` as it was returned, and send that back with its \`content\`, its \`tool_calls\` and its ${THINKING_FIELDS}.`;
const JOIN_CHUNKS = `When you assemble a stream, join the pieces of ${THINKING_FIELDS} into one entry for each block, with all its text and the signature that ends it.`;

/** Applied in order. */
const REWORDINGS: [general: string | RegExp, inChatShape: string][] = [
  [REPLAY_AS_RETURNED, STORE_WHOLE_MESSAGE],
  [/(?:Store|Replay) each reply's `?content`? (?:array|as one list)[^.]*\./, STORE_WHOLE_MESSAGE],
  [JOIN_PIECES, JOIN_CHUNKS],
  ["Send every thinking block back", `Send every entry of each reply's ${THINKING_FIELDS} back in the assistant message`],
  ["as the blocks that it came in", `in the ${THINKING_FIELDS} that it came in`],
  ["keep `signature_delta`", "keep the chunk that has the signature and no text"],
  [/(?:keep|Keep) (?:the signature that arrives in )?signature_delta(?: events)?/, "Keep the chunk that has the signature"],
  ["`redacted_thinking` blocks", "redacted entries (`redacted_thinking` or `reasoning.encrypted`)"],
  ["the `system` and", "the system message and"],
  ["Freeze `system`", "Freeze the system message"],
  [/`system`/g, "the system message"],
  [", and old results can be cleared by the server (`clear_tool_uses_20250919`)", ""],
  [", or let context editing (`clear_tool_uses_20250919`) clear old tool calls", ""],
  [/, by `file_id` where .*? can clear/, ""],
  [": stable base64, or a `file_id` where the platform has the Files API", ", such as one stable data URL"],
  ["base64 or a file_id", "a data URL"],
  ["append another that says so", "append a user message that says so"],
  ["in the role that the message had", "in a user message"],
  ["stop_reason refusal", "the finish_reason content_filter"],
];

/** Words of the Messages API for which the chat shape has nothing. */
const MESSAGES_API_ONLY =
  /clear_at|clear_tool_uses|context_management|[Cc]ontext editing|`compaction`|drop_block|block_binding|tool_addition|tool_removal|defer_loading|_delta\b|`file_id`|beta header/;

const GATEWAY_DECIDES = "In the chat shape the gateway writes this setting, so look up the gateway's own name for it.";

export function rewordForChat(advice: string): string {
  const reworded = REWORDINGS.reduce((text, [general, inChatShape]) => text.replace(general, inChatShape), advice);
  const sentences = reworded.split(/(?<=\.) (?=[A-Z"`])/);
  return sentences.filter((sentence) => !MESSAGES_API_ONLY.test(sentence)).join(" ");
}

/** The chat shape has `tool_choice`, as a plain word. Each gateway has its own names for the other settings that fixes set. */
function readToolChoice(fields: JsonObject): string | null {
  return Object.keys(fields).length === 1 ? asString(asObject(fields.tool_choice).type) : null;
}

/** Rewords the advice, and leaves out the steps that the chat shape cannot express. `toChatSteps` translates the others. */
export function fitToChat({ advice, steps = [] }: Remedy): Remedy {
  const isForeignSetting = (step: FixStep): boolean => step.do === "set" && readToolChoice(step.fields) === null;
  const canBeSent = (step: FixStep): boolean =>
    ["resend", "add_to_user", "drop_thinking", "remove", "set", "mark", "mark_newest", "sort_tools"].includes(step.do) &&
    !isForeignSetting(step);
  const sentences = [
    rewordForChat(advice),
    advice.includes("system-role message") && KEEP_OUT_OF_SYSTEM,
    steps.some(isForeignSetting) && GATEWAY_DECIDES,
  ];
  return { advice: sentences.filter(Boolean).join(" ") || STORE_WHOLE_MESSAGE, steps: steps.filter(canBeSent) };
}

function toChatStep(step: FixStep, judged: Exchange, chat: Exchange): FixStep[] {
  switch (step.do) {
    case "add_to_user":
      // The newest message may be a tool's, which cannot take more parts.
      return [{ do: "append", message: { role: "user", content: step.blocks.map((block) => asObject(block).text).join("\n") } }];
    case "set":
      return [{ do: "set", fields: { tool_choice: readToolChoice(step.fields) } }];
    case "drop_thinking":
      return [{ ...step, fromMessage: findClientTurnIndex(judged, chat, step.fromMessage) }];
    case "remove":
      if (!step.path.startsWith("messages.")) return step.path in chat.params ? [step] : [];
      // An index of the upstream record says nothing of the client's body, and a part of a message has no exact path there.
      return judged === chat && /^messages\.\d+$/.test(step.path) ? [{ ...step, path: toClientPath(chat, step.path) }] : [];
    case "mark":
      // The chat shape keeps `system` among the messages, so only a message's own index is known, and a tool's.
      return judged === chat ? [{ ...step, path: toClientPath(chat, step.path) }] : [];
    default:
      return [step];
  }
}

/** Gives steps the client's shapes and indexes. It comes last, because fixes are fitted to each other by the stored indexes. */
export function toChatSteps(steps: FixStep[], judged: Exchange, chat: Exchange): FixStep[] {
  return steps.flatMap((step) => toChatStep(step, judged, chat));
}
