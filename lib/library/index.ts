import { fileURLToPath } from "node:url";
import { LogParts } from "@/lib/engine";
import { openFileInputs } from "@/lib/import/file-inputs";
import type { LogInput } from "@/lib/import/files/log-input";
import { readLogs } from "@/lib/import/read-logs";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { resolveTargetModel } from "@/lib/model/models";
import { loadModelsFromEnv } from "@/lib/model/models-from-env";
import { FRAMEWORK_IDS, type Framework } from "@/lib/recipes/frameworks";
import { omitRepeats } from "@/lib/report/omit-repeats";
import type { Report, ReportedFinding } from "@/lib/report/report-types";
import { surveyLog } from "@/lib/report/survey";

/** What programs import from the `prefixscope` package. */

export type { Framework, Report, ReportedFinding };

/** A file or folder, or one record of a log, such as `{ request, response }`. */
export type LogSource = string | URL | object;

export interface CheckOptions {
  /** Judges and prices the log as if this model had served it on a new account. */
  target?: string;
  /** Lists the verdict of every replayed thinking block. */
  blocks?: boolean;
  /** The framework whose code the recipes show. By default it is the framework that the log shows. */
  framework?: Framework;
}

const MAX_PROBLEMS_IN_ERROR = 20;

const isPath = (source: LogSource): source is string | URL => typeof source === "string" || source instanceof URL;

async function* encodeJsonLines(records: object[]): AsyncGenerator<Uint8Array> {
  for (const record of records) yield Buffer.from(`${JSON.stringify(record)}\n`);
}

async function* openSources(sources: LogSource[]): AsyncGenerator<LogInput> {
  yield* openFileInputs(sources.filter(isPath).map((path) => (path instanceof URL ? fileURLToPath(path) : path)));
  const records = sources.filter((source): source is object => !isPath(source));
  if (records.length > 0) yield { name: "records", bytes: encodeJsonLines(records) };
}

/**
 * Returns the report that `prefixscope check --json` prints. In a test, assert that its `status` is "healthy" and not that it
 * has no findings, because a log that proves nothing has no findings either. The promise rejects if no request could be read.
 */
export async function check(sources: LogSource | readonly LogSource[], options: CheckOptions = {}): Promise<Report> {
  const { blocks = false, framework } = options;
  if (framework && !FRAMEWORK_IDS.includes(framework)) throw new Error(`The frameworks are ${FRAMEWORK_IDS.join(", ")}.`);
  const models = await loadModelsFromEnv();
  const target = options.target ? resolveTargetModel(options.target, models) : null;
  const limits = readLimitsFromEnv();
  const log = await readLogs(openSources([sources].flat()), { limits });
  if (log.requests.length === 0) {
    const problems = log.problems.slice(0, MAX_PROBLEMS_IN_ERROR).map(({ file, message }) => `${file}: ${message}`);
    throw new Error(["No request could be read.", ...problems].join("\n"));
  }
  return omitRepeats(surveyLog(log, new LogParts(log, { models, limits }), { target, blocks, framework }).report);
}
