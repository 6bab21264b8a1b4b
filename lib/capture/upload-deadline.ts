import { nodeProcess } from "./node-process";
import { type Timer, unref } from "./timers";

/**
 * An upload keeps a Node process alive, and `fetch` has no way to say that it should not. A short timeout for all uploads would
 * starve a slow dashboard. So an upload gets a minute while the agent has other work, and 4 seconds once it seems to have none.
 * All wrappers share one count, or else their retries could take turns at holding the process.
 */

const LONGEST_UPLOAD_MS = 60_000;
const CHECK_MS = 500;
const MAX_IDLE_CHECKS = 8;

/** A server, a timer or a child process. Sockets say nothing, as an upload has one too. A `flush` that waits has a timer. */
const OTHER_WORK = new Set(["TCPServerWrap", "Timeout", "ProcessWrap"]);

const uploads = new Set<AbortController>();
let watchdog: Timer | undefined;
let idleChecks = 0;
let openCalls = 0;

/** Calls to the API are work too. `change` is 1 at the start of a call, and -1 at its end. */
export function countOpenCalls(change: 1 | -1): void {
  openCalls += change;
  idleChecks = 0;
}

function checkForIdleness(): void {
  const isBusy = openCalls > 0 || nodeProcess?.getActiveResourcesInfo?.().some((resource) => OTHER_WORK.has(resource));
  idleChecks = isBusy ? 0 : idleChecks + 1;
  if (idleChecks >= MAX_IDLE_CHECKS) for (const upload of uploads) upload.abort();
}

/** Call `clear` when the upload has ended. */
export function startUploadDeadline(): { signal: AbortSignal; clear(): void } {
  if (!nodeProcess) return { signal: AbortSignal.timeout(LONGEST_UPLOAD_MS), clear() {} };
  const upload = new AbortController();
  const timeout = setTimeout(() => upload.abort(), LONGEST_UPLOAD_MS);
  unref(timeout);
  if (uploads.size === 0) {
    idleChecks = 0;
    watchdog = setInterval(checkForIdleness, CHECK_MS);
    unref(watchdog);
  }
  uploads.add(upload);
  function clear(): void {
    clearTimeout(timeout);
    uploads.delete(upload);
    if (uploads.size === 0) clearInterval(watchdog);
  }
  return { signal: upload.signal, clear };
}
