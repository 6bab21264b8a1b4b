import { asObject } from "@/lib/base/json";
import type { ContentStore } from "./content-store";
import type { LoggedRequest } from "./log";
import { messagesOf } from "./message-list";

/** A request's body as JSON text, with each stored part exact. `messages` stands in for the logged messages. */
export function bodyText(content: ContentStore, request: LoggedRequest, messages?: string[]): string {
  const stored = new Map<string, string>();
  if (request.system) stored.set("system", content.text(request.system));
  if (request.tools) stored.set("tools", content.text(request.tools));
  const texts = messages ?? messagesOf(request.messages).map((hash) => content.text(hash));
  stored.set("messages", `[${texts.join(",")}]`);

  const params = asObject(content.value(request.params));
  const keys = new Set([...Object.keys(params), ...stored.keys()]);
  return `{${[...keys].map((key) => `${JSON.stringify(key)}:${stored.get(key) ?? JSON.stringify(params[key])}`).join(",")}}`;
}
