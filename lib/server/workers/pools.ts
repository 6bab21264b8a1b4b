import { totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";
import { MessageChannel, type ResourceLimits } from "node:worker_threads";
import { type Endpoint, expose } from "comlink";
import { Piscina } from "piscina";
import type { Database } from "@/db/connection";
import { resolvePackageFile } from "@/db/package-file";
import { serveRelay } from "@/db/relay";
import type { ModelTable } from "@/lib/model/models";
import { readUploadLimits } from "../imports/import-upload";
import { explainAnalysisError } from "../sessions/analysis-failure";
import type { TaskOptions, TaskRunner, Tasks, WorkerData } from "./task-types";

/**
 * The main thread's side of the worker threads. There are three pools:
 *
 * - Staged uploads get a thread each, for as long as the upload lasts.
 * - Small uploads share one thread, so that they can share its parse cache and be committed in groups.
 * - Analysis has one thread, which runs one task at a time and caches the sessions that it has loaded.
 *
 * On a Postgres server the last two have a connection each. Every other task has its statements relayed through the main
 * thread (db/relay.ts): staged uploads are too many for a connection each, and the embedded database has only one.
 */

interface WorkerSettings {
  /** The main thread's database, on which relayed statements run. */
  database: Database;
  /** Unset for the embedded database. */
  databaseUrl: string | undefined;
  models: ModelTable;
  /** Awaited before each relayed transaction of an upload. If it throws, the upload fails with that error. */
  beforeUploadTransaction(): Promise<void>;
}

interface Pool {
  threads: Piscina;
  hasConnection: boolean;
  beforeTransaction?(): Promise<void>;
}

type Method = (...args: never[]) => unknown;

/** Wraps each method so that `onError` sees what it throws. An error that crosses to a worker loses its class and its code. */
function interceptErrors(methods: object, onError: (error: unknown) => void): object {
  function intercept(method: Method): Method {
    return async (...args) => {
      try {
        return await method(...args);
      } catch (error) {
        onError(error);
        throw new Error("The main thread failed.");
      }
    };
  }
  return Object.fromEntries(Object.entries(methods).map(([name, method]) => [name, intercept(method)]));
}

/**
 * A session is analysed whole, at about 25 kB a request, and release 0.2.0 stored sessions of any size. Node caps a heap at 4 GB
 * however large the machine is, so the analysis thread may use half of the memory instead. `--max-old-space-size` overrides that.
 */
function chooseAnalysisHeap(): ResourceLimits {
  const halfOfMemory = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2;
  if (halfOfMemory <= getHeapStatistics().heap_size_limit) return {};
  return { maxOldGenerationSizeMb: Math.floor(halfOfMemory / 2 ** 20) };
}

function createPool(
  workerData: WorkerData,
  size: { maxThreads: number; concurrentTasksPerWorker: number; resourceLimits?: ResourceLimits },
  beforeTransaction?: () => Promise<void>,
): Pool {
  const threads = new Piscina({
    filename: resolvePackageFile("dist/task-worker.js"),
    workerData,
    minThreads: 1,
    ...size,
    idleTimeout: 60_000,
    atomics: "disabled",
    recordTiming: false,
  });
  return { threads, hasConnection: Boolean(workerData.databaseUrl), beforeTransaction };
}

/** Runs a task with a channel back to the main thread, over which it sends its statements and pulls its upload's bytes. */
async function runWithHost(pool: Pool, task: object, { feed, signal }: TaskOptions, database: Database): Promise<unknown> {
  const { port1: hostPort, port2: workerPort } = new MessageChannel();
  const relay = serveRelay(database.$client);
  async function begin(): Promise<void> {
    await pool.beforeTransaction?.();
    await relay.begin();
  }
  let firstHostError: unknown;
  const host = interceptErrors({ ...relay, ...feed, begin }, (error) => {
    firstHostError ??= error;
  });
  expose(host, hostPort as unknown as Endpoint);
  try {
    return await pool.threads.run({ ...task, port: workerPort }, { transferList: [workerPort], signal });
  } catch (error) {
    throw firstHostError ?? error;
  } finally {
    hostPort.close();
    relay.close();
  }
}

export function startWorkers(settings: WorkerSettings): { runTask: TaskRunner; stop(): Promise<void> } {
  const { database, databaseUrl, models, beforeUploadTransaction } = settings;
  const limits = readUploadLimits();
  const stagedUploads = createPool(
    { models },
    { maxThreads: limits.staged, concurrentTasksPerWorker: 1 },
    beforeUploadTransaction,
  );
  const smallUploads = createPool(
    { models, databaseUrl },
    { maxThreads: 1, concurrentTasksPerWorker: limits.all },
    beforeUploadTransaction,
  );
  const analysis = createPool(
    { models, databaseUrl },
    { maxThreads: 1, concurrentTasksPerWorker: 1, resourceLimits: chooseAnalysisHeap() },
  );
  const poolsByTask: Record<keyof Tasks, Pool> = {
    storeStagedUpload: stagedUploads,
    storeSmallUpload: smallUploads,
    answerSession: analysis,
    summariseSessions: analysis,
    reportImport: analysis,
    forgetDeleted: analysis,
  };
  let isStopped = false;

  const runTask: TaskRunner = async (name, input, options = {}) => {
    const pool = poolsByTask[name];
    const task = { name, input };
    try {
      return await (pool.hasConnection ? pool.threads.run(task) : runWithHost(pool, task, options, database));
    } catch (error) {
      // The code marks the failure as retryable: a task that the shutdown cut short is not at fault.
      if (isStopped) throw Object.assign(new Error("The server is stopping."), { code: "CONNECTION_ENDED" });
      throw name === "answerSession" || name === "reportImport" ? explainAnalysisError(error) : error;
    }
  };

  async function stop(): Promise<void> {
    isStopped = true;
    await Promise.all([stagedUploads, smallUploads, analysis].map(({ threads }) => threads.destroy()));
  }

  return { runTask, stop };
}
