import { database } from "@/db/connection";
import { imports } from "@/db/schema/imports";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import { type ExportEncoding, readTraceExport } from "@/lib/import/spans/trace-export";
import { LimitError, limitsFromEnv } from "@/lib/model/limits";
import { pluck } from "@/lib/model/maps";
import { type ImportJob, stageAndPublish } from "../imports/store-import";

const NAME = "OpenTelemetry traces";
const MAX_REASONS = 3;

export type TracesOutcome =
  | { kind: "accepted"; counts: SpanCounts; reasons: string[]; begunSessionIds: string[] }
  | { kind: "malformed" }
  | { kind: "past_limit"; message: string };

/** Runs in a worker thread. Most batches hold no call to Claude, and those never reach the database. */
export async function storeTraces(job: ImportJob & { body: Uint8Array; encoding: ExportEncoding }): Promise<TracesOutcome> {
  const { body, encoding, importId, uploaderId } = job;
  let read: ReturnType<typeof readTraceExport>;
  try {
    read = readTraceExport(
      { name: NAME, bytes: Buffer.from(body.buffer, body.byteOffset, body.length), encoding },
      limitsFromEnv(),
    );
  } catch (error) {
    if (error instanceof LimitError) return { kind: "past_limit", message: error.message };
    throw error;
  }
  if (!read) return { kind: "malformed" };
  const { log, counts } = read;
  const reasons = [...new Set(pluck(log.problems, "message"))].slice(0, MAX_REASONS);
  if (log.requests.length === 0) return { kind: "accepted", counts, reasons, begunSessionIds: [] };
  await database().insert(imports).values({ id: importId, uploaderId });
  return { kind: "accepted", counts, reasons, begunSessionIds: await stageAndPublish(log, job) };
}
