import { Worker } from "node:worker_threads";
import { resolvePackageFile } from "./package-file";

/** Why the embedded database failed to start, or crashed. */
export interface Failure {
  kind: "failed";
  reason: string;
  /** The disk was full. */
  full: boolean;
}

/** The messages that `embedded-worker.ts` posts to the main thread. */
export type ThreadReport = { kind: "ready" } | { kind: "closed" } | Failure;

/** One run of PGlite, from its start to its stop or crash. */
export interface EmbeddedThread {
  /** Resolves to null once Postgres is listening, or else to the reason why it did not start. */
  started: Promise<Failure | null>;
  /** Resolves when Postgres fails, at the start or later. */
  failed: Promise<Failure>;
  /** Ends the thread, whatever state it is in. */
  stop(): Promise<void>;
}

/** How long a clean shutdown may take. Cutting it short loses nothing: the next start replays the write-ahead log. */
const CLOSE_MS = 4000;

export function startThread(folder: string, socketPath: string): EmbeddedThread {
  const worker = new Worker(resolvePackageFile("dist/embedded-worker.js"), { workerData: { folder, socketPath } });
  const waitForReport = <Kind extends ThreadReport["kind"]>(kind: Kind): Promise<ThreadReport & { kind: Kind }> =>
    new Promise((resolve) => worker.on("message", (report) => report.kind === kind && resolve(report)));
  const died = new Promise<Failure>((resolve) => {
    worker.on("error", (error) => resolve({ kind: "failed", reason: String(error?.message), full: false }));
    worker.on("exit", () => resolve({ kind: "failed", reason: "The database's thread ended unexpectedly.", full: false }));
  });
  const failed = Promise.race([waitForReport("failed"), died]);
  return {
    started: Promise.race([waitForReport("ready").then(() => null), failed]),
    failed,
    async stop(): Promise<void> {
      const deadline = setTimeout(() => worker.terminate(), CLOSE_MS);
      worker.postMessage("stop");
      await Promise.race([waitForReport("closed"), failed]);
      clearTimeout(deadline);
      await worker.terminate();
    },
  };
}
