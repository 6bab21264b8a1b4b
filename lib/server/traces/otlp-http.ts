import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { encodeReply } from "@/lib/import/spans/protobuf";
import type { ExportEncoding } from "@/lib/import/spans/trace-export";
import { LimitError, type Limits } from "@/lib/log/limits";
import { ActionError } from "../errors";
import type { Incoming } from "../route";

/** OTLP's rules for HTTP: what a request may be, and that its answer is in the same encoding. */

const TYPES: Record<ExportEncoding, string> = { protobuf: "application/x-protobuf", json: "application/json" };

/** gRPC's codes, which OTLP's `Status` uses. */
const CODES: Record<number, number> = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 12, 503: 14 };
const INTERNAL = 13;

export function encodingOf({ headers }: Incoming): ExportEncoding | undefined {
  const type = headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
  return (["protobuf", "json"] as const).find((encoding) => TYPES[encoding] === type);
}

export function unsupported(what: string): ActionError {
  return new ActionError(415, "unsupported_media_type", `${what} Nothing was stored.`);
}

/** The whole body, decompressed. An export request is one record, and has a record's limit. */
export async function bodyOf({ headers, body }: Incoming, limits: Limits): Promise<Buffer> {
  const compression = headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  if (compression !== "identity" && compression !== "gzip") throw unsupported("Compress spans with gzip, or not at all.");
  const tooLarge = (): ActionError =>
    new ActionError(413, "past_limit", `${new LimitError("recordBytes", limits).message} Or export smaller batches.`);
  if (Number(headers.get("content-length")) > limits.recordBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length > limits.recordBytes) throw tooLarge();
    chunks.push(chunk);
  }
  if (compression === "identity") return Buffer.concat(chunks);
  return promisify(gunzip)(Buffer.concat(chunks), { maxOutputLength: limits.recordBytes }).catch(({ code }) => {
    throw code === "ERR_BUFFER_TOO_LARGE"
      ? tooLarge()
      : new ActionError(400, "malformed", "The body is not whole gzip data. Nothing was stored.");
  });
}

function reply(request: Incoming, name: "ExportResponse" | "Status", fields: object, init: ResponseInit): Response {
  const encoding = encodingOf(request) ?? "json";
  const body = encoding === "json" ? JSON.stringify(fields) : Uint8Array.from(encodeReply(name, fields));
  return new Response(body, { ...init, headers: { ...init.headers, "content-type": TYPES[encoding] } });
}

/** An exporter does not send rejected spans again, and logs the message. */
export function acceptance(request: Incoming, rejected: number, errorMessage: string): Response {
  const fields = rejected > 0 ? { partialSuccess: { rejectedSpans: String(rejected), errorMessage } } : {};
  return reply(request, "ExportResponse", fields, {});
}

/** An exporter tries again after a 503, and after no other status that is given here. */
export function refusal({ status, code, message: text }: ActionError, request: Incoming): Response {
  const headers = { ...(status === 401 && { "www-authenticate": "Bearer" }) };
  const message = status === 503 ? `${code}: ${text}` : text;
  return reply(request, "Status", { code: CODES[status] ?? INTERNAL, message }, { status, headers });
}
