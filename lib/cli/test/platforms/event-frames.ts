import crc32 from "crc-32";
import type { JsonObject } from "@/lib/base/json";

/** Writes Bedrock's binary event stream. `lib/import/api/event-frames.ts` reads it, and shows the layout of a frame. */

/** The type code of a header whose value is a string. */
const STRING_HEADER = 7;
/** The two lengths and the two checksums. */
const FRAMING_BYTES = 16;

function encodeInt32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** The name and the value must be ASCII, and shorter than 256 characters. */
function encodeHeader(name: string, value: string): Buffer {
  return Buffer.from([name.length, ...Buffer.from(name), STRING_HEADER, 0, value.length, ...Buffer.from(value)]);
}

const appendChecksum = (bytes: Buffer): Buffer => Buffer.concat([bytes, encodeInt32(crc32.buf(bytes))]);

export function encodeEventFrame(eventType: string, event: JsonObject): Buffer {
  const headers = Buffer.concat([
    encodeHeader(":event-type", eventType),
    encodeHeader(":content-type", "application/json"),
    encodeHeader(":message-type", "event"),
  ]);
  const payload = Buffer.from(JSON.stringify(event));
  const lengths = Buffer.concat([encodeInt32(FRAMING_BYTES + headers.length + payload.length), encodeInt32(headers.length)]);
  return appendChecksum(Buffer.concat([appendChecksum(lengths), headers, payload]));
}
