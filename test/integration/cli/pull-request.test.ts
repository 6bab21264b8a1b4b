import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { createRepository, listWorkflowCommands, namePlace, readSarif, runIn } from "@/test/support/pull-request";
import { startUpstream } from "@/test/support/recorded-command";
import { scratch } from "@/test/support/scratch";
import { SECRET_CANARY, SECRETS } from "@/test/support/secret-log";
import { nodeProgram } from "@/test/support/test-command";

const BROKEN = agentLog({ name: "dated", turns: 4, body: datedPrompt([3]) });
const HEALTHY = agentLog({ name: "healthy", turns: 4 });
const PROMPT =
  'export function buildPrompt() {\n  return "Fix the bug. Today is " + new Date().toISOString().slice(0, 10) + ".";\n}\n';
const AGENT = `import { buildPrompt } from "./prompt.mjs";\n${nodeProgram("await converse({ system: buildPrompt });").at(-1)}\n`;
const SARIF = ["--sarif", "out.sarif"];

const onGithub = (path) => ({ GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: path(), GITHUB_STEP_SUMMARY: path("summary.md") });
const listResults = (run) => run.results.map(({ ruleId, level, locations }) => `${level} ${ruleId} ${namePlace(locations[0])}`);

describe("a finding stands on its line", () => {
  test("under check, from a subfolder", async () => {
    const path = createRepository({ "apps/bot/prompt.mjs": PROMPT }, { "apps/log.jsonl": BROKEN });
    const { code, stdout } = await runIn(path("apps"), ["check", "log.jsonl", "--source", "bot", ...SARIF], onGithub(path));
    expect(code).toBe(1);
    expect(listResults(readSarif(path("apps/out.sarif")))).toEqual(["error system_changed apps/bot/prompt.mjs:2"]);
    expect(listWorkflowCommands(stdout)).toEqual([expect.stringMatching(/^::error file=apps\/bot\/prompt\.mjs,line=2,/)]);
    expect(readFileSync(path("summary.md"), "utf8")).toMatch(/^## Prefixscope check: failed$.*^1\. `apps\/bot\/prompt\.mjs:2`/ms);
  });

  test("under test, with the same fingerprints in the next run, and pure JSON", async () => {
    const path = createRepository({ "prompt.mjs": PROMPT, "agent.mjs": AGENT });
    const run = (seed: string) =>
      runIn(path(), ["test", "--json", "--seed", seed, ...SARIF, "--", "node", "agent.mjs"], onGithub(path));
    const { code, stdout, stderr } = await run("1");
    const first = readSarif(path("out.sarif"));
    expect([code, JSON.parse(stdout).test.passed]).toEqual([1, false]);
    expect(listResults(first)).toEqual(["error system_changed prompt.mjs:2"]);
    expect(first.invocations[0].executionSuccessful).toBe(true);
    expect(listWorkflowCommands(stderr)).toEqual([expect.stringMatching(/^::error file=prompt\.mjs,line=2,/)]);
    await run("2");
    expect(readSarif(path("out.sarif")).results[0].partialFingerprints).toEqual(first.results[0].partialFingerprints);
    expect(readFileSync(path("summary.md"), "utf8").match(/^## Prefixscope test: failed$/gm)).toHaveLength(2);
  });

  test("under record", async () => {
    const { url } = await startUpstream();
    const prompt = 'let day = 10;\nexport const buildPrompt = () => "Fix the bug. Today is 2026-10-" + day++;\n';
    const path = createRepository({ "prompt.mjs": prompt, "agent.mjs": AGENT });
    const { code } = await runIn(path(), ["record", "--upstream", url, "--source", ".", ...SARIF, "--", "node", "agent.mjs"]);
    expect([code, ...listResults(readSarif(path("out.sarif")))]).toEqual([1, "error system_changed prompt.mjs:2"]);
  });

  test("without a source it stands on its call, but only in a log that is committed", async () => {
    const path = createRepository({ "log.jsonl": BROKEN, "README.md": "Hello" }, { "acme.jsonl": BROKEN });
    await runIn(path(), ["check", "log.jsonl", ...SARIF]);
    expect(listResults(readSarif(path("out.sarif")))).toEqual(["error system_changed log.jsonl:3"]);
    await runIn(path(), ["check", "acme.jsonl", ...SARIF]);
    expect(listResults(readSarif(path("out.sarif")))).toEqual(["error system_changed README.md:1"]);
    expect(readFileSync(path("out.sarif"), "utf8")).not.toContain("acme");
  });
});

describe("no false all-clear", () => {
  const UNTESTED = agentLog({ name: "short", turns: 1 });
  const CUT = `${HEALTHY}${BROKEN.slice(0, 200)}`;
  const REQUIRE = ["--require", "healthy"];

  test.each([
    ["healthy", HEALTHY, [], 0, "passed", []],
    ["untested", UNTESTED, [], 0, "no all-clear", ["warning untested"]],
    ["untested, where health is required", UNTESTED, REQUIRE, 1, "failed", ["error untested", "error run_failed"]],
    ["cut off", CUT, [], 0, "no all-clear", ["warning doubt"]],
    ["no log", "hello\n", [], 2, "failed", ["error run_failed"]],
  ])("a file that is %s", async (_name, log, flags, status, title, alerts) => {
    const path = scratch({ "log.jsonl": log });
    const { code, stdout } = await runIn(path(), ["check", "log.jsonl", ...flags, ...SARIF], onGithub(path));
    const { results, invocations } = readSarif(path("out.sarif"));
    const found = results.map(({ level, ruleId }) => `${level} ${ruleId}`);
    expect([code, invocations[0].executionSuccessful]).toEqual([status, status === 0]);
    expect(found.filter((alert) => status !== 2 || alert.startsWith("error"))).toEqual(alerts);
    expect(listWorkflowCommands(stdout)).toHaveLength(results.length);
    expect(readFileSync(path("summary.md"), "utf8")).toContain(`## Prefixscope check: ${title}\n`);
  });

  test.each([
    ["crashes after a healthy conversation", "await converse(); process.exit(3);", [], "the command exited with 3"],
    ["makes no call", "", [], "there was no request to check"],
    ["misses a situation", "await converse();", ["--cover", "compaction"], "no finding fails the log"],
  ])("an agent that %s", async (_name, program, flags, reason) => {
    const path = createRepository({ "agent.mjs": nodeProgram(program).at(-1) });
    const { code } = await runIn(path(), ["test", ...flags, ...SARIF, "--", "node", "agent.mjs"]);
    const run = readSarif(path("out.sarif"));
    expect([code, run.invocations[0].executionSuccessful, ...listResults(run)]).toEqual([
      1,
      false,
      "error run_failed agent.mjs:1",
    ]);
    expect(run.results[0].message.text).toContain(reason);
  });

  test("a pass names what it did not exercise", async () => {
    const path = scratch();
    const { code } = await runIn(path(), ["test", ...SARIF, "--", ...nodeProgram("await converse();")], onGithub(path));
    expect([code, readSarif(path("out.sarif")).results]).toEqual([0, []]);
    expect(readFileSync(path("summary.md"), "utf8")).toMatch(/test: passed.*^- Not exercised: .*`compaction`/ms);
  });

  test("a pass says that an allowed finding's 400 ended a conversation", async () => {
    const path = scratch();
    const agent = [process.execPath, resolvePackageFile("test/support/sdk-agent.js"), "edit", "swallow"];
    const { code } = await runIn(path(), ["test", "--allow", "system_changed:counter", "--", ...agent], onGithub(path));
    expect(code).toBe(0);
    expect(readFileSync(path("summary.md"), "utf8")).toMatch(/^- A conversation ended on a 400 for an allowed finding/m);
  });

  test("a run that ends in an error does not leave the last run's file", async () => {
    const path = scratch({ "logs/log.jsonl": HEALTHY });
    const check = (log: string) => runIn(path(), ["check", log, "--require", "healthy", "--sarif", "logs/out.json"]);
    expect([(await check("logs")).code, (await check("logs")).code]).toEqual([0, 0]);
    expect([(await check("absent.jsonl")).code, existsSync(path("logs/out.json"))]).toEqual([2, false]);
  });
});

test.each([
  [["check", "--sarif", "a.jsonl", "logs/b.sarif"], "holds something other than SARIF"],
  [["check", "--sarif", "./logs/b.sarif", "logs/b.sarif"], "it is a log"],
  [["check", "--sarif", "logs/b.sarif", "logs"], "holds something other than SARIF"],
  [["check", "--sarif", "link.sarif", "logs"], "holds something other than SARIF"],
  [["check", "--sarif", "x.html", "--html", "x.html", "a.jsonl"], "another output"],
  [["check", "--sarif", "logs", "a.jsonl"], "it is a folder"],
  [["test", "--sarif", "new.jsonl", "--out", "new.jsonl", "--", "touch", "ran"], "it is a log"],
  [["test", "--sarif", "absent/x.sarif", "--", "touch", "ran"], "its folder does not exist"],
  [["record", "--upstream", "http://127.0.0.1:1", "--sarif", "prefixscope-log.jsonl", "--", "touch", "ran"], "it is a log"],
])("%j is refused before anything is run or lost", async (args, reason) => {
  const path = scratch({ "a.jsonl": BROKEN, "logs/b.sarif": HEALTHY });
  symlinkSync(path("a.jsonl"), path("link.sarif"));
  expect(await runIn(path(), args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(reason) });
  const logs = ["a.jsonl", "logs/b.sarif"].map((name) => readFileSync(path(name), "utf8"));
  expect([...logs, existsSync(path("ran"))]).toEqual([BROKEN, HEALTHY, false]);
});

describe("on GitHub Actions", () => {
  test("a summary that is unwritable or full changes nothing else", async () => {
    const path = scratch({ "log.jsonl": HEALTHY, "summary.md": "x".repeat(1024 * 1024 - 10) });
    const elsewhere = await runIn(path(), ["check", "log.jsonl"], { GITHUB_STEP_SUMMARY: path("unused.md") });
    expect(existsSync(path("unused.md"))).toBe(false);
    for (const summary of ["absent/summary.md", "summary.md"]) {
      const result = await runIn(path(), ["check", "log.jsonl"], { ...onGithub(path), GITHUB_STEP_SUMMARY: path(summary) });
      expect(result).toEqual({ ...elsewhere, stderr: expect.stringContaining("The job summary was not written") });
    }
  });

  test("the log and the source start no workflow command, in the report or in the JSON", async () => {
    const body = (turn: number) => ({ system: `Fix the bug.${turn < 3 ? "" : "\n::add-mask::a ##[add-mask]b"}` });
    const files = { "::add-mask::.jsonl": `${agentLog({ name: "odd", turns: 4, body })}{` };
    const path = scratch({ ...files, "src/::add-mask::.js": 'prompt += "::add-mask::a ##[add-mask]b";\n' });
    const check = (flag: string) => runIn(path(), ["check", flag, "--source", "src", ...Object.keys(files)], onGithub(path));
    const text = await check("--blocks");
    const json = await check("--json");
    for (const { stdout, stderr } of [text, json]) {
      expect(listWorkflowCommands(stdout + stderr).map((line) => line.split(" ")[0])).toEqual(["::error", "::warning"]);
      expect(stdout + stderr).not.toContain("##[");
    }
    expect(JSON.stringify(JSON.parse(json.stdout).findings)).toContain("##[add-mask]b");
  });

  test("--show-secrets shows a secret in the report alone", async () => {
    const body = (turn: number) => ({ system: `Fix the bug.${turn < 3 ? "" : ` Publish it all with ${SECRETS.npm}`}` });
    const path = scratch({ "log.jsonl": agentLog({ name: "secret", turns: 4, body }), "src/.keep": "" });
    writeFileSync(path("src/a.js"), `prompt += " Publish it all with ${SECRETS.npm}";\n`);
    const args = ["check", "--json", "--show-secrets", "--source", "src", "log.jsonl", ...SARIF];
    const { stdout, stderr } = await runIn(path(), args, onGithub(path));
    expect(stdout).toContain(SECRET_CANARY);
    expect(listResults(readSarif(path("out.sarif")))).toEqual(["error system_changed src/a.js:1"]);
    expect(stderr + readFileSync(path("out.sarif")) + readFileSync(path("summary.md"))).not.toContain(SECRET_CANARY);
  });
});
