import type { Change } from "@/lib/analysis/diff/change";
import { joinReadableText } from "@/lib/log/content-text";
import type { Remedy } from "../rule";

const FORWARD_CONTENT =
  "Change the gateway, not the client. It must forward `system`, `tools` and `messages` unchanged, thinking blocks and signatures included, and return the reply unchanged. Whatever it adds must be the same on every request of a conversation.";
const STOP_HOISTING =
  "This gateway moves system-role messages into `system`: upgrade it, or use a route that passes requests through. Until then, have the client put such text in the newest user message and keep it there.";
const FORWARD_SETTING =
  "Change the gateway, not the client: it must forward this setting and the `anthropic-beta` header unchanged.";

const LEAVE_CHAT_SHAPE =
  "The gateway made this change while it translated OpenAI's chat shape, which cannot carry every reply as it came. Call the gateway's `/v1/messages` route, which needs no translation. To stay on the chat shape, upgrade the gateway, and turn off whatever in it rewrites or trims prompts.";
export const KEEP_OUT_OF_SYSTEM =
  "A gateway such as LiteLLM moves every later system message into the system prompt, so send new instructions as user messages, and keep them in the history.";

/** Like `fixGateway`, for a client that speaks the chat shape. */
export function fixChatGateway(movesSystemMessage: boolean): Remedy {
  return { advice: movesSystemMessage ? `${KEEP_OUT_OF_SYSTEM} ${LEAVE_CHAT_SHAPE}` : LEAVE_CHAT_SHAPE };
}

/** Whether the text of a system-role message ended up in `system`. */
function hoistsSystemMessage(changes: Change[]): boolean {
  const system = changes.flatMap(({ part, after }) => (part === "system" ? joinReadableText(after) : [])).join();
  return changes.some(({ part, before }) =>
    before.some((old) => part === "messages" && old.role === "system" && system.includes(joinReadableText([old]))),
  );
}

/** Replaces a cause's own fix when a gateway is at fault. `gatewayChanges` compares what the client sent with what the API got. */
export function fixGateway(fault: "content" | "setting", gatewayChanges: Change[]): Remedy {
  if (fault === "setting") return { advice: FORWARD_SETTING };
  return { advice: hoistsSystemMessage(gatewayChanges) ? `${FORWARD_CONTENT} ${STOP_HOISTING}` : FORWARD_CONTENT };
}
