import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { ADAPTIVE, Agent, bound, changeDate, tool } from "@/test/support/conversation";
import { FORMAT_FILES, VERDICTS } from "@/test/support/formats";
import { read } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";

const check = (log: string | Buffer, ...args: string[]) => runCommand(["check", ...args, "-"], {}, log);

const LOGS = {
  healthy: agentLog({ name: "healthy", turns: 3 }),
  broken: agentLog({ name: "broken", turns: 3, body: datedPrompt([3]) }),
  "at risk": agentLog({ name: "risk", turns: 3, model: "claude-opus-5", api: "silent", body: datedPrompt([3]) }),
  untested: agentLog({ name: "untested", turns: 1 }),
  unknown: agentLog({ name: "unknown", turns: 3 }).replace(/.*\n/, ""),
  refused: String(new Agent({ temperature: 0 }).fail("`temperature` is deprecated for this model.").log),
  unreadable: "Hello.",
};

test.each([
  ["healthy", "", 0],
  ["broken", "", 1],
  ["broken", "--allow system_changed", 0],
  ["broken", "--allow tools_changed", 1],
  ["broken", "--require healthy --allow tools_changed,system_changed:date", 0],
  ["broken", "--allow system_changed:clock", 1],
  ["broken", "--allow system_changed:day", 2],
  ["at risk", "", 0],
  ["at risk", "--fail-on risk", 1],
  ["at risk", "--target claude-opus-5-5", 1],
  ["refused", "", 1],
  ["healthy", "--require healthy", 0],
  ["untested", "", 0],
  ["untested", "--require healthy", 1],
  ["unknown", "", 0],
  ["unknown", "--require healthy", 1],
  ["at risk", "--require healthy", 1],
  ["broken", "--require healthy --allow system_changed", 0],
  ["refused", "--require healthy --allow sampling_parameters", 1],
  ["healthy", "--require broken", 2],
  ["unreadable", "", 2],
  ["healthy", "--allow nonsense", 2],
  ["healthy", "--target claude-opsu", 2],
  ["healthy", "--no-such-flag", 2],
  ["healthy", "missing.jsonl", 2],
])("a %s log with `%s` exits with %i", async (log, args, code) => {
  expect((await check(LOGS[log], ...args.split(" ").filter(Boolean))).code).toBe(code);
});

test("a skipped record is a doubt, which passes only without --require healthy", async () => {
  const torn = `${LOGS.healthy}\n{"request": {"bo\n`;
  expect((await check(LOGS.healthy)).stdout).not.toContain("no all-clear");
  expect(await check(torn)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^UNKNOWN.*DOUBT record_skipped.*Import the file again.*That is no all-clear/s),
  });
  expect((await check(torn, "--require", "healthy")).code).toBe(1);
  expect((await check(`${LOGS.broken}{"request": {"bo\n`, "--require", "healthy", "--allow", "system_changed")).code).toBe(1);
});

test("an error's text is explained, and is no pass", async () => {
  const message = bound("messages.3.content.0");
  const trace = `BadRequestError: 400 ${JSON.stringify({ error: { message } })}\n    at send (/app/agent.js:4:2)`;
  expect(await check(trace)).toMatchObject({ code: 2, stdout: expect.stringContaining("messages.3.content.0") });
  expect(JSON.parse((await check(trace, "--json")).stdout).error).toMatchObject({ kind: "prefix_mismatch", message });
});

test("the text names the edit, shows it and gives the fix", async () => {
  const agent = new Agent()
    .turn()
    .edit((body) => body.tools.push(tool("plot")))
    .turn();
  const { stdout } = await check(String(agent.log));
  expect(stdout).toContain('The tool "plot" was added at turn 2');
  expect(stdout).toContain("  where   -:2, tools.2\n");
  expect(stdout).toContain('"description": "Runs plot."');
  expect(stdout).toContain("tool_addition");
});

test("a healthy tool loop prints a few lines", async () => {
  const { stdout } = await check(String(new Agent().turns(30).log));
  expect(stdout).not.toMatch(/LINT|NOTE/);
  expect(stdout.split("\n").filter(Boolean).length).toBeLessThan(9);
});

test("standing text is printed once, and only where it applies", async () => {
  const edited = () =>
    new Agent({ thinking: ADAPTIVE })
      .turn()
      .edit(changeDate)
      .edit((body) => body.tools.pop());
  const counts = async (agent: Agent) => {
    const { stdout } = await check(String(agent.log));
    return [/stuck on a 400/g, /last successful request/g, /Worth testing/g].map((text) => stdout.match(text)?.length ?? 0);
  };
  expect(await counts(edited().fail(bound("messages.1.content.0")))).toEqual([1, 1, 0]);
  expect(await counts(edited().turn())).toEqual([0, 1, 0]);
});

test("control codes from a log do not reach the terminal", async () => {
  const codes = "\x1b]0;title\x07\x9b2J\u202e";
  const log = agentLog({ name: codes, turns: 2, model: codes, body: (turn) => ({ system: `Rules ${turn > 1 ? codes : ""}` }) });
  for (const args of [[], ["--json"]]) {
    const { code, stdout, stderr } = await check(log, ...args);
    expect(code).toBe(1);
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test("a folder is one import, and --blocks lists the verdicts", async () => {
  const { stdout } = await runCommand(["check", "--json", "--blocks", scratch(FORMAT_FILES["claude-code"].folder)()]);
  const { version, requests } = JSON.parse(stdout);
  expect(version).toBe(1);
  expect(requests.map(({ blocks }) => blocks.map(({ verdict }) => verdict).join(" "))).toEqual(VERDICTS);
});

test("a file of many read buffers gives the report that it gives in one piece, gzipped and piped too", async () => {
  const log = agentLog({ name: "long", turns: 100, result: (of) => `é${of} `.repeat(400), body: datedPrompt([60]) });
  expect(log.length).toBeGreaterThan(8 * 2 ** 20);
  const path = scratch({ plain: log, zipped: gzipSync(log, { level: 0 }) });
  for (const file of [path("plain"), path("zipped"), "-"]) {
    const { report } = await read({ [file]: log }, { plain: true, chunkBytes: 2 ** 30 });
    expect((await runCommand(["check", "--json", "--blocks", file], {}, log)).stdout).toBe(`${JSON.stringify(report)}\n`);
  }
});

test("repair prints a request that passes, and keeps the blocks that hold", async () => {
  const agent = new Agent().turns(3);
  agent.messages[4].content[0].content = "[cleared]";
  agent.fail(bound("messages.5.content.0"));
  const { code, stdout, stderr } = await runCommand(["repair", "-"], {}, String(agent.log));
  expect(code).toBe(0);
  expect(stderr).toContain("removed 1 thinking block (messages.5.content.0) and kept 2");
  agent.send(undefined, JSON.parse(stdout));
  expect((await read(String(agent.log))).verdicts.at(-1)).toBe("valid valid");
});

test("an operator's model file changes the verdict", async () => {
  const log = String(new Agent({ model: "house-model" }).turn().edit(changeDate).turn().log);
  const path = scratch({ "models.json": JSON.stringify({ models: { "house-model": { like: "claude-opus-5" } } }) });
  expect((await runCommand(["check", "-"], {}, log)).code).toBe(1);
  expect((await runCommand(["check", "-"], { PREFIXSCOPE_MODELS: path("models.json") }, log)).code).toBe(0);
});
