import { createHash, type Hash as Hasher } from "node:crypto";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";

/**
 * Reproduces Claude Code's hashes. It identifies each message, and each whole request, by the SHA-256 of its JSON with sorted
 * keys.
 */

export function stringifySorted(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(stringifySorted).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  return `{${stringifyMembers(value, Object.keys(value).sort()).join(",")}}`;
}

function stringifyMembers(value: JsonObject, keys: string[]): string[] {
  return keys.flatMap((key) => (value[key] === undefined ? [] : `${JSON.stringify(key)}:${stringifySorted(value[key])}`));
}

/** Claude Code hashes string content as one text block. */
export function toBlockContent(message: JsonObject): JsonObject {
  return typeof message.content === "string" ? { ...message, content: [{ type: "text", text: message.content }] } : message;
}

export const createSha256 = (): Hasher => createHash("sha256");

export const hashMessage = (message: JsonObject): string =>
  createSha256()
    .update(stringifySorted(toBlockContent(message)))
    .digest("hex");

/** Returns a body's sorted JSON text before and after its list of messages, so that the messages can be hashed one at a time. */
export function splitAroundMessages(body: JsonObject): [string, string] {
  const keys = Object.keys(body).sort();
  const before = stringifyMembers(
    body,
    keys.filter((key) => key < "messages"),
  );
  const after = stringifyMembers(
    body,
    keys.filter((key) => key > "messages"),
  );
  const opening = `{${[...before, '"messages":['].join(",")}`;
  const closing = `${["]", ...after].join(",")}}`;
  return [opening, closing];
}
