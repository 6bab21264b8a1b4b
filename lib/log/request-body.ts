import { asObject } from "@/lib/base/json";
import type { ContentStore } from "./content-store";
import type { LoggedRequest } from "./log";
import { listMessageHashes } from "./message-list";

/**
 * Rebuilds a request's body as JSON text, with `system`, `tools` and each message exactly as stored. If `messages` is given,
 * those JSON texts replace the logged messages.
 */
export function buildBodyText(content: ContentStore, request: LoggedRequest, messages?: string[]): string {
  const stored = new Map<string, string>();
  if (request.system) stored.set("system", content.text(request.system));
  if (request.tools) stored.set("tools", content.text(request.tools));
  const texts = messages ?? listMessageHashes(request.messages).map((hash) => content.text(hash));
  stored.set("messages", `[${texts.join(",")}]`);

  const params = asObject(content.value(request.params));
  const keys = new Set([...Object.keys(params), ...stored.keys()]);
  const members = [...keys].map((key) => `${JSON.stringify(key)}:${stored.get(key) ?? JSON.stringify(params[key])}`);
  return `{${members.join(",")}}`;
}
