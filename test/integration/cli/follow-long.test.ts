import { appendFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { chatLines, chatRecords } from "@/test/support/chat-log";
import { stubDashboard } from "@/test/support/early-server";
import { jsonLines } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { spawnCommand, startServer, type TestServer } from "@/test/support/server";

/** Files that are too long for one upload. */

const SOON = { timeout: 40_000, interval: 200 };
const SMALL_LIMITS = { PREFIXSCOPE_MAX_IMPORT_MB: "0.2", PREFIXSCOPE_MAX_CONTENT_MB: "0.5" };

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ env: SMALL_LIMITS });
});
afterAll(() => server.stop());

function follow(url: string, file: string, env = {}) {
  const { child, printed, ended } = spawnCommand(["upload", "--follow", "--url", url, file], env);
  onTestFinished(() => child.kill("SIGKILL"));
  const stop = () => child.kill("SIGINT") && ended;
  return { printed, stop };
}

test("a file past the import limits is followed, at each start, with each call stored once", async () => {
  const session = "long";
  const repeat = jsonLines([{ session, request: chatRecords({ name: "repeated" })[0].request }]);
  const log = repeat + [...chatLines(150, { name: session, session })].join("") + repeat;
  expect((await server.upload(log)).status).toBe(413);
  const file = scratch({ "a.jsonl": log })("a.jsonl");
  const stored = async () => (await server.request("/api/sessions?q=long")).body.sessions.map(({ requests }) => requests);

  for (const requests of [302, 303]) {
    const { stop } = follow(server.url, file, SMALL_LIMITS);
    await expect.poll(stored, SOON).toEqual([requests]);
    expect(await stop()).toMatchObject({ code: 0, stderr: "" });
    appendFileSync(file, repeat);
  }
});

test("a larger piece of the same damaged file does not lift a doubt", async () => {
  const chat = jsonLines(chatRecords({ name: "doubted" }));
  const { stop } = follow(server.url, scratch({ "a.jsonl": `${chat}{"request":{"body":{"mess\n{}\n` })("a.jsonl"));
  const status = async () => (await server.request("/api/sessions?q=doubted")).body.sessions[0]?.status;
  await expect.poll(status, SOON).toBe("unknown");
  await stop();
  await server.upload(chat + jsonLines(chatRecords({ name: "other" })), "a.jsonl");
  await expect.poll(status, SOON).not.toBe(null);
  expect(await status()).toBe("unknown");
});

test("while the server is away a long file waits on the disk, and is then sent whole", async () => {
  const dashboard = await stubDashboard(() => ({ status: 500 }));
  const line = (n: number) =>
    jsonLines([{ model: "claude-fable-5-1", messages: [{ role: "user", content: `${n}`.padEnd(200) }] }]);
  const file = scratch({ "a.jsonl": Array.from({ length: 20_000 }, (_, n) => line(n)).join("") })("a.jsonl");
  const away = follow(dashboard.url, file);
  await expect.poll(() => away.printed.stderr, SOON).toContain("Trying again");
  expect((await away.stop()).stderr).toMatch(/Not sent: 1\d,\d{3} requests of .*\n.*Not sent: the unread part of/);

  dashboard.refusal = () => false;
  const { stop } = follow(dashboard.url, file);
  await expect.poll(() => dashboard.bodies.length, SOON).toBeGreaterThan(0);
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
  const sent = dashboard.bodies.join("").trimEnd().split("\n");
  expect([sent.length, new Set(sent).size]).toEqual([20_000, 20_000]);
});
