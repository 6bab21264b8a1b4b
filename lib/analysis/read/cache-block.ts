import type { Hash } from "@/lib/base/hash";
import { asString, type JsonObject } from "@/lib/base/json";
import { type CacheLifetime, enablesCitations, findMarker, isImage } from "@/lib/model/cache-rules";

/** A tool, a system block or a block of a message, as the prompt cache sees it. */
export interface CacheBlock {
  /** Two 32-bit halves of the block's identity, as numbers so that hashing a whole prompt is cheap. The marker is no part of it. */
  high: number;
  low: number;
  /** The block's weight when a known number of tokens is shared out among blocks. */
  characters: number;
  marker: CacheLifetime | null;
  hasImage: boolean;
  hasCitations: boolean;
}

/** Base64 data says little about its tokens, so an image or a PDF weighs as much as a text of about one screenshot's tokens. */
const MEDIA_CHARACTERS = 6000;

/** `identity` has one or more hashes. `objects` are the block and those nested in it, and `length` is that of its JSON. */
export function toCacheBlock(identity: Hash[], length: number, objects: JsonObject[]): CacheBlock {
  let high = 0;
  let low = 0;
  for (const hash of identity) {
    const bytes = Buffer.from(hash, "base64url");
    high ^= bytes.readInt32LE(0);
    low ^= bytes.readInt32LE(4);
  }
  let characters = length;
  for (const { type, data } of objects) if (type === "base64") characters += MEDIA_CHARACTERS - (asString(data)?.length ?? 0);
  return {
    high,
    low,
    characters,
    marker: findMarker(objects),
    hasImage: objects.some(isImage),
    hasCitations: objects.some(enablesCitations),
  };
}
