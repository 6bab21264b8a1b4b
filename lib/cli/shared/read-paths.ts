import { setFlagsFromString } from "node:v8";
import type { LogInput } from "@/lib/import/files/log-input";
import type { ImportedLog, Problem } from "@/lib/log/log";
import { formatFileAndLine, toSafeLine } from "./terminal";

export type PathInputs = AsyncIterable<LogInput>;

/** Formats a record that could not be read, as in `agent.jsonl:7: The file ends in the middle of a record.` */
export function formatProblemLine({ file, line, message }: Problem): string {
  return toSafeLine(`${formatFileAndLine(file, line)}: ${message}`);
}

/** From this many requests on, memory matters more than the time spent on garbage collection. */
const MANY_REQUESTS = 20_000;

/**
 * By default V8 lets the heap grow to four times its live size. A new limit takes effect only at the next garbage collection, so
 * it is set while the log is still being read.
 */
function saveMemoryIfLarge({ requests }: { requests: number }): void {
  if (requests >= MANY_REQUESTS) setFlagsFromString("--heap-growing-percent=40");
}

/** Reads files, folders and standard input (`-`) as one log. `watch` may wrap the files, to see their bytes as they are read. */
export async function readPaths(paths: string[], watch = (inputs: PathInputs): PathInputs => inputs): Promise<ImportedLog> {
  // Loaded on demand, so that `--help` and the commands that read no log start quickly.
  const { readLogs } = await import("@/lib/import/read-logs");
  const { openFileInputs } = await import("@/lib/import/file-inputs");
  const { readLimitsFromEnv } = await import("@/lib/log/limits");
  return readLogs(watch(openFileInputs(paths)), { limits: readLimitsFromEnv(), onProgress: saveMemoryIfLarge });
}

/** Returns the error for a log without a single readable request. It lists the first problems. */
export function createNothingReadableError({ problems }: ImportedLog): Error {
  const problemLines = problems.slice(0, 20).map((problem) => `  ${formatProblemLine(problem)}`);
  return new Error(["no request could be read.", ...problemLines].join("\n"));
}
