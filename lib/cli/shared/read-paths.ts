import { setFlagsFromString } from "node:v8";
import type { LogInput } from "@/lib/import/files/log-input";
import type { ImportedLog, Problem } from "@/lib/log/log";
import { placeText, safeLine } from "./terminal";

export type PathInputs = AsyncIterable<LogInput>;

export function problemLine({ file, line, message }: Problem): string {
  return safeLine(`${placeText(file, line)}: ${message}`);
}

/** From so many requests on, memory matters more than the time that collecting garbage takes. */
const MANY_REQUESTS = 20_000;

/** By default V8 lets a heap grow to four times its live size. It reads the flag at its next collection, so set it early. */
function saveMemoryIfLarge({ requests }: { requests: number }): void {
  if (requests >= MANY_REQUESTS) setFlagsFromString("--heap-growing-percent=40");
}

/** Reads files, folders and standard input as one log. */
export async function readPaths(paths: string[], watch = (inputs: PathInputs): PathInputs => inputs): Promise<ImportedLog> {
  const [{ readLogs }, { fileInputs }, { limitsFromEnv }] = await Promise.all([
    import("@/lib/import/read-logs"),
    import("@/lib/import/file-inputs"),
    import("@/lib/log/limits"),
  ]);
  return readLogs(watch(fileInputs(paths)), { limits: limitsFromEnv(), onProgress: saveMemoryIfLarge });
}

export function nothingReadable({ problems }: ImportedLog): Error {
  return new Error(
    ["no request could be read.", ...problems.slice(0, 20).map((problem) => `  ${problemLine(problem)}`)].join("\n"),
  );
}
