import { promisify } from "node:util";
import { gunzip, inflate } from "node:zlib";
import { type ExportEncoding, encodeReply } from "@/lib/import/spans/protobuf";
import { LimitError, type Limits } from "@/lib/log/limits";
import { ActionError } from "../errors";
import type { IncomingRequest } from "../route";

/** OTLP over HTTP: reads a request's body, and answers in the encoding of the request, as the specification demands. */

const CONTENT_TYPES: Record<ExportEncoding, string> = { protobuf: "application/x-protobuf", json: "application/json" };

/** For each HTTP status, the gRPC code that OTLP's `Status` message carries. */
const GRPC_CODES: Record<number, number> = { 400: 3, 401: 16, 403: 7, 413: 8, 415: 12, 503: 14 };
const GRPC_INTERNAL = 13;

export function detectEncoding({ headers }: IncomingRequest): ExportEncoding | undefined {
  const type = headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
  return (["protobuf", "json"] as const).find((encoding) => CONTENT_TYPES[encoding] === type);
}

export function createUnsupportedError(advice: string): ActionError {
  return new ActionError(415, "unsupported_media_type", `${advice} Nothing was stored.`);
}

/** By `Content-Encoding`. HTTP's "deflate" is the zlib format, which is what Python's exporter and the collector send. */
const DECOMPRESSORS = new Map([
  ["gzip", promisify(gunzip)],
  ["deflate", promisify(inflate)],
]);

function readCompression({ headers }: IncomingRequest): string {
  const compression = headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  if (compression === "identity" || DECOMPRESSORS.has(compression)) return compression;
  throw createUnsupportedError("Compress spans with gzip or deflate, or not at all.");
}

function createTooLargeError(limits: Limits): ActionError {
  return new ActionError(413, "past_limit", `${new LimitError("recordBytes", limits).message} Or export smaller batches.`);
}

export async function decompressBody(request: IncomingRequest, sent: Buffer, limits: Limits): Promise<Buffer> {
  const compression = readCompression(request);
  const decompress = DECOMPRESSORS.get(compression);
  if (!decompress) return sent;
  return decompress(sent, { maxOutputLength: limits.recordBytes }).catch(({ code }) => {
    throw code === "ERR_BUFFER_TOO_LARGE"
      ? createTooLargeError(limits)
      : new ActionError(400, "malformed", `The body is not valid ${compression} data, or is cut off. Nothing was stored.`);
  });
}

/** Reads and decompresses the whole body. An export request counts as one record, so the size limit of a record applies. */
export async function readExportBody(request: IncomingRequest, limits: Limits): Promise<Buffer> {
  // An unknown compression is refused before the body is read.
  readCompression(request);
  if (Number(request.headers.get("content-length")) > limits.recordBytes) throw createTooLargeError(limits);
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of request.body ?? []) {
    length += chunk.length;
    if (length > limits.recordBytes) throw createTooLargeError(limits);
    chunks.push(chunk);
  }
  return decompressBody(request, Buffer.concat(chunks), limits);
}

function encodeResponse(
  request: IncomingRequest,
  name: "ExportResponse" | "Status",
  fields: object,
  init: ResponseInit,
): Response {
  const encoding = detectEncoding(request) ?? "json";
  const body = encoding === "json" ? JSON.stringify(fields) : Uint8Array.from(encodeReply(name, fields));
  return new Response(body, { ...init, headers: { ...init.headers, "content-type": CONTENT_TYPES[encoding] } });
}

/**
 * A 200. If `rejected` is above 0 it reports a partial success: the exporter logs the message, and does not resend those spans.
 */
export function acceptExport(request: IncomingRequest, rejected: number, errorMessage: string): Response {
  const fields = rejected > 0 ? { partialSuccess: { rejectedSpans: String(rejected), errorMessage } } : {};
  return encodeResponse(request, "ExportResponse", fields, {});
}

/** A 200 whose partial success rejects nothing, which OTLP defines as a warning. It has the same form for every signal. */
export function acceptWithWarning(request: IncomingRequest, errorMessage: string): Response {
  return encodeResponse(request, "ExportResponse", { partialSuccess: { errorMessage } }, {});
}

/** An error response. Of the statuses used here, an exporter retries only 503. */
export function refuseExport({ status, code, message: text }: ActionError, request: IncomingRequest): Response {
  const headers = { ...(status === 401 && { "www-authenticate": "Bearer" }) };
  const message = status === 503 ? `${code}: ${text}` : text;
  return encodeResponse(request, "Status", { code: GRPC_CODES[status] ?? GRPC_INTERNAL, message }, { status, headers });
}
