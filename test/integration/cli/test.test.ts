import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { scratch } from "@/test/support/scratch";
import { runCommand, spawnCommand, startServer } from "@/test/support/server";

const AGENT = [process.execPath, resolvePackageFile("test/support/sdk-agent.js")];
const SOON = { timeout: 20_000 };

const runTest = (options: string[], ...habits: string[]) => runCommand(["test", ...options, "--", ...AGENT, ...habits]);
const inline = (program: string, env = {}) => runCommand(["test", "--", process.execPath, "-e", program], env);

test.each([[[]], [["stream", "count"]]])("an agent that only appends passes, with %j", async (habits) => {
  const { code, stdout } = await runTest(["--call", "search"], ...habits);
  expect(stdout).toMatch(/^HEALTHY {2}(12|24) requests in 1 conversation$/m);
  expect(new Set(stdout.match(/^ran .*/gm))).toEqual(new Set(["ran search with a string"]));
  expect(stdout).toMatch(/^Not exercised:\n {2}- The first compaction or trim of the history \(compaction\)\. Add --fill/m);
  expect(stdout).not.toMatch(/Billed|\$\d/);
  expect(code).toBe(0);
});

test("no tool is called unless it is named, and the run says how to name one", async () => {
  const { code, stdout } = await runTest([]);
  expect(stdout).not.toContain("ran ");
  expect(stdout).toContain(
    "- Tool calls (tool_calls). Name a tool that is safe to run with --call. The agent offered search, erase.",
  );
  expect(code).toBe(0);
});

test("a date needs a second message from the user to count as tested", async () => {
  const options = ["--call", "search", "--cover", "new_day"];
  const frozen = await runTest(options, "frozen", "once");
  expect(frozen.stdout).toContain("- A new day (new_day). A prompt seems to hold a date");
  expect([frozen.code, (await runTest(options, "frozen")).code]).toEqual([1, 0]);
  expect((await runTest([], "frozen", "strip")).stdout).not.toContain("A new day");
});

test("--cover fails a run that missed a situation, and a failing run lists them too", async () => {
  const missed = await runTest(["--cover", "tool_calls", "--cover", "long_tool_loop", "--call", "search"]);
  expect(missed.stdout).toContain("Failed: --cover asks for long_tool_loop, which the run did not go through.");
  expect(missed.code).toBe(1);
  expect((await runTest(["--cover", "long_tool_loop", "--call", "search", "--steps", "10"])).code).toBe(0);
  expect((await runTest([], "edit")).stdout).toMatch(/Not exercised:.*\(compaction\).*Failed: 1 finding/s);
});

test("--fill reaches a window of 40 messages in one question, and tries again below an agent's step limit", async () => {
  expect((await runTest(["--call", "search"], "window", "once")).code).toBe(0);
  expect((await runTest(["--call", "search", "--fill"], "window", "once")).stdout).toContain("BREAK history_truncated");
  const limited = await runTest(["--call", "search", "--fill", "100"], "limit");
  expect(limited.stdout).toMatch(/It was run again with at most \d rounds/);
  expect(limited.code).toBe(0);
  expect((await runTest(["--call", "search", "--fill", "100"], "fail")).code).toBe(1);
});

test("an edit gets the 400 of a new account, and the findings that check prints for the log", async () => {
  const out = scratch()("run.jsonl");
  const { code, stdout, stderr } = await runTest(["--out", out, "--framework", "tool-runner"], "edit");
  expect(stderr).toContain("bound to a different conversation");
  expect(stdout).toContain(
    "recipe  Anthropic SDK tool runner: this usually comes from a `system` that is rebuilt for each runner",
  );
  const checked = await runCommand(["check", "--framework", "tool-runner", out]);
  const linesWithoutHint = checked.stdout.split("\n").filter((line) => !line.includes("--source"));
  expect(stdout.split("\n")).toEqual(expect.arrayContaining(linesWithoutHint));
  expect(stdout).toContain("A simulator wrote synthetic replies");
  expect(stdout).not.toContain("This account");
  expect(code).toBe(1);
  expect((await runCommand(["check", out])).stdout).toContain("add --framework with one of ai-sdk, langchain, tool-runner");
});

