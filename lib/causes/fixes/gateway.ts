import type { Change } from "@/lib/analysis/diff/change";
import { textOfContent } from "@/lib/log/content-text";
import type { Remedy } from "../rule";

const PASS_ON =
  "Change the gateway, not the client. It must pass `system`, `tools` and `messages` on as they come, thinking blocks and signatures included, and hand back the reply as it is. Whatever it adds must be the same on every request of a conversation.";
const HOISTS =
  "This one moves system-role messages into `system`: upgrade it, or use a route that passes requests through. Until then, have the client put such text in the newest user message and keep it there.";
const SETTINGS = "Change the gateway, not the client: have it pass this setting and the `anthropic-beta` header on as they come.";

function hoists(changes: Change[]): boolean {
  const system = changes.flatMap(({ part, after }) => (part === "system" ? textOfContent(after) : [])).join();
  return changes.some(({ part, before }) =>
    before.some((old) => part === "messages" && old.role === "system" && system.includes(textOfContent([old]))),
  );
}

/** In place of a cause's own fix, which would change a client that does nothing wrong. `changes` are the gateway's. */
export function gatewayFix(isEdit: boolean, changes: Change[]): Remedy {
  return { advice: !isEdit ? SETTINGS : hoists(changes) ? `${PASS_ON} ${HOISTS}` : PASS_ON };
}
