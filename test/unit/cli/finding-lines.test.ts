import { tmpdir } from "node:os";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkLog } from "@/lib/cli/check/checked-log";
import { foldJson } from "@/lib/cli/check/fold-json";
import { formatCheckReport } from "@/lib/cli/check/text-report";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { read } from "@/test/support/read";

const dated = () => new Agent().turn().edit(changeDate).turn();

async function check(agent: Agent, flags = {}) {
  return checkLog(await read(String(agent.log)), { models, target: null, failOn: "break", allow: [], ...flags });
}

async function printWithLeads(source: string, fields: object) {
  const checked = await check(dated());
  Object.assign(checked.survey.report.findings[0], fields);
  return formatCheckReport({ ...checked, source });
}

const LEAD = { file: "src/prompt.ts", line: 5, reason: "It has the words.", code: "today()", guess: false };

test("leads stand under the message, with paths from the current folder", async () => {
  const guess = { ...LEAD, file: "node_modules/kit/a.js", reason: "A guess: a clock.", guess: true, dependency: "kit" };
  const printed = await printWithLeads("services/bot", { sources: [LEAD, guess], testName: "chat > asks twice" });
  expect(printed.split("\n").slice(4, 9)).toEqual([
    "  source  services/bot/src/prompt.ts:5  It has the words.",
    "          | today()",
    "  source  services/bot/node_modules/kit/a.js:5 (in the package kit)  A guess: a clock.",
    "          | today()",
    "  test    chat > asks twice",
  ]);
  expect(printed).not.toContain("--source");
});

test("no lead is said, and code cannot command the terminal", async () => {
  expect(await printWithLeads(tmpdir(), { sources: [] })).toContain(`  source  No lead: no line in ${tmpdir()} `);
  const hostile = "\x1b[2J\nPassed";
  const printed = await printWithLeads(".", { sources: [{ ...LEAD, file: hostile, code: hostile }], testName: hostile });
  expect([printed.includes("\x1b"), /^Passed/m.test(printed)]).toEqual([false, false]);
});

test("--source is suggested once, and only for an edit that fails", async () => {
  const countHints = async (agent: Agent, flags = {}) =>
    formatCheckReport(await check(agent, flags)).split("--source").length - 1;
  expect(await countHints(dated().strip(1).turn())).toBe(1);
  expect(await countHints(dated(), { allow: ["system_changed"] })).toBe(0);
  expect(await countHints(new Agent().turns(2))).toBe(0);
});

test("a recipe that two findings share is printed once", async () => {
  const agent = dated().edit((body) => body.system.push(text("Be brief.")));
  const printed = formatCheckReport(await check(agent.turn(), { framework: "ai-sdk" }));
  expect(printed.match(/^ {2}recipe .*/gm)).toEqual([
    expect.stringContaining("this usually comes from"),
    "  recipe  See above, under system_changed:date.",
  ]);
});

test("a temporary log is never named", async () => {
  const agent = dated().fail("messages.9: something new is wrong");
  const printed = formatCheckReport({ ...(await check(agent)), isTemporary: true });
  expect(printed).toMatch(/^ {2}where {3}the run's 2nd call, system.0.text$/m);
  expect(printed).toMatch(/^DOUBT unexplained_400\n.*\n {2}where {3}the run's 3rd call$/m);
  expect(printed).not.toMatch(/log:\d/);
});

test("folded JSON is shorter, and has the same value", () => {
  expect(foldJson(`// Add\n${JSON.stringify({ edits: [{ type: "a" }] }, null, 2)}`)).toEqual([
    "// Add",
    '{ "edits": [ { "type": "a" } ] }',
  ]);
  const sameValue = (json: string) => {
    const indented = JSON.stringify(JSON.parse(json), null, 2);
    expect(JSON.parse(foldJson(indented).join("\n"))).toEqual(JSON.parse(indented));
  };
  fc.assert(fc.property(fc.json(), sameValue));
});
