import { type CallsInLogs, findCallsInLogExport } from "@/lib/import/spans/log-records";
import { LimitError, readLimitsFromEnv } from "@/lib/log/limits";
import { type Caller, requireUploader } from "../caller";
import { isActionError } from "../errors";
import { withUploadSlot } from "../imports/import-upload";
import type { IncomingRequest } from "../route";
import { noteCallsInLogs } from "./intake";
import { acceptWithWarning, decompressBody, detectEncoding } from "./otlp-http";

/**
 * `POST /v1/logs` and `POST /v1/metrics`. An exporter that is given only OTEL_EXPORTER_OTLP_ENDPOINT sends all three signals
 * there. Nothing of these two is kept. The answer is a success whatever the body holds, so that no exporter retries or logs errors.
 */

/** Log records are searched on the main thread, so a larger body is discarded unseen. */
const MAX_SEARCHED_BYTES = 8 * 1024 * 1024;

const explainDiscarded = (signal: "logs" | "metrics"): string =>
  `Prefixscope keeps no ${signal}. Send it only spans, with OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, or set OTEL_${signal.toUpperCase()}_EXPORTER=none.`;

/** Reads the body to its end, since an exporter retries if its connection is cut. Returns null if it is longer than `maxBytes`. */
async function drainBody({ body }: IncomingRequest, maxBytes: number): Promise<Buffer | null> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    length += chunk.length;
    if (length <= maxBytes) chunks.push(chunk);
  }
  return length <= maxBytes ? Buffer.concat(chunks) : null;
}

async function findCallsInBody(request: IncomingRequest, sent: Buffer): Promise<CallsInLogs[]> {
  const limits = { ...readLimitsFromEnv(), recordBytes: MAX_SEARCHED_BYTES };
  try {
    return findCallsInLogExport(await decompressBody(request, sent, limits), detectEncoding(request) ?? "protobuf", limits);
  } catch (error) {
    if (error instanceof LimitError || isActionError(error)) return [];
    throw error;
  }
}

export async function receiveLogs(caller: Caller, request: IncomingRequest): Promise<Response> {
  requireUploader(caller);
  const found = await withUploadSlot("all", async () => {
    const sent = await drainBody(request, MAX_SEARCHED_BYTES);
    return sent ? findCallsInBody(request, sent) : [];
  });
  await noteCallsInLogs(found);
  return acceptWithWarning(request, found[0]?.problem ?? explainDiscarded("logs"));
}

export async function receiveMetrics(caller: Caller, request: IncomingRequest): Promise<Response> {
  requireUploader(caller);
  await drainBody(request, 0);
  return acceptWithWarning(request, explainDiscarded("metrics"));
}