test.each([
  ["a 400 that the agent hides", [], ["edit", "swallow"], "With --account old the conversation goes on"],
  ["an edit that an old account lets through", ["--account", "old"], ["edit"], "BREAK system_changed"],
  ["an edit on a model that runs no check", [], ["edit", "older"], "claude-fable-5-1 answered in place of claude-sonnet-4-5"],
  ["empty thinking that is not sent back", [], ["strip"], "Failed: the log is not healthy"],
  [
    "a single turn",
    [],
    ["once"],
    "never sent a thinking block back, so nothing was tested.\nHave the agent send a second message",
  ],
  ["a conversation from another run", [], ["resume"], "start it without saved conversations"],
  ["a misspelt tool", ["--call", "serach"], [], "--call names serach, but the agent offered search, erase."],
  ["a command that fails", [], ["fail"], "Failed: the command exited with 3."],
])("%s fails the run", async (_, options, habits, reason) => {
  const { code, stdout } = await runTest(options, ...habits);
  expect(stdout).toContain(reason);
  expect(stdout).not.toContain("Passed");
  expect(code).toBe(1);
});

test("--allow excuses a cause", async () => {
  expect((await runTest(["--account", "old", "--allow", "system_changed"], "edit")).code).toBe(0);
});

test("a pass says when an allowed finding's 400 may hide later edits", async () => {
  const { code, stdout } = await runTest(["--allow", "system_changed:counter"], "edit", "swallow");
  expect(stdout).toMatch(/^BREAK system_changed:counter \(allowed\)$.*the run's 2nd call.*its later edits could not show/ms);
  expect(code).toBe(0);
});

test("--source must name a folder, or the command is not run", async () => {
  const result = await runTest(["--source", "package.json", "--call", "search"]);
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining('"package.json" is not a folder') });
});

test("no traffic fails with a hint", async () => {
  const { code, stdout } = await inline("");
  expect(stdout).toContain("Failed: no request reached the simulator.\nMake sure that the command calls Claude");
  expect(code).toBe(1);
});

test("a command that crashes before its first call is told that, and nothing about mocks", async () => {
  const { stdout } = await inline("process.exit(3)");
  expect(stdout).toMatch(/no request reached the simulator\.\nFailed: the command/);
});

test("calls to another API fail the run, which says what was asked for", async () => {
  const { code, stdout } = await inline(
    'fetch(process.env.ANTHROPIC_BASE_URL + "/v1/chat/completions?key=secret", { method: "POST" })',
  );
  expect(stdout).toContain("Not served: POST /v1/chat/completions: The simulator serves only");
  expect(stdout).toContain("check real calls with `prefixscope record`");
  expect(stdout).toContain("Failed: the simulator could not serve any call");
  expect(code).toBe(1);
});

test("--json keeps standard output for the report, and the target answers", async () => {
  const { code, stdout, stderr } = await runTest(
    ["--json", "--blocks", "--call", "search", "--steps", "11", "--target", "opus-5-5"],
    "once",
  );
  const report = JSON.parse(stdout);
  expect(stderr).toContain("ran search");
  expect(stderr).toContain("This does not show what the client does with the name claude-opus-5-5.");
  expect(report.requests.at(-1)).toMatchObject({ model: "claude-opus-5-5", blocks: { 0: { verdict: "valid" } } });
  expect(report.test).toMatchObject({ passed: true, command: { exitCode: 0 } });
  expect(report.test.notExercised.map(({ id }) => id)).toEqual([
    "compaction",
    "late_tool",
    "instruction_change",
    "model_round_trip",
    "resume",
  ]);
  expect(code).toBe(0);
});

