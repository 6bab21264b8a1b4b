import { pluck } from "@/lib/base/maps";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { type Caller, getUserId, requireUploader } from "../caller";
import { ActionError, isActionError } from "../errors";
import { importUpload, withUploadSlot } from "../imports/import-upload";
import { readBuffered } from "../imports/input-feed";
import { parseInput } from "../input";
import type { IncomingRequest } from "../route";
import { tagsSchema } from "../sessions/tags";
import { generateId } from "../storage/ids";
import { noteBatch, noteRefusal } from "./intake";
import { acceptExport, createUnsupportedError, detectEncoding, readExportBody } from "./otlp-http";

/** Stands where an upload of logs has its file's name. */
const SOURCE_NAME = "OpenTelemetry traces";
const MAX_REASONS = 3;

/** Imports a batch of spans like any other upload. Most batches hold no call to Claude, and nothing of those is stored. */
async function importBatch(caller: Caller, request: IncomingRequest, tags: string[]): Promise<Response> {
  const traceEncoding = detectEncoding(request);
  if (!traceEncoding)
    throw createUnsupportedError("Send spans as application/x-protobuf or application/json. gRPC is not served.");
  const labels = { tags: parseInput(tagsSchema, tags), sample: false };
  const body = await readExportBody(request, readLimitsFromEnv());
  const job = { importId: generateId(), uploaderId: getUserId(caller), labels, traceEncoding };
  const outcome = await importUpload(job, readBuffered([{ name: SOURCE_NAME, chunks: [body] }]));
  if (outcome.kind === "past_limit") throw new ActionError(413, "past_limit", outcome.message);
  if (outcome.kind === "malformed" || !outcome.spans) {
    throw new ActionError(
      400,
      "malformed",
      `The body is not a valid OTLP export of spans in ${traceEncoding}. Nothing was stored.`,
    );
  }

  const reasons = [...new Set(pluck(outcome.problems, "message"))].slice(0, MAX_REASONS);
  await noteBatch(outcome.spans);
  return acceptExport(request, outcome.spans.counts.rejected, reasons.join(" "));
}

/** The action behind `POST /v1/traces`. It answers only after the commit. If it throws, all of the batch is stored or none. */
export async function receiveTraces(caller: Caller, request: IncomingRequest, tags: string[]): Promise<Response> {
  requireUploader(caller);
  try {
    return await withUploadSlot("all", () => importBatch(caller, request, tags));
  } catch (error) {
    if (isActionError(error)) await noteRefusal(error);
    throw error;
  }
}
