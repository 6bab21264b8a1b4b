import { brotliDecompressSync, constants, gunzipSync } from "node:zlib";
import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { isGzip } from "../files/unpack";
import { isChatReply, translateChatReply } from "./chat-reply";
import { assembleChat, isChatChunk } from "./chat-stream";
import { isConverseReply, translateConverseReply } from "./converse";
import { assembleConverse, isConverseEvent } from "./converse-stream";
import { decodeEventFrames, isEventFrames } from "./event-frames";
import { assembleMessage, isSseText, parseSseEvents, type ReplyBody } from "./stream";

/** An HTTP body as a log holds it: a JSON value, a JSON string, or the raw bytes from the wire. */
export type Body = JsonNode | Buffer;

const MAX_ERROR_LENGTH = 20_000;

/**
 * Decompresses a body if it is compressed. Loggers often keep `content-encoding` after decompressing, so the header is ignored:
 * gzip is recognised by its magic bytes, and Brotli, which has none, is simply tried.
 */
function decompress(bytes: Buffer, budget: Budget): Buffer {
  const maxOutputLength = budget.limits.recordBytes;
  if (isEventFrames(bytes) || /^\s*(?:\{\s*"|event:|data:|$)/.test(bytes.toString("latin1", 0, 64))) return bytes;
  let plain: Buffer;
  try {
    plain = isGzip(bytes)
      ? gunzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH })
      : brotliDecompressSync(bytes, { maxOutputLength });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw new LimitError("recordBytes", budget.limits);
    return bytes;
  }
  budget.expand(plain.length);
  return plain;
}

export function parseRequestBody(body: Body, json: JsonContext, budget: Budget): JsonNode {
  return Buffer.isBuffer(body) ? parseJson(decompress(body, budget), json) : body.unquoted();
}

export function decodeBodyText(body: Body, budget: Budget): string {
  return Buffer.isBuffer(body) ? decompress(body, budget).toString() : (body.string() ?? body.text() ?? "");
}

/**
 * Extracts events from one item of a logged list. The item is an event, `{event, data}`, Bedrock's `{chunk: {bytes}}`, or raw
 * SSE lines.
 */
function extractEvents(item: JsonNode): string[] {
  const bytes = item.get("chunk", "bytes").string();
  if (bytes !== null) return [Buffer.from(bytes, "base64").toString()];
  const event = item.get("data").or(item);
  const text = event.string() ?? event.text() ?? "";
  return event.isString && isSseText(text) ? parseSseEvents(text) : [text];
}

export function assembleReply(events: string[], json: JsonContext): ReplyBody {
  if (isChatChunk(events[0] ?? "")) return assembleChat(events, json);
  return isConverseEvent(events[0] ?? "") ? assembleConverse(events, json) : assembleMessage(events, json);
}

function readJsonReply(node: JsonNode, failed: boolean, json: JsonContext): ReplyBody {
  if (isChatReply(node)) return translateChatReply(node, json);
  if (!node.isArray || failed) {
    const text = isConverseReply(node) ? translateConverseReply(node) : (node.text() ?? null);
    return { text, partial: false };
  }
  // A list is a stream. Its items are either events, or the network chunks of the SSE text, which can split an event.
  const items = node.items();
  const joined = items.map((item) => item.string() ?? "").join("");
  const isChunkedSse = isSseText(joined) && joined.includes("\n\n");
  return assembleReply(isChunkedSse ? parseSseEvents(joined) : items.flatMap(extractEvents), json);
}

function readTextReply(text: string, failed: boolean, json: JsonContext): ReplyBody {
  const node = /^\s*[{["]/.test(text) ? parseJson(text, json).unquoted() : ABSENT;
  if (node.isObject || node.isArray) return readJsonReply(node, failed, json);
  if (isSseText(text)) return assembleReply(parseSseEvents(text), json);
  if (text.trim() === "") return { text: null, partial: false };
  if (failed) return { text: JSON.stringify(text.slice(0, MAX_ERROR_LENGTH)), partial: false };
  return { text: null, partial: true, unreadable: /^\s*\{/.test(text) };
}

/** Converts a logged response body of any form into a Messages API message or error. `failed` means a status of 400 or above. */
export function readReplyBody(body: Body, failed: boolean, json: JsonContext, budget: Budget): ReplyBody {
  if (Buffer.isBuffer(body)) {
    const bytes = decompress(body, budget);
    return isEventFrames(bytes)
      ? assembleReply(decodeEventFrames(bytes, json), json)
      : readTextReply(bytes.toString(), failed, json);
  }
  return body.isObject || body.isArray ? readJsonReply(body, failed, json) : readTextReply(body.string() ?? "", failed, json);
}
