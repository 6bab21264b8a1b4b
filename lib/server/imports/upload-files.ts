import { on } from "node:events";
import { Readable } from "node:stream";
import busboy from "busboy";
import type { LogInput } from "@/lib/import/files/log-input";
import { ActionError } from "../errors";
import type { Incoming } from "../route";
import type { UploadInputs } from "./small-upload";

const MAX_NAME_LENGTH = 1024;

function brokenMultipart(): ActionError {
  return new ActionError(400, "invalid_multipart", "The multipart body is malformed or ends early. Nothing was stored.");
}

async function* fileBytes(file: Readable): AsyncGenerator<Uint8Array> {
  try {
    yield* file;
  } catch {
    throw brokenMultipart();
  }
}

/** The parser holds the body back until each file is read, so only one is ever in memory. */
async function* multipartInputs(body: AsyncIterable<Uint8Array>, contentType: string): AsyncGenerator<LogInput> {
  try {
    const parser = busboy({ headers: { "content-type": contentType }, preservePath: true, defParamCharset: "utf8" });
    // Errors reach the reader through the loops below. Without a listener, one that came between two reads would end the process.
    parser.on("error", () => {}).on("file", (_field, file) => file.on("error", () => {}));
    const files = on(parser, "file", { close: ["close"] }) as AsyncIterable<[string, Readable, busboy.FileInfo]>;
    Readable.from(body)
      .on("error", (error) => parser.destroy(error))
      .pipe(parser);
    for await (const [field, file, { filename }] of files) {
      yield { name: (filename || field || "upload").slice(-MAX_NAME_LENGTH), bytes: fileBytes(file) };
    }
  } catch {
    throw brokenMultipart();
  }
}

/** The files of an upload: the parts of a multipart body, or else the body itself. */
export function uploadInputs(request: Incoming): UploadInputs {
  const contentType = request.headers.get("content-type") ?? "";
  const bytes = request.body ?? new Blob([]).stream();
  if (/^multipart\/form-data\b/i.test(contentType)) return multipartInputs(bytes, contentType);
  const name = new URL(request.url).searchParams.get("name") || "upload";
  return [{ name: name.slice(-MAX_NAME_LENGTH), bytes }];
}
