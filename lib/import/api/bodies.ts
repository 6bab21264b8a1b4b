import { brotliDecompressSync, constants, gunzipSync } from "node:zlib";
import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { LimitError } from "@/lib/log/limits";
import type { Budget } from "../budget";
import { isGzip } from "../files/unpack";
import { converseReplyText, isConverseReply } from "./converse";
import { assembleConverse, isConverseEvent } from "./converse-stream";
import { eventsOfFrames, isEventFrames } from "./event-frames";
import { assembleMessage, eventsOfText, isEventText, type ReplyBody } from "./stream";

/** As a log holds it: JSON, a string, or the bytes that were on the wire. */
export type Body = JsonNode | Buffer;

const MAX_ERROR_LENGTH = 20_000;

/** Gzip is known by its bytes, as loggers keep the header after decompressing. Brotli has no mark, so it is tried. */
function decompressed(bytes: Buffer, budget: Budget): Buffer {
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

export function requestJson(body: Body, json: JsonContext, budget: Budget): JsonNode {
  return Buffer.isBuffer(body) ? parseJson(decompressed(body, budget), json) : body.unquoted();
}

export function bodyString(body: Body, budget: Budget): string {
  return Buffer.isBuffer(body) ? decompressed(body, budget).toString() : (body.string() ?? body.text() ?? "");
}

/** One item of a logged list of events: the event, `{event, data}`, Bedrock's `{chunk: {bytes}}`, or lines of the stream. */
function eventsOfItem(item: JsonNode): string[] {
  const bytes = item.get("chunk", "bytes").string();
  if (bytes !== null) return [Buffer.from(bytes, "base64").toString()];
  const event = item.get("data").or(item);
  const text = event.string() ?? event.text() ?? "";
  return event.isString && isEventText(text) ? eventsOfText(text) : [text];
}

export function replyOfEvents(events: string[], json: JsonContext): ReplyBody {
  return isConverseEvent(events[0] ?? "") ? assembleConverse(events, json) : assembleMessage(events, json);
}

function replyOfJson(node: JsonNode, failed: boolean, json: JsonContext): ReplyBody {
  if (!node.isArray || failed)
    return { text: isConverseReply(node) ? converseReplyText(node) : (node.text() ?? null), partial: false };
  // Strings that are no whole events are the chunks in which the stream arrived.
  const items = node.items();
  const joined = items.map((item) => item.string() ?? "").join("");
  return replyOfEvents(isEventText(joined) && joined.includes("\n\n") ? eventsOfText(joined) : items.flatMap(eventsOfItem), json);
}

function replyOfText(text: string, failed: boolean, json: JsonContext): ReplyBody {
  const node = /^\s*[{["]/.test(text) ? parseJson(text, json).unquoted() : ABSENT;
  if (node.isObject || node.isArray) return replyOfJson(node, failed, json);
  if (isEventText(text)) return replyOfEvents(eventsOfText(text), json);
  if (text.trim() === "") return { text: null, partial: false };
  if (failed) return { text: JSON.stringify(text.slice(0, MAX_ERROR_LENGTH)), partial: false };
  return { text: null, partial: true, unreadable: /^\s*\{/.test(text) };
}

/** Any logged response body as a message or an error. */
export function replyBody(body: Body, failed: boolean, json: JsonContext, budget: Budget): ReplyBody {
  if (Buffer.isBuffer(body)) {
    const bytes = decompressed(body, budget);
    return isEventFrames(bytes) ? replyOfEvents(eventsOfFrames(bytes, json), json) : replyOfText(bytes.toString(), failed, json);
  }
  return body.isObject || body.isArray ? replyOfJson(body, failed, json) : replyOfText(body.string() ?? "", failed, json);
}
