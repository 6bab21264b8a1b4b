import type { Limits } from "@/lib/log/limits";
import type { ImportedLog } from "@/lib/log/log";
import { Budget } from "./budget";
import type { HttpCall } from "./call";
import { Collector } from "./collector";
import { BatchJoin } from "./formats/batch-join";
import { readHttpCall } from "./formats/http-call";
import { jsonl } from "./formats/jsonl";
import { buildImportedLog } from "./imported-log";

export type CapturedCall = Omit<HttpCall, "format"> & Partial<Pick<HttpCall, "format">>;

/**
 * Imports one HTTP exchange that `record` or `test` has just seen. It takes the same path as a record in a file, so the same
 * code removes its credentials. An exchange that is no call to Claude gives a log without requests.
 */
export function readCapturedCall(call: CapturedCall, limits: Limits): ImportedLog {
  const collector = new Collector({ limits, cache: null }, new Budget(limits));
  const where = { source: collector.open("capture"), line: null };
  readHttpCall(where, { format: jsonl.id, ...call }, { collector, batches: new BatchJoin(collector) });
  return buildImportedLog(collector);
}
