/** Ctrl-C, `kill`, and a terminal that closes. */
const STOP_SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** With Ctrl-\, for a command that holds calls which it has yet to log. Other commands leave that key to end them at once. */
export const ENDING_SIGNALS: NodeJS.Signals[] = [...STOP_SIGNALS, "SIGQUIT"];

/** Once a terminal or pipe is closed, printing fails with EIO or EPIPE. That must not end a command that has work to finish. */
export function outliveTerminal(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

/** Aborts at the first of the signals. Later ones are ignored: under `npm start`, one Ctrl-C arrives twice. */
export function stopSignal(signals = STOP_SIGNALS): AbortSignal {
  const controller = new AbortController();
  outliveTerminal();
  for (const signal of signals) process.on(signal, () => controller.abort());
  return controller.signal;
}
