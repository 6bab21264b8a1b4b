/** Aborts on Ctrl-C or SIGTERM. Later signals are ignored: under `npm start`, one Ctrl-C arrives twice. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => controller.abort());
  return controller.signal;
}
