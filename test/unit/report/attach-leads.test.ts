import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { examine } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { buildView } from "@/lib/report/build-view";
import { createLeadAttacher } from "@/lib/report/file/attach-leads";
import { limitView } from "@/lib/report/share/limited-view";
import { Agent, changeDate, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { SECRETS } from "@/test/support/secret-log";

const leadTo = (file: string, code = "prompt(now())") => [{ file, line: 3, reason: `It has ${code}.`, code, guess: false }];
const listFiles = ({ findings }) => findings.map(({ sources }) => sources?.[0]?.file);

test("each finding gets its own leads, in whatever order the report has them", async () => {
  const agent = new Agent().turn().edit(changeDate).turn();
  const { report, view, examination } = await judge(agent.edit((body) => body.tools.push(tool("deploy"))).turn());
  const reported = report.findings.map((finding) => ({ ...finding, sources: leadTo(finding.cause) })).reverse();
  expect(listFiles(createLeadAttacher(reported, examination)(view, examination))).toEqual(["system_changed", "tools_changed"]);
});

test("a conversation keeps its leads when it is examined apart from its twin", async () => {
  const { log } = new Agent();
  for (const _ of ["first", "second"]) {
    log.clock = 0;
    new Agent({}, log).turn({ id: undefined }).edit(changeDate).turn();
  }
  const { report, examination } = await judge(String(log));
  const ids = report.findings.map(({ conversation }) => conversation);
  expect(ids).toEqual([ids[0], `${ids[0]}-2`]);
  const attach = createLeadAttacher(
    report.findings.map((finding) => ({ ...finding, sources: leadTo(finding.conversation) })),
    examination,
  );
  const whole = await readLogs([{ name: "log.jsonl", bytes: Readable.from([Buffer.from(String(log))]) }]);
  const second = examine({ ...whole, requests: whole.requests.slice(2) }, { models: BUILT_IN_MODELS });
  expect(listFiles(attach(buildView(second, []), second))).toEqual([ids[1]]);
});

test("two findings that cannot be told apart get no leads", async () => {
  const { report, view, examination } = await judge(new Agent().turn().edit(changeDate).turn());
  const reported = ["a.ts", "b.ts"].map((file) => ({ ...report.findings[0], sources: leadTo(file) }));
  expect(listFiles(createLeadAttacher(reported, examination)(view, examination))).toEqual([undefined]);
});

test("leads are masked, and the structure level shows only their number", async () => {
  const { report, view, examination } = await judge(new Agent().turn().edit(changeDate).turn());
  const reported = [{ ...report.findings[0], sources: leadTo("acme.ts", `login("${SECRETS.npm}")`), testName: "greets acme" }];
  const attached = createLeadAttacher(reported, examination)(view, examination);
  expect(JSON.stringify(attached)).not.toContain(SECRETS.npm);
  expect(limitView(attached, "edits", BUILT_IN_MODELS).findings[0]).toMatchObject({
    sources: [{ file: "acme.ts", code: expect.stringContaining('login("[secret ') }],
    testName: "greets acme",
  });
  const [bare] = limitView(attached, "structure", BUILT_IN_MODELS).findings;
  expect(bare.withheldSources).toBe(1);
  expect(JSON.stringify(bare)).not.toMatch(/acme|login/);
});
