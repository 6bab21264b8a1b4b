import { createHash, type Hash as Hasher } from "node:crypto";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";

/** Claude Code names each message, and proves each request, by the SHA-256 of its JSON with sorted keys. */

export function sortedText(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(sortedText).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  return `{${membersText(value, Object.keys(value).sort()).join(",")}}`;
}

function membersText(value: JsonObject, keys: string[]): string[] {
  return keys.flatMap((key) => (value[key] === undefined ? [] : `${JSON.stringify(key)}:${sortedText(value[key])}`));
}

/** For its hashes, a string is one text block. */
export function withBlocks(message: JsonObject): JsonObject {
  return typeof message.content === "string" ? { ...message, content: [{ type: "text", text: message.content }] } : message;
}

export const sha256 = (): Hasher => createHash("sha256");

export const messageHash = (message: JsonObject): string =>
  sha256()
    .update(sortedText(withBlocks(message)))
    .digest("hex");

/** The text of a body before its messages and after them, so that those can be hashed one by one. */
export function textAroundMessages(body: JsonObject): [string, string] {
  const keys = Object.keys(body).sort();
  const [before, after] = [keys.filter((key) => key < "messages"), keys.filter((key) => key > "messages")];
  return [`{${[...membersText(body, before), '"messages":['].join(",")}`, `${["]", ...membersText(body, after)].join(",")}}`];
}
