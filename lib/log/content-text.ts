import { computeHash } from "@/lib/base/hash";
import { asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { collectObjects, isMedia, toBlocks } from "@/lib/model/blocks";

/** Renders message content for people to read. Images and documents are described, and their data is never shown. */

export interface MediaFacts {
  source: string;
  mediaType: string | null;
  bytes: number | null;
  hash: string | null;
  /** The URL without its query or credentials. It is only displayed, and never fetched. */
  url: string | null;
}

function stripQuery(url: string): string {
  return url.replace(/[?#].*$/s, "").replace(/^([a-z]+:\/\/)[^/]*@/i, "$1");
}

/**
 * A `JSON.stringify` replacer that removes a URL's query, which can hold a credential, and replaces base64 data with its hash.
 */
export function maskMedia(this: JsonObject, key: string, value: Json): Json {
  if (typeof value !== "string") return value;
  if (key === "url" && this.type === "url") return stripQuery(value);
  return key === "data" && this.type === "base64" ? `(base64, hash ${computeHash(value).slice(0, 8)})` : value;
}

export function describeMedia(value: Json): MediaFacts[] {
  return collectObjects(value)
    .filter(isMedia)
    .map((block) => {
      const source = asObject(block.source);
      const data = asString(source.data);
      const url = asString(source.url);
      const identity = data ?? asString(source.file_id);
      const encoding = source.type === "base64" ? "base64" : "utf8";
      return {
        source: asString(source.type) ?? "unknown",
        mediaType: asString(source.media_type),
        bytes: data === null ? null : Buffer.byteLength(data, encoding),
        hash: identity === null ? null : computeHash(identity).slice(0, 8),
        url: url === null ? null : stripQuery(url),
      };
    });
}

const hasOnly = (block: JsonObject, keys: string[]): boolean => Object.keys(block).every((key) => keys.includes(key));

/** Returns a block's plain text if the block holds nothing else, and its JSON otherwise, so that a diff hides no difference. */
export function toReadableText(value: Json): string {
  if (isObject(value)) {
    if (typeof value.text === "string" && hasOnly(value, ["type", "text", "cache_control"])) return value.text;
    const holdsBlocks = value.type === "tool_result" || value.type === undefined;
    if (holdsBlocks && hasOnly(value, ["type", "tool_use_id", "content", "cache_control"]))
      return toBlocks(value.content).map(toReadableText).join("\n");
  }
  return JSON.stringify(value, maskMedia, 2);
}

/** Joins the blocks' readable text. If the blocks have different roles, each gets a label such as "[user]". */
export function joinReadableText(blocks: { role: string; read(): Json }[]): string {
  const labelled = blocks.some(({ role }) => role !== blocks[0]?.role);
  return blocks.map((block) => (labelled ? `[${block.role}] ` : "") + toReadableText(block.read())).join("\n\n");
}
