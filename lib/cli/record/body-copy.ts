import type { IncomingMessage } from "node:http";
import { brotliDecompressSync, constants, gunzipSync, inflateRawSync, inflateSync } from "node:zlib";
import { splitHeaderList } from "./http-headers";

/** Copies and decompresses the bodies that pass through the proxy, for the log. */

/** The part of a body that has been read ahead. It is the whole body unless that is too long or broke off. */
export interface BodyStart {
  bytes: Buffer;
  isWhole: boolean;
}

export interface BodyCopy {
  bytes: Buffer;
  isTooLarge: boolean;
}

/** Reads until the body ends or exceeds `maxBytes`. Any rest stays unread in the paused message. */
export function readBodyStart(message: IncomingMessage, maxBytes: number): Promise<BodyStart> {
  const chunks: Buffer[] = [];
  let length = 0;
  return new Promise((resolve) => {
    const stop = (): void => {
      message.pause().off("data", onData).off("end", stop).off("close", stop);
      resolve({ bytes: Buffer.concat(chunks), isWhole: message.readableEnded });
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      length += chunk.length;
      if (length > maxBytes) stop();
    };
    message.on("data", onData).on("end", stop).on("close", stop);
  });
}

/** How much is kept of each end of a body that is too large. Clients write the model's name before or after the messages. */
const END_BYTES = 16 * 1024;

/**
 * Copies a body as it streams by, after the bytes that were `alreadyRead`. Returns a function that gives the copy so far. Of a body
 * that exceeds `maxBytes`, the copy has only the start and the end.
 */
export function startBodyCopy(message: IncomingMessage, maxBytes: number, alreadyRead: Buffer): () => BodyCopy {
  let chunks = [alreadyRead];
  let { length } = alreadyRead;
  message.on("data", (chunk: Buffer) => {
    length += chunk.length;
    chunks.push(chunk);
    if (length <= maxBytes) return;
    const bytes = Buffer.concat(chunks);
    chunks = [bytes.subarray(0, END_BYTES), bytes.subarray(END_BYTES).subarray(-END_BYTES)];
  });
  return () => ({ bytes: Buffer.concat(chunks), isTooLarge: length > maxBytes });
}

function decompress(bytes: Buffer, encoding: string, maxOutputLength: number): Buffer {
  // With `finishFlush`, a body that was cut off gives what it holds, and no error.
  const options = { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH };
  if (encoding === "identity" || bytes.length === 0) return bytes;
  if (encoding === "gzip" || encoding === "x-gzip") return gunzipSync(bytes, options);
  if (encoding === "br") return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH });
  if (encoding !== "deflate") throw new Error("Unknown content encoding");
  // Some servers send raw deflate without the zlib header, whose first byte names compression method 8.
  const hasZlibHeader = (bytes.readUint8(0) & 0x0f) === 8;
  return hasZlibHeader ? inflateSync(bytes, options) : inflateRawSync(bytes, options);
}

/**
 * Undoes a `Content-Encoding` such as `gzip` or `deflate, br`. Returns null if the result would exceed `maxBytes`. If the bytes cannot
 * be decoded, calls `onUndecodable` and returns them unchanged.
 */
export function decodeBody(
  bytes: Buffer,
  contentEncoding: string | undefined,
  maxBytes: number,
  onUndecodable = (): void => {},
): Buffer | null {
  try {
    const encodings = splitHeaderList(contentEncoding?.toLowerCase());
    return encodings.reduceRight((encoded, encoding) => decompress(encoded, encoding, maxBytes), bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return null;
    onUndecodable();
    return bytes;
  }
}
