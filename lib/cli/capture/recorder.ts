import { once } from "node:events";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { type CapturedCall, readCapturedCall } from "@/lib/import/captured-call";
import { logLines } from "@/lib/import/write-log";
import { LimitError, type Limits, limitsFromEnv } from "@/lib/model/limits";
import { describeFailure } from "@/lib/server/errors";
import { listen } from "../http-server";
import { stopSignal } from "../stop-signal";
import { warn, warnOnce } from "../terminal";
import { Backlog } from "./backlog";
import { Dashboard } from "./dashboard";
import { proxy } from "./proxy";

interface RecorderSettings {
  upstream: URL;
  port: number;
  out: string;
  url: URL | null;
  tags: string[];
  reportMismatches: boolean;
}

const GRACE_MS = 3000;

/** Opens the file each time, so that it can be moved away. A line that a crash or a full disk cut off is ended first. */
async function appendLines(path: string, lines: string[]): Promise<void> {
  const file = await open(path, "a+", 0o600);
  try {
    const { size } = await file.stat();
    const last = size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() : "\n";
    await file.appendFile((last === "\n" ? "" : "\n") + lines.join(""));
  } finally {
    await file.close();
  }
}

function linesOf(call: CapturedCall, limits: Limits): string[] {
  try {
    const log = readCapturedCall(call, limits);
    for (const { message } of log.problems) warnOnce(message);
    return [...logLines(log)];
  } catch (error) {
    warnOnce(`A call was not logged. ${error instanceof LimitError ? error.message : describeFailure(error)}`);
    return [];
  }
}

/** Runs until Ctrl-C. */
export async function record({ upstream, port, out, url, tags, reportMismatches }: RecorderSettings): Promise<void> {
  const limits = limitsFromEnv();
  const dashboard = url && new Dashboard(url, tags);
  const backlogs = [new Backlog(out, (lines) => appendLines(out, lines))];
  if (dashboard) backlogs.push(new Backlog("the dashboard", (lines) => dashboard.uploadLines(basename(out), lines)));
  const onCall = (call: CapturedCall): void => {
    for (const line of linesOf(call, limits)) for (const backlog of backlogs) backlog.add(line);
  };

  const http = await listen("127.0.0.1", port);
  await appendLines(out, []).catch(({ code }: NodeJS.ErrnoException) => warn(`Cannot write to ${out} (${code}). Check --out.`));
  // How long a model may think in silence is for the client to say.
  http.server.setTimeout(0);
  http.open((request, response) =>
    proxy(request, response, { upstream, reportMismatches, maxBytes: limits.recordBytes, onCall }),
  );
  const stopped = once(stopSignal(), "abort");
  console.log(`Recording calls to ${out}. Run your agent with:\n  ANTHROPIC_BASE_URL=${http.origin}`);
  await stopped;
  await http.drain(GRACE_MS);
  await Promise.all(backlogs.map((backlog) => backlog.settle(GRACE_MS)));
  process.exit(0);
}
