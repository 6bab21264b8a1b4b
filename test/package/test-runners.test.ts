import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { findMarkedLine, runAndReadRecords, SUITE } from "@/test/support/call-records";

/** What the Node hook records under runners and clients that are too large to be the project's own dependencies. */

const PACKAGES = ["jest@30", "mocha@12", "axios@1", "@anthropic-ai/sdk@1"];
const installed = mkdtempSync(join(tmpdir(), "prefixscope-runners-"));
const prepare = (folder) => symlinkSync(join(installed, "node_modules"), join(folder, "node_modules"));

beforeAll(() => {
  execFileSync("npm", ["install", "--prefix", installed, "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES]);
});
afterAll(() => rmSync(installed, { recursive: true }));

const buildAgent = (call: string) => `const Anthropic = require("@anthropic-ai/sdk"); const axios = require("axios");
exports.talk = async (isBroken) => {
  const messages = [];
  for (let turn = 0; turn < 2; turn++) {
    messages.push({ role: "user", content: "Go on." });
    const request = { model: "claude-fable-5-1", max_tokens: 99, system: "Mode " + (isBroken ? turn : 0), messages };
    const reply = ${call}; // CALL
    messages.push({ role: "assistant", content: reply.content });
  }
};`;
const SDK = "await new Anthropic().messages.create(request)";
const AXIOS = '(await axios.post(process.env.ANTHROPIC_BASE_URL + "/v1/messages", request)).data';

test.each([
  ["Jest and the SDK", ["jest", "--no-cache"], SDK, SUITE],
  ["Jest's concurrent tests", ["jest", "--no-cache"], SDK, SUITE.replaceAll(" it(", " it.concurrent(")],
  ["Mocha and the SDK", ["mocha", "desk.test.js"], SDK, SUITE],
  ["Mocha's workers and axios", ["mocha", "--parallel", "--jobs=2", "desk.test.js"], AXIOS, SUITE],
])("%s give the test's name and the agent's lines", async (_, [runner, ...flags], call, suite) => {
  const files = {
    "package.json": "{}",
    "agent.js": buildAgent(call),
    "desk.test.js": `const { talk } = require("./agent");${suite}`,
  };
  const { records, report, stderr } = await runAndReadRecords(files, [`node_modules/.bin/${runner}`, ...flags], { prepare });
  expect(
    report.findings.map(({ testName }) => testName),
    stderr,
  ).toEqual(["the desk changes mode"]);
  const places = records.filter(({ testName }) => testName === "the desk changes mode").map((record) => record.places);
  expect(places).toEqual(Array(2).fill([findMarkedLine(files, "CALL"), findMarkedLine(files, "TEST")]));
});
