import { execFile, execFileSync } from "node:child_process";
import { lstatSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { readSarif } from "@/test/support/pull-request";
import { startUpstream } from "@/test/support/recorded-command";
import { runCommand } from "@/test/support/server";
import { nodeProgram } from "@/test/support/test-command";

/** The package of `npm run pack:cli`, installed into an empty folder with no network and an empty cache. */

const folder = mkdtempSync(join(tmpdir(), "prefixscope small "));
const installed = join(folder, "node_modules/prefixscope");
const npm = (cwd: string, ...args: string[]) => execFileSync("npm", args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

function run(...args: string[]) {
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder } };
  return new Promise((resolve) =>
    execFile(join(folder, "node_modules/.bin/prefixscope"), args, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

beforeAll(() => {
  writeFileSync(join(folder, "package.json"), "{}");
  writeFileSync(join(folder, "broken.jsonl"), agentLog({ name: "dated", turns: 4, body: datedPrompt([3]), api: "reject" }));
  const packed = npm(resolvePackageFile("."), "run", "--silent", "pack:cli", "--", folder);
  npm(folder, "install", "--offline", "--cache", join(folder, "cache"), "--no-audit", "--no-fund", packed);
});

afterAll(() => rmSync(folder, { recursive: true }));

test("it is one package of under 20 MB on disk, with no server in it", () => {
  const modules = join(folder, "node_modules");
  expect(readdirSync(modules).filter((name) => !name.startsWith("."))).toEqual(["prefixscope"]);
  const paths = readdirSync(modules, { recursive: true, encoding: "utf8" }).map((name) => join(modules, name));
  expect(paths.reduce((sum, path) => sum + lstatSync(path).blocks * 512, 0)).toBeLessThan(20_000_000);
  const holdsServer = (path: string) =>
    /^\/\/ node_modules\/(drizzle-orm|postgres|better-auth)\//m.test(readFileSync(path, "utf8"));
  expect(paths.filter((path) => path.endsWith(".js") && holdsServer(path))).toEqual([]);
});

test("it has every command of the full package, and serve and admin say what to install", async () => {
  const listCommands = ({ stdout }) => stdout.match(/(?<=^ {2})[a-z]+/gm);
  expect(listCommands(await run("--help"))).toEqual(listCommands(await runCommand(["--help"])));
  for (const args of [["serve"], ["serve", "--port", "0"], ["serve", "--help"], ["admin", "invite", "ada@example.com"]])
    expect(await run(...args)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(/full package.*npm install/s) });
});

test("check, compare and repair print what the full package prints", async () => {
  const log = join(folder, "broken.jsonl");
  for (const args of [
    ["check", log],
    ["compare", log, log],
    ["repair", log],
  ]) {
    const result = await run(...args);
    expect(result).toEqual(await runCommand(args));
    expect(result.code).toBeLessThan(2);
  }
});

test("test has its hook, and writes a report file and SARIF", async () => {
  const agent = nodeProgram("await converse({ system: () => new Date().toDateString() })");
  const { code, stdout } = await run("test", "--html", "report.html", "--sarif", "out.sarif", "--", ...agent);
  expect([code, stdout]).toEqual([1, expect.stringContaining("BREAK system_changed")]);
  expect(readFileSync(join(folder, "report.html"), "utf8")).toMatch(/^<!doctype html>.*id="report-data">[^<]/s);
  expect(readSarif(join(folder, "out.sarif")).results).toMatchObject([{ ruleId: "system_changed" }]);
});

test("record and upload reach their servers", async () => {
  const api = await startUpstream();
  const recorded = await run("record", "--upstream", api.url, "--", ...nodeProgram("await converse()"));
  expect(recorded).toMatchObject({ code: 0, stdout: expect.stringContaining("HEALTHY  3 requests") });

  const result = {
    id: "1",
    requests: 3,
    duplicates: 0,
    problems: [],
    sessions: [{ id: "a", url: "http://127.0.0.1/sessions/a" }],
  };
  const dashboard = await startUpstream((_request, response) =>
    response.writeHead(201, { "content-type": "application/json" }).end(JSON.stringify(result)),
  );
  expect(await run("upload", "--url", dashboard.url, "broken.jsonl")).toMatchObject({ code: 0 });
  expect(dashboard.received.at(-1).url).toMatch(/^\/api\/imports/);
});

test.each([
  ["module", 'import { check } from "prefixscope"; import { capture } from "prefixscope/capture";'],
  ["commonjs", 'const { check } = require("prefixscope"); const { capture } = require("prefixscope/capture");'],
])("the libraries keep their names, in a %s program", (type, imports) => {
  const program = `${imports} check("broken.jsonl").then(({ status }) => console.log(status, typeof capture({ file: "x.jsonl" }).fetch));`;
  const printed = execFileSync(process.execPath, [`--input-type=${type}`, "-e", program], { cwd: folder, encoding: "utf8" });
  expect(printed).toBe("broken function\n");
});

test("the licence of every bundled package goes along", () => {
  const licences = readFileSync(join(installed, "dist/THIRD-PARTY-LICENSES.txt"), "utf8");
  const scripts = readdirSync(join(installed, "dist"), { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.c?js$/.test(name),
  );
  const code = scripts.map((name) => readFileSync(join(installed, "dist", name), "utf8")).join("\n");
  const bundled = new Set(code.match(/(?<=^\/\/ (?:\S*\/)?node_modules\/)(?:@[^/]+\/)?[^/]+/gm));
  expect(bundled).toContain("commander");
  // The report file's page is minified, so its packages leave no such comment.
  for (const name of [...bundled, "react-dom", "tailwindcss"]) expect(licences).toContain(`\n${name} `);
  expect(licences).toContain(readFileSync(resolvePackageFile("node_modules/commander/LICENSE"), "utf8").trim());
  expect(readdirSync(installed)).toContain("LICENSE");
});
