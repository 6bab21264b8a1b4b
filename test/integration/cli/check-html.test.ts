import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { createFileReader } from "@/components/report-file/file-reader";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { clockedLog } from "@/test/support/cache-logs";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { Agent, changeDate, text, tool } from "@/test/support/conversation";
import { scratch } from "@/test/support/scratch";
import { SECRET_CANARY, SECRETS } from "@/test/support/secret-log";
import { runCommand } from "@/test/support/server";

async function written(log: string, ...args: string[]) {
  const [input, path] = [`${CANARY}.jsonl`, "report.html"].map(scratch({ [`${CANARY}.jsonl`]: log }));
  const result = await runCommand(["check", "--html", path, ...args, input]);
  const html = readFileSync(path, "utf8");
  const file = JSON.parse(/id="report-data">(.*?)<\/script>/s.exec(html)[1]);
  return { ...result, path, html, file, sessions: file.sessions.map((_, index) => createFileReader(file, index)) };
}

const BROKEN = agentLog({ name: "broken", turns: 4, body: datedPrompt([3]) });

test("the file is at the edits level unless told otherwise, and changes neither the output nor the exit status", async () => {
  const { code, stdout, file, sessions } = await written(BROKEN, "--json");
  expect([code, JSON.parse(stdout).status, file.level]).toEqual([1, "broken", "edits"]);
  const { changes } = await sessions[0].answer({ kind: "edit", editIndex: 0 });
  expect(changes[0].segments).toContainEqual({ kind: "added", text: "11" });
  expect(await sessions[0].answer({ kind: "raw", requestIndex: 0 })).toBeNull();
});

test("no canary is in a file at the structure level, for a target either, and it is in a full one", async () => {
  const { html, sessions } = await written(canaryLog(), "--level", "structure", "--target", "sonnet-5-5");
  expect(sessions[0].readView("claude-sonnet-5-5").findings.length).toBeGreaterThan(15);
  expect(html.toLowerCase()).not.toContain(CANARY);
  expect((await written(canaryLog(), "--level", "full")).html).toContain(CANARY);
});

test("single calls stay one session if their cache fault shows only between them", async () => {
  const { sessions } = await written(clockedLog({ word: "shop" }));
  expect(sessions).toHaveLength(1);
  expect(sessions[0].readView(null).findings).toMatchObject([{ cause: "cache_prefix_varies", missedTokens: 30_000 }]);
  expect((await sessions[0].answer({ kind: "edit", editIndex: 0 })).changes[0].segments).toContainEqual({
    kind: "added",
    text: "02",
  });
});

test("100 turns that each break all before them stay under 1.5 MB at the structure level, with every pane", async () => {
  const everyTurn = Array.from({ length: 99 }, (_, index) => index + 2);
  const log = agentLog({ name: "long", turns: 100, body: datedPrompt(everyTurn), result: (of, turn) => `${of} at ${turn}` });
  const { path, sessions } = await written(log, "--level", "structure");
  expect(statSync(path).size).toBeLessThan(1_500_000);
  const [reader] = sessions;
  const { edits } = reader.readView(null);
  expect(await reader.answer({ kind: "edit", editIndex: edits.length - 1 })).toMatchObject({ toIndex: 99 });
  expect(await reader.answer({ kind: "request", requestIndex: 98 })).toMatchObject({ messageCount: 197 });
  expect(await reader.answer({ kind: "block", blockIndex: 10, requestIndex: 60 })).toMatchObject({ fromIndex: 10, toIndex: 11 });
});

test("a full file has every page of a long transcript", async () => {
  const { sessions } = await written(agentLog({ name: "paged", turns: 60 }), "--level", "full");
  const { total, messages } = await sessions[0].answer({ kind: "transcript", requestIndex: 59, offset: 120, limit: 30 });
  expect([total, ...messages.map(({ path }) => path)]).toEqual([122, "messages.118", "reply"]);
});

