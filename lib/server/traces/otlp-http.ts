import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { encodeReply } from "@/lib/import/spans/protobuf";
import type { ExportEncoding } from "@/lib/import/spans/trace-export";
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

/** Reads and decompresses the whole body. An export request counts as one record, so the size limit of a record applies. */
export async function readExportBody({ headers, body }: IncomingRequest, limits: Limits): Promise<Buffer> {
  const compression = headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  if (compression !== "identity" && compression !== "gzip")
    throw createUnsupportedError("Compress spans with gzip, or not at all.");
  const createTooLargeError = (): ActionError =>
    new ActionError(413, "past_limit", `${new LimitError("recordBytes", limits).message} Or export smaller batches.`);
  if (Number(headers.get("content-length")) > limits.recordBytes) throw createTooLargeError();
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length > limits.recordBytes) throw createTooLargeError();
    chunks.push(chunk);
  }
  if (compression === "identity") return Buffer.concat(chunks);
  return promisify(gunzip)(Buffer.concat(chunks), { maxOutputLength: limits.recordBytes }).catch(({ code }) => {
    throw code === "ERR_BUFFER_TOO_LARGE"
      ? createTooLargeError()
      : new ActionError(400, "malformed", "The body is not valid gzip data, or is cut off. Nothing was stored.");
  });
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

/** An error response. Of the statuses used here, an exporter retries only 503. */
export function refuseExport({ status, code, message: text }: ActionError, request: IncomingRequest): Response {
  const headers = { ...(status === 401 && { "www-authenticate": "Bearer" }) };
  const message = status === 503 ? `${code}: ${text}` : text;
  return encodeResponse(request, "Status", { code: GRPC_CODES[status] ?? GRPC_INTERNAL, message }, { status, headers });
}
