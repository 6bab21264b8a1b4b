import fc from "fast-check";
import { expect, test } from "vitest";
import { describeFindings, examine, LogParts, listConversations } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildReport } from "@/lib/report/json-report";
import { omitRepeats } from "@/lib/report/omit-repeats";
import { surveyLog } from "@/lib/report/survey";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { habitualRuns, playHabits } from "@/test/support/habitual-agents";
import { issued, playRun, runs } from "@/test/support/random-runs";
import { type Files, jsonLines, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";
import { EXAMPLES } from "../causes/examples";

/** A large log is examined in parts. Here every log is cut as finely as it can be, and no report may show that. */

const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 24),
  numRuns: Number(process.env.FUZZ_RUNS ?? runCount(120)),
  endOnFailure: true,
};
const FINEST = { whole: 0, part: 1 };

async function surveyInParts(files: Files | string, target: string | null = null, limits = readLimitsFromEnv({})) {
  const log = await read(files);
  const parts = new LogParts(log, { models, limits, sizes: FINEST });
  const survey = surveyLog(log, parts, { target, blocks: true });
  const whole = target ? buildReport(examine(log, { models, target }), { ...log, blocks: true }) : log.report;
  expect(omitRepeats(survey.report)).toEqual(whole);
  return { ...survey, count: parts.count };
}

/** An agent whose ids and opening are those of no other, and whose last words are those of all. */
function agentNumbered(number: number, opening = `Fix bug ${number}.`) {
  const agent = new Agent({ messages: [{ role: "user", content: [text(opening)] }] });
  const { log } = agent;
  const nextId = log.nextId.bind(log);
  log.nextId = (prefix) => issued(prefix, `${number} ${nextId(prefix)}`);
  log.clock += number * 1000;
  return agent;
}

const done = (agent: Agent) => ({ content: [agent.thinking(), text("Done. Is there anything else that I can do for you?")] });
const logOf = (agents: Agent[]) => agents.map(({ log }) => String(log)).join("");

const LAYOUTS: Record<string, (records: object[][]) => Files> = {
  "one file": (records) => ({ log: jsonLines(records.flat()) }),
  interleaved: (records) => ({
    log: jsonLines(Array.from({ length: 12 }, (_, at) => records.flatMap((own) => own[at] ?? [])).flat()),
  }),
  "newest first": (records) => ({ log: jsonLines(records.flat().reverse()) }),
  "a file each": (records) => Object.fromEntries(records.map((own, index) => [`${index}.jsonl`, jsonLines(own)])),
  rotated: (records) => ({
    "1.jsonl": jsonLines(records.flatMap((own) => own.slice(0, 2))),
    "2.jsonl": jsonLines(records.flatMap((own) => own.slice(2))),
  }),
};

test("runs that are as alike as mocks make them get the report of the whole log", async () => {
  let split = 0;
  const unlike = runs({ signatures: fc.constantFrom("issued", "none"), callIds: fc.constant("issued") });
  const layouts = fc.constantFrom(...Object.keys(LAYOUTS));
  const targets = fc.constantFrom(null, null, "claude-opus-5-5");
  const property = fc.asyncProperty(fc.oneof(runs(), unlike), layouts, targets, async (habits, layout, target) => {
    const { count } = await surveyInParts(LAYOUTS[layout](habits.map(playRun)), target);
    if (count > 1) split++;
  });
  await fc.assert(property, RUNS);
  expect(split).toBeGreaterThan(RUNS.numRuns / 4);
}, 600_000);

test("a long run that edits its past on every turn gets the report of the whole log", async () => {
  const others = logOf([1, 2].map((number) => agentNumbered(number).turns(2)));
  const property = fc.asyncProperty(habitualRuns, async (run) => void (await surveyInParts(others + playHabits(run).join(""))));
  await fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 20) });
}, 600_000);

test("the example of every cause gets the report of the whole log", async () => {
  const other = String(agentNumbered(1).turns(2).log);
  for (const { finds } of Object.values(EXAMPLES)) await surveyInParts(String(finds[0].play().log) + other);
});

