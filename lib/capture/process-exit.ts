import { nodeProcess, type Timer, unref } from "./runtime";

/**
 * How the wrapper behaves at the end of a Node process. It logs what is pending when the process exits (`setExitTask`), and it does
 * not let a hung upload keep a finished agent alive (`startUploadTimeout`). All wrappers in a process share this state.
 *
 * No signal is handled. A handler would keep Ctrl-C from ending a busy loop, and would change what the agent's own handlers decide.
 */

/**
 * Runs when the process calls `process.exit`, dies of an uncaught error or runs out of work. The event loop has stopped by then, so
 * a task must be synchronous. `deadline` is the time by which all tasks together must have stopped waiting for dashboards.
 */
export type ExitTask = (deadline: number) => void;

const EXIT_WAIT_MS = 3000;

const exitTasks = new Set<ExitTask>();
let isListeningForExit = false;

function runExitTasks(): void {
  const deadline = Date.now() + EXIT_WAIT_MS;
  for (const task of [...exitTasks]) {
    try {
      task(deadline);
    } catch {
      // An uncaught error here would change the exit code.
    }
  }
}

/** Registers the task while it has work and removes it otherwise, so that an idle wrapper can be garbage collected. */
export function setExitTask(task: ExitTask, hasWork: boolean): void {
  if (!hasWork || !nodeProcess) {
    exitTasks.delete(task);
    return;
  }
  exitTasks.add(task);
  if (!isListeningForExit) nodeProcess.on("exit", runExitTasks);
  isListeningForExit = true;
}

const UPLOAD_TIMEOUT_MS = 60_000;
const IDLE_POLL_MS = 500;
const MAX_IDLE_POLLS = 8;

/**
 * The resources of Node that show that the agent is still working: a server, a timer or a child process. A waiting `flush` has a
 * timer. Sockets do not count, because the upload itself has one.
 */
const BUSY_RESOURCES = new Set(["TCPServerWrap", "Timeout", "ProcessWrap"]);

const runningUploads = new Set<AbortController>();
let idleWatchdog: Timer | undefined;
let idlePolls = 0;
let openCalls = 0;

/** An open API call also shows that the agent is working. `change` is 1 at the start of a call, and -1 at its end. */
export function trackOpenCalls(change: 1 | -1): void {
  openCalls += change;
  idlePolls = 0;
}

function abortUploadsIfIdle(): void {
  const isBusy = openCalls > 0 || nodeProcess?.getActiveResourcesInfo?.().some((resource) => BUSY_RESOURCES.has(resource));
  idlePolls = isBusy ? 0 : idlePolls + 1;
  if (idlePolls >= MAX_IDLE_POLLS) for (const upload of runningUploads) upload.abort();
}

/**
 * Returns the abort signal for one upload. Call `clear` when the upload has ended.
 *
 * A pending `fetch` keeps Node alive and cannot be unref'd, but a short timeout for every upload would starve a slow dashboard. So an
 * upload gets a minute while the agent has other work, and 4 seconds once the agent seems idle. The idle time is counted once for
 * all wrappers, or else their retries could take turns at keeping the process alive.
 */
export function startUploadTimeout(): { signal: AbortSignal; clear(): void } {
  if (!nodeProcess) return { signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS), clear() {} };
  const upload = new AbortController();
  const timeout = setTimeout(() => upload.abort(), UPLOAD_TIMEOUT_MS);
  unref(timeout);
  if (runningUploads.size === 0) {
    idlePolls = 0;
    idleWatchdog = setInterval(abortUploadsIfIdle, IDLE_POLL_MS);
    unref(idleWatchdog);
  }
  runningUploads.add(upload);
  function clear(): void {
    clearTimeout(timeout);
    runningUploads.delete(upload);
    if (runningUploads.size === 0) clearInterval(idleWatchdog);
  }
  return { signal: upload.signal, clear };
}
