import type { Relay } from "@/db/relay";
import type { ModelTable } from "@/lib/model/models";
import type { InputFeed } from "../imports/input-feed";
import type { storeImport } from "../imports/store-import";
import type { storeSmall } from "../imports/upload-tasks";
import type { reportImport, summariseSessions } from "../sessions/analysis-tasks";
import type { answerSession } from "../sessions/answer-session";

/** What a task can call on the main thread. Only an import has a feed. */
export type Host = Relay & InputFeed;

export interface WorkerData {
  models: ModelTable;
  /** With it the thread has a connection of its own. Without, its statements go through the main thread. */
  databaseUrl?: string;
}

/** Parsing and analysis take seconds, so they run in worker threads while the main thread answers requests. */
export interface Tasks {
  storeImport: typeof storeImport;
  storeSmall: typeof storeSmall;
  answerSession: typeof answerSession;
  summariseSessions: typeof summariseSessions;
  reportImport: typeof reportImport;
}

export interface TaskOptions {
  feed?: InputFeed;
  signal?: AbortSignal;
}

export type TaskRunner = <Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[0],
  options?: TaskOptions,
) => Promise<Awaited<ReturnType<Tasks[Name]>>>;

/** The launcher owns the threads, since Next cannot bundle them. */
const shared = globalThis as { prefixscopeTaskRunner?: TaskRunner };

export function setTaskRunner(runner: TaskRunner): void {
  shared.prefixscopeTaskRunner = runner;
}

export const runTask: TaskRunner = (name, input, options) => {
  if (!shared.prefixscopeTaskRunner) throw new Error("The worker threads are not started.");
  return shared.prefixscopeTaskRunner(name, input, options);
};
