import { type ReadOptions, readLogs } from "@/lib/import/read-logs";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import { type ExportEncoding, readTraceExport } from "@/lib/import/spans/trace-export";
import type { LogGap } from "@/lib/log/gaps";
import { LimitError, limitsFromEnv } from "@/lib/log/limits";
import type { ImportedLog, Problem, SourceSummary } from "@/lib/log/log";
import type { Labels } from "./labels";
import type { UploadInputs } from "./small-upload";

export interface ImportJob {
  importId: string;
  uploaderId: string | null;
  labels: Labels;
  /** Its one file is an OTLP export request, and no log. */
  traces?: ExportEncoding;
}

/** An import that is read. Its requests bear its id. */
export interface ParsedUpload extends ImportJob {
  log: ImportedLog;
  spans?: SpanCounts;
}

/** Why nothing of an import is stored. */
export type Unstored =
  | { kind: "unusable"; problems: Problem[]; gaps: LogGap[]; sources: SourceSummary[]; spans?: SpanCounts }
  | { kind: "malformed" }
  | { kind: "past_limit"; message: string };

async function read(
  { traces }: ImportJob,
  inputs: UploadInputs,
  options: ReadOptions,
): Promise<Pick<ParsedUpload, "log" | "spans"> | null> {
  const limits = limitsFromEnv();
  if (!traces) return { log: await readLogs(inputs, { ...options, limits }) };
  for await (const { name, bytes } of inputs) {
    const chunks: Uint8Array[] = [];
    for await (const chunk of bytes) chunks.push(chunk);
    const exported = readTraceExport({ name, bytes: Buffer.concat(chunks), encoding: traces }, limits, options);
    return exported && { log: exported.log, spans: exported.counts };
  }
  return null;
}

export async function readUpload(job: ImportJob, inputs: UploadInputs, options: ReadOptions): Promise<ParsedUpload | Unstored> {
  try {
    const found = await read(job, inputs, options);
    if (!found) return { kind: "malformed" };
    const { requests, problems, gaps, sources } = found.log;
    if (requests.length === 0) return { kind: "unusable", problems, gaps, sources, spans: found.spans };
    for (const request of requests) request.importId = job.importId;
    return { ...job, ...found };
  } catch (error) {
    if (error instanceof LimitError) return { kind: "past_limit", message: error.message };
    throw error;
  }
}
