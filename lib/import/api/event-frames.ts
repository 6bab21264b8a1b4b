import crc32 from "crc-32";
import { type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildObjectText } from "@/lib/json/text";

/**
 * Reads Bedrock's binary event stream. Each frame is laid out as:
 *
 *   total length (4) | headers length (4) | checksum (4) | headers | payload | checksum (4)
 */

const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
/** The type code of a header whose value is a string. */
const STRING_HEADER = 7;

export function isEventFrames(bytes: Buffer): boolean {
  return bytes[0] === 0 && /:(?:event|exception|message|content)-type/.test(bytes.toString("latin1", PRELUDE_BYTES, 64));
}

function readFrameHeader(headers: Buffer, name: string): string | null {
  const label = Buffer.from([name.length, ...Buffer.from(name), STRING_HEADER]);
  const at = headers.indexOf(label) + label.length;
  if (at < label.length || at + 2 > headers.length) return null;
  return headers.toString("utf8", at + 2, at + 2 + headers.readUInt16BE(at));
}

function decodeFrame(headers: Buffer, payload: JsonNode): string {
  const exception = readFrameHeader(headers, ":exception-type");
  const message = payload.any("message", "Message").text();
  if (exception)
    return buildObjectText({ type: '"error"', error: buildObjectText({ type: JSON.stringify(exception), message }) });
  const chunk = payload.get("bytes").string();
  if (chunk !== null) return Buffer.from(chunk, "base64").toString();
  return buildObjectText([[readFrameHeader(headers, ":event-type") ?? "", payload.text()]]);
}

/**
 * Returns each frame as JSON text: a Messages API event, or a Converse event as `{name: payload}`, which is how AWS's SDKs give
 * it. Reading stops at a frame that is cut off or fails its checksum, which makes the reply partial.
 */
export function decodeEventFrames(bytes: Buffer, json: JsonContext): string[] {
  const events: string[] = [];
  for (let start = 0; start + PRELUDE_BYTES <= bytes.length; ) {
    const end = start + bytes.readUInt32BE(start);
    const payloadStart = start + PRELUDE_BYTES + bytes.readUInt32BE(start + 4);
    if (end > bytes.length || payloadStart + CHECKSUM_BYTES > end) break;
    if (crc32.buf(bytes.subarray(start, end - CHECKSUM_BYTES)) !== bytes.readInt32BE(end - CHECKSUM_BYTES)) break;
    const payload = parseJson(bytes.subarray(payloadStart, end - CHECKSUM_BYTES), json);
    events.push(decodeFrame(bytes.subarray(start + PRELUDE_BYTES, payloadStart), payload));
    start = end;
  }
  return events;
}
