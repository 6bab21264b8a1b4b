import { appendFileSync, copyFileSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { agentLines, agentLog } from "@/test/support/agent-log";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { FORMAT_FILES } from "@/test/support/formats";
import { loopback } from "@/test/support/loopback-api";
import { jsonLines } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { runCommand, spawnCommand } from "@/test/support/server";
import { startTeam, type Team } from "@/test/support/team";
import { callsOf } from "@/test/support/traces";
import { SESSION, transcriptRows } from "@/test/support/transcripts";

const SOON = { timeout: 20_000 };
let team: Team;
let env: Record<string, string>;
beforeAll(async () => {
  team = await startTeam();
  const { authorization } = await team.token(team.admin, "upload");
  env = { PREFIXSCOPE_URL: team.server.url, PREFIXSCOPE_TOKEN: authorization.replace("Bearer ", "") };
});
afterAll(() => team.server.stop());

const viewAt = async (link: string) => (await team.send("GET", `/api${new URL(link.trim()).pathname}`, team.admin)).body;

test("a folder goes up as one import, and its link is printed", async () => {
  const { code, stdout, stderr } = await runCommand(["upload", scratch(FORMAT_FILES["claude-code"].folder)()], env);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "3 new requests, 0 already known.\n" });
  expect(await viewAt(stdout)).toMatchObject({ status: "broken", cost: { outputTokens: 3000 } });
});

test("a link that leads nowhere leaves a doubt, and the rest of its folder goes up", async () => {
  const path = scratch({ "whole.jsonl": agentLog({ name: "beside-a-dead-link", turns: 3 }) });
  symlinkSync("unmounted/today.jsonl", path("today.jsonl"));
  const { code, stdout } = await runCommand(["upload", path()], env);
  expect(code).toBe(0);
  expect(await viewAt(stdout)).toMatchObject({ status: "unknown", doubts: [{ reason: "file_unreadable" }] });
});

test("--tag can be repeated", async () => {
  const { stdout } = await runCommand(
    ["upload", "--tag", "ci", "--tag", "a&b=c", "-"],
    env,
    agentLog({ name: "tagged", turns: 2 }),
  );
  expect((await viewAt(stdout)).tags).toEqual(["ci", "a&b=c"]);
});

test("each failure gets its own words", async () => {
  const large = agentLog({ name: "large", turns: 300 });
  const gone = await loopback(() => {});
  gone.close();
  const failure = async (args: string[], settings: object, input = large) => {
    const { code, stderr } = await runCommand(["upload", ...args], { ...env, ...settings }, input);
    expect(code).toBe(2);
    return stderr;
  };
  expect(await failure(["-"], { PREFIXSCOPE_TOKEN: "wrong" })).toContain("Set PREFIXSCOPE_TOKEN");
  expect(await failure(["-"], { PREFIXSCOPE_URL: gone.url })).toContain("No answer from");
  expect(await failure(["-"], {}, "Hello.")).toContain("No records were found");
  expect(await failure(["-"], {}, `{"a":${"[".repeat(300)}${large}`)).toContain("PREFIXSCOPE_MAX_DEPTH");
  expect(await failure(["--tag", "x".repeat(51), "-"], { PREFIXSCOPE_URL: gone.url })).toContain("at most 50 characters");
  expect(await failure(["missing.jsonl"], {})).toContain("Cannot read missing.jsonl");
  expect(await failure(["--url", "http://me:hunter2@localhost", "-"], {})).not.toContain("hunter2");
});

