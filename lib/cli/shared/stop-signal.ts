/** Ctrl-C, `kill`, and a terminal that closes. */
const STOP_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * Adds Ctrl-\ (SIGQUIT), for the commands that hold calls which are not logged yet. Other commands let that key end them at
 * once.
 */
export const STOP_OR_QUIT_SIGNALS: NodeJS.Signals[] = [...STOP_SIGNALS, "SIGQUIT"];

/**
 * After a terminal or a pipe closes, printing fails with EIO or EPIPE. This keeps those errors from ending a command that has
 * work to finish.
 */
export function ignoreOutputErrors(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

/**
 * Returns an `AbortSignal` that aborts at the first of these process signals. Later ones are ignored, because under `npm start`
 * a single Ctrl-C arrives twice.
 */
export function listenForStop(signals = STOP_SIGNALS): AbortSignal {
  const controller = new AbortController();
  ignoreOutputErrors();
  for (const signal of signals) process.on(signal, () => controller.abort());
  return controller.signal;
}
