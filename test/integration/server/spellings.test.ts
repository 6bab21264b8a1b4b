import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentLog } from "@/test/support/agent-log";
import { scratch } from "@/test/support/scratch";
import { runCommand, spawnCommand, startServer, type TestServer } from "@/test/support/server";

const SOON = { timeout: 20_000 };
let server: TestServer;
let env: Record<string, string>;
beforeAll(async () => {
  server = await startServer();
  env = { PREFIXSCOPE_URL: server.url };
});
afterAll(() => server.stop());

/** A log as Python writes it. An export and `--follow` both write the same temperature as `1`. */
const pythonLog = (name: string) => agentLog({ name, turns: 2 }).replaceAll('"max_tokens":', '"temperature": 1.0, "max_tokens":');

test("the export of a log with numbers such as 1.0 adds nothing to the server that it came from", async () => {
  const first = await runCommand(["upload", "-"], env, pythonLog("python-exported"));
  const exported = await server.request(`/api${new URL(first.stdout.trim()).pathname}/export`);
  expect(exported.text).toContain('"temperature":1');
  expect((await runCommand(["upload", "-"], env, exported.text)).stderr).toBe("0 new requests, 2 already known.\n");
});

test("a log with numbers such as 1.0 adds nothing after --follow has sent it", async () => {
  const file = scratch({ "log.jsonl": pythonLog("python-followed") })("log.jsonl");
  const { child, printed, ended } = spawnCommand(["upload", "--follow", file], env);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("/sessions/");
  child.kill("SIGINT");
  await ended;
  expect((await runCommand(["upload", file], env)).stderr).toBe("0 new requests, 2 already known.\n");
});
