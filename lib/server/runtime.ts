import { type DatabaseRuntime, getInstalledRuntime, installRuntime } from "@/db/connection";
import type { SpanCounts } from "@/lib/import/spans/span-reader";
import type { ModelTable } from "@/lib/model/models";
import type { TaskRunner } from "./workers/task-types";

/**
 * Everything that exists once per server process. The launcher (lib/cli/serve/launcher.ts) makes the runtime before it serves
 * the first request, and one global variable carries it into Next's bundles, each of which has its own copy of every module.
 *
 * Only the main thread has a runtime. A task in a worker thread gets what it needs as a `TaskContext`.
 */

/** What the launcher provides. */
interface ServerServices extends DatabaseRuntime {
  /** Read once, so that every bundle and thread stamps its results with the same table. */
  models: ModelTable;
  /** The HTML around an exported report. Only the launcher can find the file, since Next moves the modules that it bundles. */
  reportTemplate: string;
  /** Runs a task in a worker thread. The launcher owns the threads, since Next cannot bundle them. */
  runTask: TaskRunner;
  /** The address that the server listens on. */
  host: string;
  /** Whether sign-in is required. Starts as `--team`, and becomes true once the database has an account. */
  isTeam: boolean;
}

/** What the server keeps in memory while it runs. A restart loses it, and other servers on the same database do not see it. */
interface ServerState {
  /** For the limits in imports/import-upload.ts. */
  uploadsInFlight: { all: number; staged: number };
  /** The background analysis in sessions/derive.ts. */
  analysisPasses: { running?: Promise<void>; queued?: Promise<void>; debounce?: NodeJS.Timeout };
  /** What `/v1/traces` has received, for traces/intake.ts. */
  traceCounts: SpanCounts & { refusedBatches: number };
  busyNotedAt: number;
  diskFullLoggedAt: number;
}

export interface ServerRuntime extends ServerServices, ServerState {}

export function installServerRuntime(services: ServerServices): void {
  const runtime: ServerRuntime = {
    ...services,
    uploadsInFlight: { all: 0, staged: 0 },
    analysisPasses: {},
    traceCounts: { calls: 0, others: 0, rejected: 0, refusedBatches: 0 },
    busyNotedAt: 0,
    diskFullLoggedAt: 0,
  };
  installRuntime(runtime);
}

export function getRuntime(): ServerRuntime {
  const runtime = getInstalledRuntime();
  // `prefixscope admin` opens the database without starting a server.
  if (!("runTask" in runtime)) throw new Error("The server is not running. Start it with `prefixscope serve`.");
  return runtime as ServerRuntime;
}

export const getServerModels = (): ModelTable => getRuntime().models;

export const getReportTemplate = (): string => getRuntime().reportTemplate;

export const runTask: TaskRunner = (name, input, options) => getRuntime().runTask(name, input, options);

/** Logs at most once a minute, since uploaders keep retrying and the log may be on the disk that is full. */
export function logDiskFull(): void {
  const runtime = getRuntime();
  if (Date.now() - runtime.diskFullLoggedAt < 60_000) return;
  runtime.diskFullLoggedAt = Date.now();
  console.error("The disk is full, so uploads are refused. Free some space for the database and the temporary folder.");
}
