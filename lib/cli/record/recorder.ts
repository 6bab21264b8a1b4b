import { describeFailure } from "@/lib/server/errors";
import { listen } from "../shared/http-server";
import { listenForStop, STOP_OR_QUIT_SIGNALS } from "../shared/stop-signal";
import { warn } from "../shared/terminal";
import { CallLogger, type CallLoggerSettings, STOP_GRACE_MS } from "./call-logger";
import { serveProxy } from "./proxy-server";

/** `record` without a command: one proxy in front of one upstream, for an agent that the user starts. */

/** Resolves with the exit status. An uncaught error stops the proxy in the same way as a signal, so that open calls are logged. */
function waitForStop(): Promise<number> {
  return new Promise((resolve) => {
    listenForStop(STOP_OR_QUIT_SIGNALS).addEventListener("abort", () => resolve(0));
    process.on("uncaughtException", (error) => {
      warn(`Recording stops after an unexpected error. ${describeFailure(error)}`);
      resolve(2);
    });
  });
}

/** Runs until Ctrl-C or a similar signal, and then exits the process. */
export async function recordUntilStopped(upstream: URL, port: number, logging: CallLoggerSettings): Promise<void> {
  const logger = new CallLogger(logging);
  const http = await listen("127.0.0.1", port);
  const fileFault = logger.createFile();
  if (fileFault) warn(fileFault);
  const settings = logger.createProxySettings(upstream);
  const proxy = serveProxy(http, () => settings);
  const stopped = waitForStop();
  console.log(`Recording calls to ${logging.out}. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin}`);
  console.log(
    `For a gateway's /chat/completions, the proxy's address takes the place of --upstream:\n  OPENAI_BASE_URL=${http.origin}`,
  );

  const exitStatus = await stopped;
  await proxy.drain(STOP_GRACE_MS);
  await logger.finish();
  await new Promise((resolve) => process.stdout.write(`${logger.keeper.summarise()}\n`, resolve));
  process.exit(exitStatus);
}
