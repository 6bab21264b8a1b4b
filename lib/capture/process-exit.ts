import { findNodeModule, nodeProcess } from "./node-process";

/**
 * The last work of a process that calls `process.exit`, dies of an uncaught error or has nothing left to do. The event loop has
 * stopped by then, so all of it is synchronous.
 *
 * No signal is handled. A handler would keep Ctrl-C from ending a busy loop, and would change what other handlers decide.
 */

/** `deadline` is the time by which all tasks together must have stopped waiting for dashboards. */
export type ExitTask = (deadline: number) => void;

const EXIT_WAIT_MS = 3000;

const tasks = new Set<ExitTask>();
let isListening = false;

function runTasks(): void {
  const deadline = Date.now() + EXIT_WAIT_MS;
  for (const task of [...tasks]) {
    try {
      task(deadline);
    } catch {
      // An error here would change the exit code.
    }
  }
}

/** A task is set only while it has work, so that a wrapper for each chat can be garbage collected. */
export function setExitTask(task: ExitTask, hasWork: boolean): void {
  if (!hasWork || !nodeProcess) {
    tasks.delete(task);
    return;
  }
  tasks.add(task);
  if (!isListening) nodeProcess.on("exit", runTasks);
  isListening = true;
}

/** A thread has an event loop of its own, which runs on while the main thread blocks. */
const POSTING_THREAD = `import("node:worker_threads").then(async ({ workerData: { url, headers, body, status } }) => {
  const response = await fetch(url, { method: "POST", headers, body, redirect: "manual" }).catch(() => null);
  Atomics.store(status, 0, response?.status ?? -1);
  Atomics.notify(status, 0);
})`;

/** Blocks until the POST is answered, for `ms` at most. Returns its status, or a number below 1 if there is none. */
export function postAtExit(request: { url: string; headers: [string, string][]; body: string }, ms: number): number {
  const threads = findNodeModule<typeof import("node:worker_threads")>("worker_threads");
  if (!threads || ms <= 0) return 0;
  const status = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  // The agent's own preloads must not run again.
  const env = { ...nodeProcess?.env, NODE_OPTIONS: "" };
  new threads.Worker(POSTING_THREAD, { eval: true, execArgv: [], env, workerData: { ...request, status } }).unref();
  Atomics.wait(status, 0, 0, ms);
  return Atomics.load(status, 0);
}
