import { totalmem } from "node:os";
import { getHeapStatistics } from "node:v8";
import { MessageChannel, type ResourceLimits } from "node:worker_threads";
import { type Endpoint, expose } from "comlink";
import { Piscina } from "piscina";
import { database } from "@/db/connection";
import { packageFile } from "@/db/package-file";
import { serveRelay } from "@/db/relay";
import { uploadLimits } from "../imports/admission";
import { serverModels } from "../models";
import { explainToReader } from "../sessions/analysis-failure";
import { setTaskRunner, type TaskOptions, type WorkerData } from "./tasks";

type Method = (...args: never[]) => unknown;

/** An error loses its class and code between threads, so the first that the host meets is kept on this side. */
function watched(host: object, onError: (error: unknown) => void): object {
  const watch =
    (method: Method): Method =>
    async (...args) => {
      try {
        return await method(...args);
      } catch (error) {
        onError(error);
        throw new Error("The main thread failed.");
      }
    };
  return Object.fromEntries(Object.entries(host).map(([name, method]) => [name, watch(method)]));
}

/**
 * A session is analysed whole, at about 25 kB a request, and release 0.2.0 stored sessions of any size. Node caps a heap at 4 GB
 * however large the machine is, so this thread may use half of the memory instead. `--max-old-space-size` overrides that.
 */
function analysisLimits(): ResourceLimits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return memory / 2 > getHeapStatistics().heap_size_limit ? { maxOldGenerationSizeMb: Math.floor(memory / 2 / 2 ** 20) } : {};
}

function poolOf(
  workerData: WorkerData,
  maxThreads: number,
  concurrentTasksPerWorker = 1,
  resourceLimits?: ResourceLimits,
): Piscina {
  const threads = { minThreads: 1, maxThreads, concurrentTasksPerWorker, idleTimeout: 60_000 };
  return new Piscina({
    filename: packageFile("dist/task-worker.js"),
    workerData,
    ...threads,
    resourceLimits,
    atomics: "disabled",
    recordTiming: false,
  });
}

/** Runs a task that calls back on the main thread, for its statements and its bytes. */
async function runHosted(
  pool: Piscina,
  task: object,
  { feed, signal }: TaskOptions,
  beforeTransaction: () => Promise<void>,
): ReturnType<Piscina["run"]> {
  const { port1, port2: port } = new MessageChannel();
  const relay = serveRelay(database().$client);
  let hostError: unknown;
  const host = watched({ ...relay, ...feed, begin: () => beforeTransaction().then(relay.begin) }, (error) => {
    hostError ??= error;
  });
  expose(host, port1 as unknown as Endpoint);
  try {
    return await pool.run({ ...task, port }, { transferList: [port], signal });
  } catch (error) {
    throw hostError ?? error;
  } finally {
    port1.close();
    relay.close();
  }
}

/** Makes `runTask` work in this process, and gives the function that stops the threads. */
export function startWorkers(databaseUrl: string | undefined, beforeImportStep: () => Promise<void>): () => Promise<void> {
  const [models, limits] = [serverModels(), uploadLimits()];
  // A large upload keeps its thread while it lasts. So many share the main thread's connections.
  const large = poolOf({ models }, limits.large);
  // One thread each, so that what the last task has read is there for the next.
  const small = poolOf({ models, databaseUrl }, 1, limits.all);
  const analysing = poolOf({ models, databaseUrl }, 1, 1, analysisLimits());
  let stopped = false;

  setTaskRunner(async (name, input, options = {}) => {
    const pool = name === "storeImport" ? large : name === "storeSmall" ? small : analysing;
    try {
      if (databaseUrl && pool !== large) return await pool.run({ name, input });
      return await runHosted(pool, { name, input }, options, pool === analysing ? async () => {} : beforeImportStep);
    } catch (error) {
      // A task that the stop cut short is not at fault.
      if (stopped) throw Object.assign(new Error("The server is stopping."), { code: "CONNECTION_ENDED" });
      throw name === "answerSession" || name === "reportImport" ? explainToReader(error) : error;
    }
  });
  return async () => {
    stopped = true;
    await Promise.all([large, small, analysing].map((pool) => pool.destroy()));
  };
}