test("--follow sends whole records as they come, late replies too, and goes on after a rotation", async () => {
  const lines = [...agentLines({ name: "followed", turns: 5 })];
  const file = scratch({ log: lines[0] + lines[1].slice(0, 100) })("log");
  const { child, printed, ended } = spawnCommand(["upload", "--follow", "--tag", "live", file], env);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("/sessions/");
  const answered = async () => (await viewAt(printed.stdout)).requests.map(({ outputTokens }) => outputTokens !== undefined);
  expect(await answered()).toEqual([true]);
  expect((await viewAt(printed.stdout)).tags).toEqual(["live"]);

  const { response, ...request } = JSON.parse(lines[2]);
  appendFileSync(file, lines[1].slice(100) + jsonLines([request]));
  await expect.poll(answered, SOON).toEqual([true, true, false]);
  appendFileSync(file, jsonLines([response.body]));
  await expect.poll(answered, SOON).toEqual([true, true, true]);

  writeFileSync(file, lines[3] + lines[4]);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringMatching(/^.*log was emptied or overwritten.*\n$/) });
  expect(await answered()).toEqual(Array(5).fill(true));
});

test.each(["requests.jsonl", "results.jsonl"])("--follow adds batch results that come later, in %s", async (name) => {
  const calls = [...agentLines({ name: `batch in ${name}`, turns: 3 })].map((line) => JSON.parse(line));
  const requests = calls.map(({ request }, n) => ({ custom_id: `c${n}`, params: request.body }));
  const path = scratch({ "requests.jsonl": jsonLines(requests) });
  const { child, printed, ended } = spawnCommand(["upload", "--follow", path()], env);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("/sessions/");

  const results = calls.map(({ response }, n) => ({ custom_id: `c${n}`, result: { type: "succeeded", message: response.body } }));
  appendFileSync(path(name), jsonLines(results.toReversed()));
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  const view = await viewAt(printed.stdout.trim().split("\n").at(-1));
  expect(view.requests.map(({ outputTokens }) => outputTokens !== undefined)).toEqual([true, true, true]);
});

test("--follow stores each request once over a rename and a copy", async () => {
  const lines = [...agentLines({ name: "rotated", turns: 12 })];
  const path = scratch({ "a.jsonl": lines.slice(0, 3).join("") });
  const { child, printed, ended } = spawnCommand(["upload", "--follow", path("a.jsonl")], env);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("/sessions/");

  appendFileSync(path("a.jsonl"), lines.slice(3, 6).join(""));
  renameSync(path("a.jsonl"), path("a.jsonl.2"));
  writeFileSync(path("a.jsonl"), lines.slice(6, 9).join(""));
  copyFileSync(path("a.jsonl"), path("a.jsonl.1"));
  writeFileSync(path("a.jsonl"), lines.slice(9).join(""));
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect((await viewAt(printed.stdout.trim().split("\n").at(-1))).requests).toHaveLength(12);
});

test("--follow on a project's folder sends a transcript as it grows, and a subagent's that begins later", async () => {
  const main = new Agent({ system: [text("You lead.")] }).turns(3);
  const calls = callsOf(
    new Agent({ system: [text("You search.\nToday is 2026-10-05.")] }, main.log).turn().edit(changeDate).turn(),
  );
  const rows = transcriptRows(calls.slice(0, 3));
  const firstTurn = rows.findLastIndex(({ requestRef }) => requestRef === "request-0") + 1;
  const path = scratch({ [`${SESSION}.jsonl`]: jsonLines(rows.slice(0, firstTurn)), "memory/MEMORY.md": "# Notes" });
  const { child, printed, ended } = spawnCommand(["upload", "--follow", path()], env);
  onTestFinished(() => child.kill("SIGKILL"));
  await expect.poll(() => printed.stdout, SOON).toContain("/sessions/");

  appendFileSync(path(`${SESSION}.jsonl`), jsonLines(rows.slice(firstTurn)));
  mkdirSync(path(`${SESSION}/subagents`), { recursive: true });
  writeFileSync(path(`${SESSION}/subagents/agent-a1.jsonl`), jsonLines(transcriptRows(calls.slice(3), "a1")));
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect(await viewAt(printed.stdout)).toMatchObject({
    conversations: [{ status: "healthy" }, { status: "broken" }],
    cost: { outputTokens: 5000 },
  });
});
