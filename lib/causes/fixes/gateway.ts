import type { Change } from "@/lib/analysis/diff/change";
import { joinReadableText } from "@/lib/log/content-text";
import type { Remedy } from "../rule";

const FORWARD_CONTENT =
  "Change the gateway, not the client. It must forward `system`, `tools` and `messages` unchanged, thinking blocks and signatures included, and return the reply unchanged. Whatever it adds must be the same on every request of a conversation.";
const STOP_HOISTING =
  "This gateway moves system-role messages into `system`: upgrade it, or use a route that passes requests through. Until then, have the client put such text in the newest user message and keep it there.";
const FORWARD_SETTING =
  "Change the gateway, not the client: it must forward this setting and the `anthropic-beta` header unchanged.";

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
