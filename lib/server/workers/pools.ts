import { MessageChannel } from "node:worker_threads";
import { type Endpoint, expose } from "comlink";
import { Piscina } from "piscina";
import { database } from "@/db/connection";
import { packageFile } from "@/db/package-file";
import { serveRelay } from "@/db/relay";
import { serverModels } from "../models";
import { setTaskRunner } from "./tasks";

/** An upload keeps its thread while it lasts. Further ones wait their turn. */
const IMPORT_THREADS = 6;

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

/** Makes `runTask` work in this process, and gives the function that stops the threads. */
export function startWorkers(beforeImportStep: () => Promise<void>): () => Promise<void> {
  const shape = {
    filename: packageFile("dist/task-worker.js"),
    workerData: serverModels(),
    minThreads: 1,
    atomics: "disabled",
    recordTiming: false,
  } as const;
  const importing = new Piscina({ ...shape, maxThreads: IMPORT_THREADS, idleTimeout: 60_000 });
  // One thread, so that a session's examination is cached where its next query arrives.
  const analysing = new Piscina({ ...shape, maxThreads: 1 });

  setTaskRunner(async (name, input, { feed, signal } = {}) => {
    const { port1, port2: port } = new MessageChannel();
    const relay = serveRelay(database().$client);
    let hostError: unknown;
    const stores = name === "storeImport" || name === "storeTraces";
    const host = watched({ ...relay, ...feed, ...(stores && { begin: () => beforeImportStep().then(relay.begin) }) }, (error) => {
      hostError ??= error;
    });
    expose(host, port1 as unknown as Endpoint);
    try {
      return await (stores ? importing : analysing).run({ name, input, port }, { transferList: [port], signal });
    } catch (error) {
      throw hostError ?? error;
    } finally {
      port1.close();
      relay.close();
    }
  });
  return async () => {
    await Promise.all([importing.destroy(), analysing.destroy()]);
  };
}