test("a file that runs out of room keeps the panes of its findings, and says of the others that it lacks them", async () => {
  const result = (of: number) => Array.from({ length: 4 }, (_, part) => text(`${of}.${part} `.repeat(350)));
  const { path, sessions } = await written(
    agentLog({ name: "large", turns: 70, result, body: datedPrompt([66]) }),
    "--level",
    "full",
  );
  expect(statSync(path).size).toBeLessThan(10_000_000);
  expect(await sessions[0].answer({ kind: "raw", requestIndex: 65 })).not.toBeNull();
  expect(await sessions[0].answer({ kind: "raw", requestIndex: 68 })).toBeNull();
});

test("several sessions are listed worst first, and skipped lines are counted", async () => {
  const { file, sessions } = await written(`${agentLog({ name: "fine", turns: 3 })}{"cut\n${BROKEN}`);
  expect(sessions.map((reader) => reader.readView(null).status)).toEqual(["broken", "unknown"]);
  expect(file.problems).toBe(1);
});

test("the file is no kinder than the command where a stub gives each session the same signature", async () => {
  const { log } = new Agent();
  for (const task of ["one", "two"]) {
    const agent = new Agent({ messages: [{ role: "user", content: task }] }, log);
    agent
      .turn({ content: [{ type: "thinking", thinking: task, signature: "c3R1Yg==" }, agent.call()] })
      .turn({ content: [text("Done")] });
  }
  const { stdout, sessions } = await written(String(log), "--json");
  expect(JSON.parse(stdout).status).toBe("unknown");
  expect(new Set(sessions.map((reader) => reader.readView(null).status))).toEqual(new Set(["unknown"]));
});

test("each session has its own leads, also as logged, and --show-secrets unmasks none", async () => {
  const { log } = new Agent();
  new Agent({ messages: [{ role: "user", content: "one" }] }, log).turn().edit(changeDate).turn();
  new Agent({ messages: [{ role: "user", content: "two" }] }, log)
    .turn()
    .edit((body) => body.tools.push(tool("issue_refund")))
    .turn();
  // The second key lies across the place at which a long line is cut.
  const source = scratch({
    "greeting.js": `export const system = () => "Today is " + today() + sign("${SECRETS.npm}", ${"0, ".repeat(13)}"${SECRETS.npm.replace("zq7", "abc")}");\n`,
    "refunds.js": 'if (verified) tools.push({ name: "issue_refund" });\n',
  })();
  const args = ["--source", source, "--show-secrets", "--target", "sonnet-5-5"];
  const { html, sessions, stdout, stderr } = await written(String(log), "--json", ...args);
  expect(JSON.parse(stdout).findings[0].sources[0].code).toMatch(/sign\("\[secret .*\[secret /);
  for (const target of ["claude-sonnet-5-5", null]) {
    const files = sessions.map((reader) => reader.readView(target).findings[0].sources[0].file);
    expect(files).toEqual(["greeting.js", "refunds.js"]);
  }
  expect(html).not.toContain(SECRET_CANARY.repeat(3));
  expect(stderr).toContain("with lines of your code");
  expect((await written(String(log), ...args, "--level", "structure")).html).not.toMatch(/greeting\.js|refunds\.js|today\(\) \+/);
});

test("a wrong call exits 2 and overwrites no log", async () => {
  const pathOf = scratch({ "a.jsonl": BROKEN, "b.jsonl": BROKEN });
  const [a, b, html] = ["a.jsonl", "b.jsonl", "report.html"].map(pathOf);
  for (const [args, message] of [
    [["--html", a, b], "would overwrite"],
    [["--level", "structure", a], "--level says what the file of --html shows"],
    [["--html", pathOf("absent/report.html"), a], "the report could not be written"],
    [["--html", html, "-"], "no request could be read"],
  ]) {
    expect(await runCommand(["check", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  expect([readFileSync(a, "utf8"), existsSync(html)]).toEqual([BROKEN, false]);
});