test("without a command it serves until it is interrupted, and calls that it turns away keep the run from passing", async () => {
  const { child, printed, ended } = spawnCommand(["test"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("ANTHROPIC_BASE_URL=");
  const url = /ANTHROPIC_BASE_URL=(\S+)/.exec(printed.stdout)[1];
  const post = async (body, headers = {}) => (await fetch(`${url}/v1/messages`, { method: "POST", body, headers })).status;
  expect([await post("{"), await post("[]"), await post("x".repeat(33 * 2 ** 20))]).toEqual([400, 400, 413]);
  expect(await post("{}", { origin: "http://site.example" })).toBe(403);
  await spawnCommand([], { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy" }, AGENT[1]).ended;
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 1, stdout: expect.stringMatching(/UNKNOWN {2}3 requests.*turned away 4 calls/s) });
});

test.each(["SIGTERM", "SIGHUP"])("a command that %s interrupts does not pass, however it ends", async (signal) => {
  const program = `process.on("${signal}", () => process.exit(0)); import(${JSON.stringify(AGENT[1])}).then(() => { console.log("idle"); setInterval(() => {}, 99); })`;
  const { child, printed, ended } = spawnCommand(["test", "--", process.execPath, "-e", program]);
  await expect.poll(() => printed.stdout, SOON).toContain("idle");
  child.kill(signal);
  expect(await ended).toMatchObject({ code: 1, stdout: expect.stringContaining(`the command was stopped by ${signal}`) });
});

test("a wrong call is refused before the command runs, and --out replaces only a run's log", async () => {
  const path = scratch({ "own.jsonl": "my log\n" });
  for (const options of [
    ["--target", "fabel"],
    ["--out", path("own.jsonl")],
    ["--out", path("absent/run.jsonl")],
    ["--steps", "0"],
    ["--cover", "midnight"],
    ["--intercept", "two words"],
  ])
    expect(await runTest(["--call", "search", ...options]), String(options)).toMatchObject({ code: 2, stdout: "" });
  expect(readFileSync(path("own.jsonl"), "utf8")).toBe("my log\n");
  expect(await runCommand(["test", "--", path("absent")])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot run"),
  });
  for (const _ of [1, 2]) await runTest(["--out", path("run.jsonl")]);
  expect(readFileSync(path("run.jsonl"), "utf8").trim().split("\n")).toHaveLength(3);
  expect(statSync(path("run.jsonl")).mode & 0o777).toBe(0o600);

  const run = readFileSync(path("run.jsonl"), "utf8");
  const real = `${JSON.stringify({ request: { body: { messages: [], metadata: { format: "synthetic" } } } })}\n`;
  for (const mixed of [real.repeat(50) + run, run + real + run]) {
    writeFileSync(path("mixed.jsonl"), mixed);
    expect(await runTest(["--out", path("mixed.jsonl")])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("something other"),
    });
    expect(readFileSync(path("mixed.jsonl"), "utf8")).toBe(mixed);
  }
});

test("each run is a session of its own on a dashboard, with its tags, sent at once or later", async () => {
  const server = await startServer();
  onTestFinished(async () => {
    await server.stop();
  });
  const path = scratch();
  const { stdout } = await runTest(["--url", server.url, "--tag", "sent"]);
  for (const [tag, ...habits] of [["before", "edit"], ["after"]])
    await runTest(["--out", path(`${tag}.jsonl`), "--tag", tag], ...habits);
  await runCommand(["upload", "--url", server.url, "--tag", "ci", path()]);
  const { sessions } = (await server.request("/api/sessions")).body;
  expect(sessions.map(({ tags, status }) => `${tags.toSorted()} ${status}`).sort()).toEqual([
    "after,ci healthy",
    "before,ci broken",
    "sent healthy",
  ]);
  expect(stdout).toContain(`${server.url}/sessions/`);
  for (const { id } of sessions) expect((await server.request(`/api/sessions/${id}`)).text).toContain("This run is synthetic");
});
