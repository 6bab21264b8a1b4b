import { on } from "node:events";
import { Readable } from "node:stream";
import busboy from "busboy";
import type { LogInput } from "@/lib/import/files/log-input";
import { ActionError } from "../errors";
import type { IncomingRequest } from "../route";
import { type BufferedFile, drainChunks, readBuffered, type UploadInputs } from "./input-feed";

/** Takes an upload's files out of an HTTP request, on the main thread. */

const MAX_NAME_LENGTH = 1024;
const OPENING_BRACE = "{".charCodeAt(0);

function createMultipartError(): ActionError {
  return new ActionError(400, "invalid_multipart", "The multipart body is malformed or ends early. Nothing was stored.");
}

async function* readPart(part: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* part;
  } catch {
    throw createMultipartError();
  }
}

/** The parser pauses the body until the current file has been read, so files never pile up in memory. */
async function* readMultipart(body: AsyncIterable<Uint8Array>, contentType: string): AsyncGenerator<LogInput> {
  try {
    const parser = busboy({ headers: { "content-type": contentType }, preservePath: true, defParamCharset: "utf8" });
    // Errors reach the reader through the iterators. Without these listeners, an error between two reads would end the process.
    parser.on("error", () => {}).on("file", (_field, part) => part.on("error", () => {}));
    const parts = on(parser, "file", { close: ["close"] }) as AsyncIterable<[string, Readable, busboy.FileInfo]>;
    Readable.from(body)
      .on("error", (error) => parser.destroy(error))
      .pipe(parser);
    for await (const [field, part, { filename }] of parts) {
      yield { name: (filename || field || "upload").slice(-MAX_NAME_LENGTH), bytes: readPart(part) };
    }
  } catch {
    throw createMultipartError();
  }
}

/** The files of an upload: the parts of a multipart body, or else the body itself. */
export function readUploadedFiles(request: IncomingRequest): UploadInputs {
  const contentType = request.headers.get("content-type") ?? "";
  const bytes = request.body ?? new Blob([]).stream();
  if (/^multipart\/form-data\b/i.test(contentType)) return readMultipart(bytes, contentType);
  const name = new URL(request.url).searchParams.get("name") || "upload";
  return [{ name: name.slice(-MAX_NAME_LENGTH), bytes }];
}

interface BufferLimits {
  bytes: number;
  files: number;
  /** Gives up at a file that does not begin with `{`. */
  onlyJsonObjects: boolean;
}

interface BufferedUpload {
  /** The whole upload, or null if buffering gave up. */
  files: BufferedFile[] | null;
  /** The upload from its first byte again: what was buffered, and then what has yet to arrive. Call it at most once. */
  replay(): UploadInputs;
}

/** Reads an upload into memory, and gives up as soon as it exceeds one of the limits. */
export async function bufferUpload(inputs: UploadInputs, limits: BufferLimits): Promise<BufferedUpload> {
  // The iterators are stepped by hand, because leaving a `for await` early would close them.
  const unreadFiles = (async function* (): AsyncGenerator<LogInput> {
    yield* inputs;
  })();
  const files: BufferedFile[] = [];

  function giveUpAt(current: LogInput): BufferedUpload {
    async function* replay(): AsyncGenerator<LogInput> {
      yield* readBuffered(files.splice(0));
      yield current;
      yield* unreadFiles;
    }
    return { files: null, replay };
  }

  let totalBytes = 0;
  for (let file = await unreadFiles.next(); !file.done; file = await unreadFiles.next()) {
    const { name, bytes } = file.value;
    const unreadChunks = bytes[Symbol.asyncIterator]();
    const chunks: Uint8Array[] = [];
    for (let chunk = await unreadChunks.next(); !chunk.done; chunk = await unreadChunks.next()) {
      chunks.push(chunk.value);
      totalBytes += chunk.value.length;
      const hasWrongStart = limits.onlyJsonObjects && chunks[0]?.[0] !== OPENING_BRACE;
      if (hasWrongStart || totalBytes > limits.bytes) return giveUpAt({ name, bytes: drainChunks(chunks, unreadChunks) });
    }
    if (files.length === limits.files) return giveUpAt({ name, bytes: drainChunks(chunks) });
    files.push({ name, chunks });
  }
  return { files, replay: () => readBuffered(files) };
}
