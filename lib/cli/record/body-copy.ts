import type { IncomingMessage } from "node:http";
import { brotliDecompressSync, constants, gunzipSync, inflateRawSync, inflateSync } from "node:zlib";
import { listOf } from "./http-headers";

/** Each gives what a body that was cut off holds so far. */
function decodedOnce(bytes: Buffer, coding: string, maxOutputLength: number): Buffer {
  const options = { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH };
  if (coding === "identity" || bytes.length === 0) return bytes;
  if (coding === "gzip" || coding === "x-gzip") return gunzipSync(bytes, options);
  if (coding === "br") return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH });
  if (coding !== "deflate") throw new Error("Unknown coding");
  // Some servers leave out zlib's wrapper, whose first byte names method 8.
  return ((bytes.readUint8(0) & 0x0f) === 8 ? inflateSync : inflateRawSync)(bytes, options);
}

/** Null where the result is too large. Bytes that are not in the stated coding are given back, and `onUnread` hears of it. */
export function decoded(bytes: Buffer, header: string | undefined, maxBytes: number, onUnread = (): void => {}): Buffer | null {
  try {
    return listOf(header?.toLowerCase()).reduceRight((rest, coding) => decodedOnce(rest, coding, maxBytes), bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return null;
    onUnread();
    return bytes;
  }
}

/** Keeps a copy of what flows by, after the `start` that was read before. The copy is null once it is too large. */
export function copyOf(message: IncomingMessage, maxBytes: number, start: Buffer): () => Buffer | null {
  const chunks = [start];
  let { length } = start;
  message.on("data", (chunk: Buffer) => {
    length += chunk.length;
    if (length <= maxBytes) chunks.push(chunk);
    else chunks.length = 0;
  });
  return () => (length <= maxBytes ? Buffer.concat(chunks) : null);
}

/** The start of a body, which is the whole of it unless it is too long or breaks off. */
export interface Start {
  bytes: Buffer;
  isWhole: boolean;
}

/** Reads until the body ends or is past `maxBytes`. The rest waits in the message. */
export function startOf(message: IncomingMessage, maxBytes: number): Promise<Start> {
  const chunks: Buffer[] = [];
  let length = 0;
  return new Promise((resolve) => {
    const stop = (): void => {
      message.pause().off("data", take).off("end", stop).off("close", stop);
      resolve({ bytes: Buffer.concat(chunks), isWhole: message.readableEnded });
    };
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      length += chunk.length;
      if (length > maxBytes) stop();
    };
    message.on("data", take).on("end", stop).on("close", stop);
  });
}
