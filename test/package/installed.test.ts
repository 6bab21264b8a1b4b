import { execFileSync, execSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { runCommand } from "@/test/support/server";

/** The packed files in another folder, with none of the dashboard's dependencies beside them. */

const folder = mkdtempSync(join(tmpdir(), "prefixscope-installed-"));
const npm = (command: string) =>
  execSync(`npm ${command}`, { cwd: folder, encoding: "utf8", stdio: "pipe" }).trim().split("\n").at(-1);

function node(name: string, program: string) {
  writeFileSync(join(folder, name), program);
  return JSON.parse(execFileSync(process.execPath, [name], { cwd: folder, encoding: "utf8" }));
}

beforeAll(() => {
  writeFileSync(join(folder, "package.json"), "{}");
  writeFileSync(join(folder, "log.jsonl"), agentLog({ name: "dated", turns: 4, body: datedPrompt([3]) }));
  npm(`install --offline --no-audit --no-fund ./${npm(`pack "${resolvePackageFile("dist/capture")}"`)}`);
  mkdirSync(join(folder, "node_modules/prefixscope"));
  const packed = npm(`pack --ignore-scripts "${resolvePackageFile(".")}"`);
  execFileSync("tar", ["-xzf", packed, "-C", "node_modules/prefixscope", "--strip-components=1"], { cwd: folder });
});

afterAll(() => rmSync(folder, { recursive: true }));

test("check gives the command's report, from a path, a URL or records, as a module or not", async () => {
  const path = join(folder, "log.jsonl");
  const { asLogged, ...printed } = JSON.parse((await runCommand(["check", "--json", "--target", "opus-5-5", path])).stdout);
  const program = `
    const path = ${JSON.stringify(path)};
    const records = fs.readFileSync(path, "utf8").trim().split("\\n").map((line) => JSON.parse(line));
    const sources = [path, [url.pathToFileURL(path)], records];
    Promise.all(sources.map((source) => check(source, { target: "opus-5-5" }))).then((all) => console.log(JSON.stringify(all)));`;
  const [fromPath, fromUrl, fromRecords] = node(
    "check.mjs",
    `import fs from "fs"; import url from "url"; import { check } from "prefixscope"; ${program}`,
  );
  expect(printed.findings).toMatchObject([{ cause: "system_changed" }]);
  expect([fromPath, fromUrl]).toEqual([printed, printed]);
  expect(fromRecords).toEqual(JSON.parse(JSON.stringify(printed).replaceAll(JSON.stringify(path), '"records"')));
  const required = 'const fs = require("fs"), url = require("url"), { check } = require("prefixscope");';
  expect(node("check.cjs", required + program)[0]).toEqual(printed);
});

test("check rejects what it cannot judge, rather than report no findings", () => {
  const program = `import { check } from "prefixscope";
    const calls = [[[]], [[{ hello: 1 }]], ["absent.jsonl"], ["log.jsonl", { target: "fabel" }], ["log.jsonl", { framework: "x" }]];
    console.log(JSON.stringify(await Promise.all(calls.map((args) => check(...args).catch((error) => error.message)))));`;
  const starts = [
    "No request could be read",
    "No request could be read",
    "Cannot read absent.jsonl",
    "the target fabel",
    "The frameworks are",
  ];
  expect(node("rejects.mjs", program)).toEqual(starts.map((start) => expect.stringContaining(start)));
});

test("the library holds no server code", () => {
  const bundle = readFileSync(join(folder, "node_modules/prefixscope/dist/library/index.js"), "utf8");
  expect(bundle).toContain("// lib/engine/");
  expect(bundle).not.toMatch(/^\/\/ (lib\/(server|cli)|db|node_modules\/(next|drizzle-orm|postgres|react))\//m);
});

test.each(["prefixscope/capture", "prefixscope-capture"])("%s logs a call that check can read", (name) => {
  const program = `import { readFileSync } from "fs"; import { check } from "prefixscope"; import { capture } from "${name}";
    const file = "${name.replace("/", "_")}.jsonl";
    const records = readFileSync("log.jsonl", "utf8").trim().split("\\n").map((line) => JSON.parse(line));
    const replies = records.map(({ response }) => Response.json(response.body));
    const { fetch, flush } = capture({ file, fetch: async () => replies.shift() });
    for (const { request } of records) await fetch("http://127.0.0.1/v1/messages", { method: "POST", body: JSON.stringify(request.body) });
    await flush();
    console.log(JSON.stringify((await check(file)).findings.map(({ cause }) => cause)));`;
  expect(node("capture.mjs", program)).toEqual(["system_changed"]);
});

test("the types hold in a strict project that has no others", () => {
  writeFileSync(
    join(folder, "use.mts"),
    `import { check, type Report } from "prefixscope";
    import { capture } from "prefixscope/capture";
    import { capture as alone } from "prefixscope-capture";
    const report: Report = await check(["a.jsonl", { request: {} }], { target: "fable-5-1" });
    export const lost: number | undefined = report.findings[0]?.blocksLost;
    // @ts-expect-error
    export const misspelt = report.findings[0]?.cause === "system_chnaged";
    export const wrapped: typeof fetch[] = [capture({ file: "a.jsonl" }).fetch, alone({ url: "http://127.0.0.1" }).fetch];
    // @ts-expect-error
    capture({ tags: "one" });`,
  );
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "use.mts"];
  const tsc = resolvePackageFile("node_modules/typescript/bin/tsc");
  expect(spawnSync(process.execPath, [tsc, ...options], { cwd: folder, encoding: "utf8" })).toMatchObject({
    stdout: "",
    status: 0,
  });
});