test.each([
  ["the same opening", (number) => agentNumbered(number, "Hello.").turns(2)],
  ["the same answer", (number, agent = agentNumbered(number)) => agent.turn(done(agent)).turn(done(agent))],
  ["one session id", (number) => Object.assign(agentNumbered(number), { record: { session: "prod" } }).turns(2)],
  ["an edit", (number) => agentNumbered(number).turn().edit(changeDate).turn()],
  ["stripped thinking", (number) => agentNumbered(number).turn().strip(1).turn()],
  ["no thinking", (number) => agentNumbered(number).turns(2, { content: [text("Done.")] })],
  ["a retry", (number) => agentNumbered(number).turn().fail("Overloaded", 529).turn()],
])("conversations with %s are parts of their own", async (_, play) => {
  expect((await surveyInParts(logOf([1, 2, 3].map((number) => play(number))))).count).toBe(3);
});

test("a reply that is rewritten past its ids stays with the request that got it", async () => {
  const agent = agentNumbered(1);
  agent.turn({ content: [agent.thinking(), text("The cache is stale, so I cleared it and ran the tests again.")] });
  agent.messages[0].content.push(text("Be brief."));
  agent.messages[1].content = [text("Earlier:\nThe cache is stale, so I cleared it and ran the tests again.")];
  const { report, count } = await surveyInParts(logOf([agent.turn(), agentNumbered(2).turns(2)]));
  expect([report.conversations.length, count]).toEqual([2, 2]);
});

test("a value that a later part redacts is masked in the first", async () => {
  const quotes = agentNumbered(1)
    .turn()
    .edit((body) => body.system.push(text("Try swordfish.")));
  const redacts = agentNumbered(2, "Log in as ada with swordfish").turn();
  redacts.messages[0].content = [text("Log in as ada with [REDACTED]")];
  const { report, count, inspect, examineWorst } = await surveyInParts(logOf([quotes.turn(), redacts.turn()]));
  expect(count).toBe(2);
  expect(JSON.stringify(report)).toContain("Try [secret ");
  const quoting = report.findings.find(({ cause }) => cause === "system_changed");
  expect(JSON.stringify(inspect(quoting).listChanges())).toContain("Try [secret ");
  expect(examineWorst(1).examination.mask().text("swordfish")).toMatch(/^\[secret /);
});

test("a fix fits the fix of a later part", async () => {
  const cuts = agentNumbered(1).turns(4);
  cuts.messages.splice(1, 2);
  const prunes = agentNumbered(2).turns(4);
  prunes.messages[2].content[0].content = "[cleared]";
  const [alone] = (await surveyInParts(logOf([cuts.turn()]))).report.findings;
  const [beside] = (await surveyInParts(logOf([cuts, prunes.turn()]))).report.findings;
  expect(beside.cause).toBe(alone.cause);
  expect(beside.fix).not.toEqual(alone.fix);
});

test("a cut line falls on the part that it has a clue to, and without a clue on all", async () => {
  const agents = [1, 2, 3].map((number) => agentNumbered(number).turns(2));
  const statuses = async (line: string) =>
    (await surveyInParts(`${logOf(agents)}${line}\n`)).report.conversations.map(({ status }) => status);
  const cut = JSON.stringify({ request: { body: agents[1].body } }).slice(0, -40);
  expect(await statuses(cut)).toEqual(["healthy", "unknown", "healthy"]);
  expect(await statuses(cut.slice(0, 200))).toEqual(["unknown", "unknown", "unknown"]);
});

test("the worst conversations are examined together, with an example of each finding", async () => {
  const agents = [1, 2, 3, 4, 5].map((number) => agentNumbered(number).turn());
  for (const agent of agents.slice(1, 4)) agent.edit(changeDate);
  agents[4].strip(1);
  const { examination } = (await surveyInParts(logOf(agents.map((agent) => agent.turn())))).examineWorst(3);
  const causes = listConversations(examination).map(({ index }) => describeFindings(examination, [index])[0].view.cause);
  expect(causes).toEqual(["system_changed", "system_changed", "thinking_stripped"]);
});

test("the limit on related requests refuses one long conversation, and takes many short ones", async () => {
  const limits = readLimitsFromEnv({ PREFIXSCOPE_MAX_RELATED_REQUESTS: "3" });
  const many = await surveyInParts(logOf([1, 2, 3].map((number) => agentNumbered(number).turns(3))), null, limits);
  expect(many.report.status).toBe("healthy");
  expect(many.examineWhole).toThrow("PREFIXSCOPE_MAX_RELATED_REQUESTS");
  await expect(surveyInParts(logOf([agentNumbered(1).turns(4)]), null, limits)).rejects.toThrow(/limit of 3 .* Split the log/);
});
