import type { Relay } from "@/db/relay";
import type { InputFeed } from "../imports/input-feed";
import type { storeImport } from "../imports/store-import";
import type { answerSession, reportImport, summariseSessions } from "../sessions/analysis-tasks";
import type { storeTraces } from "../traces/store-traces";

/** What a task can call on the main thread. Only an import has a feed. */
export type Host = Relay & InputFeed;

/** Parsing and analysis take seconds, so they run in worker threads while the main thread answers requests. */
export interface Tasks {
  storeImport: typeof storeImport;
  storeTraces: typeof storeTraces;
  answerSession: typeof answerSession;
  summariseSessions: typeof summariseSessions;
  reportImport: typeof reportImport;
}

export type TaskRunner = <Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[0],
  options?: { feed?: InputFeed; signal?: AbortSignal },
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
