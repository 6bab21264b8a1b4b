import { type ReadOptions, readLogs } from "@/lib/import/read-logs";
import type { ExportEncoding } from "@/lib/import/spans/protobuf";
import type { SpanSummary } from "@/lib/import/spans/span-reader";
import { type ExportOptions, readTraceExport } from "@/lib/import/spans/trace-export";
import type { LogGap } from "@/lib/log/gaps";
import { LimitError, readLimitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog, Problem, SourceSummary } from "@/lib/log/log";
import type { UploadInputs } from "./input-feed";

/** Everything about an upload except its bytes. */
export interface ImportJob {
  importId: string;
  uploaderId: string | null;
  /** What the uploader asks to have set on the upload's sessions. */
  labels: { tags: string[]; sample: boolean };
  /** Set if the upload is the body of an OTLP export request rather than log files. */
  traceEncoding?: ExportEncoding;
}

/** An upload with at least one request. Each of its requests carries its `importId`. */
export interface ParsedUpload extends ImportJob {
  kind: "parsed";
  log: ImportedLog;
  spans?: SpanSummary;
}

/** Why an upload has nothing to commit: it holds no request, it is no valid OTLP, or it exceeds a size limit. */
export type UnstoredUpload =
  | { kind: "unusable"; problems: Problem[]; gaps: LogGap[]; sources: SourceSummary[]; spans?: SpanSummary }
  | { kind: "malformed" }
  | { kind: "past_limit"; message: string };

/** Returns null for a malformed OTLP body. */
async function parseInputs(
  { traceEncoding }: ImportJob,
  inputs: UploadInputs,
  options: ReadOptions & ExportOptions,
): Promise<Pick<ParsedUpload, "log" | "spans"> | null> {
  const limits = readLimitsFromEnv();
  if (!traceEncoding) return { log: await readLogs(inputs, { ...options, limits }) };
  // An OTLP upload is a single input, which is parsed whole.
  for await (const { name, bytes } of inputs) {
    const chunks: Uint8Array[] = [];
    for await (const chunk of bytes) chunks.push(chunk);
    return readTraceExport({ name, bytes: Buffer.concat(chunks), encoding: traceEncoding }, limits, options);
  }
  return null;
}

/** Parses an upload with the same readers as `prefixscope check`. Writes nothing. */
export async function readUpload(
  job: ImportJob,
  inputs: UploadInputs,
  options: ReadOptions & ExportOptions,
): Promise<ParsedUpload | UnstoredUpload> {
  try {
    const parsed = await parseInputs(job, inputs, options);
    if (!parsed) return { kind: "malformed" };
    const { requests, problems, gaps, sources } = parsed.log;
    if (requests.length === 0) return { kind: "unusable", problems, gaps, sources, spans: parsed.spans };
    for (const request of requests) request.importId = job.importId;
    return { kind: "parsed", ...job, ...parsed };
  } catch (error) {
    if (error instanceof LimitError) return { kind: "past_limit", message: error.message };
    throw error;
  }
}
