import type { Relay } from "@/db/relay";
import type { ModelTable } from "@/lib/model/models";
import type { InputFeed } from "../imports/input-feed";
import type { storeSmallUpload, storeStagedUpload } from "../imports/upload-tasks";
import type { reportImport, summariseSessions } from "../sessions/analysis-tasks";
import type { answerSession } from "../sessions/answer-session";
import type { forgetDeleted } from "../sessions/forget-deleted";

/**
 * The contract between the main thread (pools.ts) and the worker threads (task-worker.ts).
 *
 * Parsing and analysis can take seconds, so they run as *tasks* in worker threads while the main thread answers requests. A task
 * is a function of a `TaskContext` and an input. Its input and its result are copied between the threads, so both are plain data.
 */
export interface Tasks {
  storeSmallUpload: typeof storeSmallUpload;
  storeStagedUpload: typeof storeStagedUpload;
  answerSession: typeof answerSession;
  summariseSessions: typeof summariseSessions;
  reportImport: typeof reportImport;
  forgetDeleted: typeof forgetDeleted;
}

export interface TaskOptions {
  /** Streams an upload's bytes to `storeStagedUpload`. */
  feed?: InputFeed;
  /** Aborting ends the task's thread. */
  signal?: AbortSignal;
}

export type TaskRunner = <Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[1],
  options?: TaskOptions,
) => Promise<Awaited<ReturnType<Tasks[Name]>>>;

/** What a task can call on the main thread. The methods of `InputFeed` exist only if the task was given a feed. */
export type Host = Relay & InputFeed;

/** What a thread is started with. */
export interface WorkerData {
  models: ModelTable;
  /** If set, the thread opens a connection of its own. Otherwise its statements are relayed through the main thread. */
  databaseUrl?: string;
}
