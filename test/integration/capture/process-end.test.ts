import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { CALLS } from "@/test/support/formats";
import { judge } from "@/test/support/judge";
import { loopback, messagesApi } from "@/test/support/loopback-api";
import { read } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { eventsOf, formatSseEvent } from "@/test/support/wire";

/** What the wrapper's log holds after a real process, with the real SDK and no flush, has ended in each way. */

const folder = mkdtempSync(join(tmpdir(), "prefixscope-wrapper-"));
const wrapper = join(folder, "capture.mjs");
beforeAll(() =>
  build({ entryPoints: [resolvePackageFile("lib/capture/index.ts")], bundle: true, format: "esm", outfile: wrapper }),
);
afterAll(() => rmSync(folder, { recursive: true }));

async function serve(handler) {
  const server = await loopback(handler);
  onTestFinished(server.close);
  return server;
}

async function runAgent(ending: string, options: object = {}, handler = messagesApi()) {
  const api = await serve(handler);
  const file = scratch()("log.jsonl");
  const args = [pathToFileURL(wrapper).href, JSON.stringify({ file, ...options }), api.url, ending];
  const child = spawn(process.execPath, [resolvePackageFile("test/support/wrapped-agent.js"), ...args], { env: {} });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [stderr, [code, signal]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  return { end: code ?? signal, stderr, file, log: readFileSync(file, "utf8") };
}

/** A dashboard that takes the uploads for which `statusOf` gives 201, and never answers those for which it gives null. */
async function dashboardThat(statusOf: (body: string) => number | null) {
  const taken: string[] = [];
  const { url, received } = await serve((_, response, bytes) => {
    const status = statusOf(String(bytes));
    if (status === 201) taken.push(String(bytes));
    if (status) response.writeHead(status).end("{}");
  });
  return { url, received, log: () => taken.join("") };
}

async function expectTheBreak(log: string) {
  const { report } = await judge(log);
  expect(report).toMatchObject({ requests: [{}, {}, {}], findings: [{ cause: "system_changed" }], doubts: [] });
  expect(log).toContain("bound to a different");
}

test.each([
  ["dies of its 400", 1],
  ["dies of its 400 before Node 20.16", 1],
  ["exits", 7],
  ["SIGTERM", "SIGTERM"],
  ["SIGINT", "SIGINT"],
  ["SIGHUP", "SIGHUP"],
  ["handles SIGTERM itself", 9],
])("the call that broke is in the file, and the process ends as it would have: %s", async (ending, expected) => {
  const { end, log, file } = await runAgent(ending);
  expect(end).toBe(expected);
  await expectTheBreak(log);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("a 400 is logged with its body, though that comes late and is never read", async () => {
  const api = messagesApi();
  const { end, log } = await runAgent("never reads its 400", {}, (request, response, bytes) => {
    const end = response.end.bind(response);
    response.end = (body) => {
      response.flushHeaders();
      setTimeout(end, 30, body);
    };
    api(request, response, bytes);
  });
  expect(end).toBe("SIGTERM");
  await expectTheBreak(log);
});

/** Answers a streamed call with this many events, and leaves its connection open. */
function openStream(events: number) {
  const api = messagesApi();
  return (request, response, bytes) => {
    if (!JSON.parse(String(bytes)).stream) return api(request, response, bytes);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(eventsOf(CALLS[2].reply).slice(0, events).map(formatSseEvent).join(""));
  };
}

test.each([
  ["is killed at message_stop", Infinity, "SIGTERM", { status: 200, partial: false }],
  ["exits in mid-stream", 2, 7, { status: 200, partial: true }],
  ["exits before the reply", 0, 7, null],
])("a call that is still open is logged as far as it came: %s", async (ending, events, expected, response) => {
  const { end, log } = await runAgent(ending, {}, openStream(events));
  expect(end).toBe(expected);
  expect((await read(log)).requests).toMatchObject([{}, {}, { response }]);
});

test.each([
  ["ends after a good call", 0],
  ["exits after a good call", 7],
  ["dies of its 400", 1],
  ["SIGTERM", "SIGTERM"],
])("a healthy dashboard gets the last calls: %s", async (ending, expected) => {
  const dashboard = await dashboardThat(() => 201);
  const { end, log } = await runAgent(ending, { url: dashboard.url, token: "team-token" });
  expect(end).toBe(expected);
  expect(log.match(/\n/g)).toHaveLength(3);
  expect(new Set(dashboard.log().split("\n"))).toEqual(new Set(log.split("\n")));
  expect(dashboard.received.at(-1).headers.authorization).toBe("Bearer team-token");
});

test("a dashboard that cannot take the last calls is told that it lacks them", async () => {
  const dashboard = await dashboardThat((body) => (body.includes('"request"') ? 503 : 201));
  const { end, stderr } = await runAgent("ends after a good call", { url: dashboard.url });
  expect(end).toBe(0);
  expect((await read(dashboard.log())).gaps).toMatchObject(Array(3).fill({ reason: "calls_dropped" }));
  expect(stderr).toContain(`The process ended before the last calls reached ${dashboard.url}. So far, 3 calls were dropped`);
});

test("a dashboard that never answers does not keep the agent alive", { timeout: 30_000 }, async () => {
  const dashboard = await dashboardThat(() => null);
  const { end, log, stderr } = await runAgent("ends by itself", { url: dashboard.url });
  expect(end).toBe(0);
  expect(dashboard.received).toHaveLength(1);
  expect(stderr).toContain("The process ended before the last calls reached");
  await expectTheBreak(log);
});
