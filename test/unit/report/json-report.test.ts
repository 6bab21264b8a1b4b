import { expect, test } from "vitest";
import { checkLog } from "@/lib/cli/check/checked-log";
import { formatCheckReport } from "@/lib/cli/check/text-report";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildBriefReport } from "@/lib/report/brief-report";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { chatLines } from "@/test/support/chat-log";
import { Agent, changeDate, text, tool } from "@/test/support/conversation";
import { bothSides, stamp } from "@/test/support/gateway";
import { jsonLines, read } from "@/test/support/read";
import { SECRET_CANARY, secretLog } from "@/test/support/secret-log";
import { EXAMPLES } from "../causes/examples";

async function check(files, flags = {}) {
  const checked = await checkLog(await read(files), { models, target: null, failOn: "break", allow: [], ...flags });
  return { report: checked.survey.report, printed: formatCheckReport(checked) };
}

const listPrinted = (printed: string, label: string) =>
  [...printed.matchAll(new RegExp(`^  (?:${label}) +(?<=^.{10})(.*)$`, "gm"))].map(([, value]) => value);

test("each example's changes are the lines that the terminal prints", async () => {
  let compared = 0;
  for (const { play, label } of Object.values(EXAMPLES).flatMap(({ finds }) => finds)) {
    const { report, printed } = await check(String(play().log));
    // The terminal prints no diff under a note that cost nothing.
    const changes = report.findings.flatMap(({ severity, missedTokens, changes }) =>
      severity === "note" && missedTokens === 0 ? [] : changes,
    );
    const withText = changes.filter(({ was, now }) => was || now);
    if (report.findings.some(({ severity, rewrittenTokens }) => severity === "note" && rewrittenTokens > 0)) continue;
    expect([withText.map(({ was }) => was), withText.map(({ now }) => now)], label).toEqual([
      listPrinted(printed, "was|text"),
      listPrinted(printed, "now|text"),
    ]);
    compared += withText.length;
  }
  expect(compared).toBeGreaterThan(50);
});

test("a finding has its change and its line in the log, and a doubt its place", async () => {
  const agent = new Agent().turn().edit(changeDate).turn();
  const { report } = await read(`\n${agent.log}{"request":`);
  expect(report).toMatchObject({
    gate: { passed: false, message: "Failed: 1 finding of severity break or worse." },
    doubts: [{ reason: "record_skipped", place: { file: "log", line: 4 } }],
    cannotProve: [expect.stringContaining("Beta headers are not logged")],
    findings: [
      {
        logLine: 3,
        allowed: false,
        changes: [{ path: "system.0.text", was: "Today is 2026-10-05.", now: "Today is 2026-10-06." }],
      },
    ],
  });
});

test("a finding has the error with which the API refused it", async () => {
  const error = "`temperature` is deprecated for this model.";
  const { report } = await read(String(new Agent({ temperature: 0 }).fail(error).log));
  expect(report.findings).toMatchObject([{ cause: "sampling_parameters", apiError: error, changes: [] }]);
});

test("changes that are left out are counted", async () => {
  const agent = new Agent().turn().edit((body) => body.tools.push(...["a", "b", "c", "d", "e"].map((name) => tool(name))));
  const [finding] = (await read(String(agent.turn().log))).report.findings;
  expect([finding.changes.length, finding.moreChanges]).toEqual([3, "2 more changes"]);
});

test("a gateway's edit says what the gateway changed", async () => {
  const { client, upstream } = bothSides(new Agent().turns(3), stamp);
  const { report } = await read({ client: jsonLines(client), upstream: jsonLines(upstream) });
  expect(report.findings[0].gateway).toEqual({
    changed: [expect.stringContaining("system")],
    changes: [{ path: "system.1", was: "(nothing)", now: "Request 1 through the gateway." }],
  });
});

test("the gate follows the flags, and a log without requests does not pass", async () => {
  const log = String(new Agent().turn().edit(changeDate).turn().log);
  expect((await check(log, { allow: ["system_changed:date"] })).report).toMatchObject({
    status: "broken",
    gate: { passed: true },
  });
  expect((await check(String(new Agent().turn().log), { require: "healthy" })).report.gate.passed).toBe(false);
  expect((await check("Hello.")).report.gate.passed).toBe(false);
});

test("no secret is in the changes", async () => {
  const { report } = await read(secretLog());
  expect(JSON.stringify(report.findings.flatMap(({ changes }) => changes))).toContain("[secret ");
  expect(JSON.stringify(report)).not.toContain(SECRET_CANARY);
});

test("text from the log stands only in fields that the report marks as untrusted", async () => {
  const { report } = await check({ [`${CANARY}.jsonl`]: `${canaryLog()}{"request": "${CANARY}` }, { blocks: true });
  const rest = JSON.stringify(report, (field, value) => (report.untrusted.fields.includes(field) ? undefined : value));
  expect(JSON.stringify(report)).toContain(CANARY);
  expect(rest.match(new RegExp(`.{0,80}${CANARY}`, "g"))).toBe(null);
});

/** One fault in `count` conversations of a Python agent. */
function repeatFault(count: number): string {
  const records = [...chatLines(count, { name: "edited", editAt: 2 })]
    .join("")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { request } of records) request.headers = { ...request.headers, "user-agent": "Anthropic/Python 1.4.0" };
  return jsonLines(records);
}

test("one fault in many conversations has its recipe once, and a whole fix in each finding", async () => {
  const { findings } = (await read(repeatFault(30))).report;
  const countCopies = (words: string) => JSON.stringify(findings).split(JSON.stringify(words)).length - 1;
  const [first, second] = findings;
  expect([findings.length, countCopies(first.recipes[0].code)]).toEqual([30, 1]);
  expect(second).toMatchObject({ recipes: [], recipesAt: [0], fix: first.fix });
  expect(findings.at(-1)).toMatchObject({ recipesAt: [0], fix: first.fix, changes: first.changes });
});

test("the brief report grows neither with the log nor with an edit", async () => {
  const [few, many] = [await check(repeatFault(3)), await check(repeatFault(90))].map(({ report }) => buildBriefReport(report));
  expect(many).toMatchObject({ counts: { findings: 90, kinds: 1 }, findings: [{ repeats: 89, recipes: [{}] }] });
  expect(JSON.stringify(many).length - JSON.stringify(few).length).toBeLessThan(100);

  const agent = new Agent().turn().edit((body) => body.system.push(text("A new rule.\n".repeat(10_000))));
  const long = buildBriefReport((await check(String(agent.turn().log))).report);
  expect(long.findings[0].fix.advice).toContain("cut short");
  expect(JSON.stringify(long).length).toBeLessThan(8000);
});
