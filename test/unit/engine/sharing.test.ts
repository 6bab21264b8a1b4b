import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { computeHash } from "@/lib/base/hash";
import { answerQuery, Examiner, examine, groupRequests } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { ContentStore } from "@/lib/log/content-store";
import { getChains, listMessageHashes } from "@/lib/log/message-list";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildSummary } from "@/lib/report/build-summary";
import { buildView } from "@/lib/report/build-view";
import { buildReport } from "@/lib/report/json-report";
import { agentLines } from "@/test/support/agent-log";
import { Agent } from "@/test/support/conversation";
import { habitualRuns, playHabits } from "@/test/support/habitual-agents";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { playRun, runs } from "@/test/support/random-runs";
import { jsonLines } from "@/test/support/read";
import { IS_THOROUGH, runCount } from "@/test/support/thoroughness";

/**
 * Two optimisations must not change any result: requests share what follows an edit, and an `Examiner` appends to its earlier
 * analysis when a log grows. Each property also asserts that its optimisation was used, or it would compare like with like.
 */

const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 15),
  numRuns: Number(process.env.FUZZ_RUNS ?? runCount(60)),
  endOnFailure: true,
};

const fewer = (times: number) => ({ ...RUNS, numRuns: Math.ceil(RUNS.numRuns / times) });

const read = (lines) => readLogs([{ name: "log.jsonl", bytes: Readable.from([Buffer.from(lines.join(""))]) }]);

function allThatShows(examination, log) {
  const requestIndex = examination.requests.length - 1;
  const view = buildView(examination, []);
  const panes = [
    ...["request", "repair"].map((kind) => ({ kind, requestIndex })),
    ...[0, 3, 11].map((blockIndex) => ({ kind: "block", blockIndex, requestIndex })),
    ...view.edits.map((_, editIndex) => ({ kind: "edit", editIndex })).slice(-4),
    { kind: "compare", fromIndex: Math.max(0, requestIndex - 5), toIndex: requestIndex },
  ];
  return {
    report: buildReport(examination, { ...log, blocks: true }),
    view,
    summary: buildSummary(examination),
    panes: panes.map((query) => answerQuery(examination, query)),
  };
}

/** The number of distinct nodes in all the requests' lists of verdicts. */
function countJudgedTurns(requests) {
  const turns = new Set();
  for (const { judgement } of requests) for (let turn = judgement.last; turn; turn = turn.previous) turns.add(turn);
  return turns.size;
}

/** Counts what the sharing in each stage affects. Tests cannot import the classes of the views, so a view is known by its field. */
function countObjects({ requests, replayOf }) {
  const replays = new Set();
  for (const { exchange } of requests) {
    // A cached replay is copied for each turn that asks for it, but the copies share its list of replies.
    for (let turn = exchange.history.turn; turn; turn = turn.previous) replays.add(replayOf(turn).replies);
  }
  return {
    views: requests.filter(({ exchange }) => "original" in exchange.history).length,
    replays: replays.size,
    judgedTurns: countJudgedTurns(requests),
  };
}

/** Counts the logs in which each stage shared something that a plain examination did not. */
class SharingTally {
  read = 0;
  link = 0;
  judge = 0;

  add(examination, plainExamination) {
    const shared = countObjects(examination);
    const plain = countObjects(plainExamination);
    expect(plain.views).toBe(0);
    if (shared.views > 0) this.read++;
    if (shared.replays < plain.replays) this.link++;
    if (shared.judgedTurns < plain.judgedTurns) this.judge++;
  }

  expectEachStageToHaveShared(minLogs) {
    for (const stage of ["read", "link", "judge"]) expect(this[stage], `logs shared by ${stage}`).toBeGreaterThanOrEqual(minLogs);
  }
}

/** Comparing the JSON is far faster than a deep comparison, which is only needed to show what differs. */
function expectSameResults(actual, expected) {
  if (JSON.stringify(actual) !== JSON.stringify(expected)) expect(actual).toEqual(expected);
}

test("sharing gives the same result as reading, linking, judging and charging every turn anew", async () => {
  const tally = new SharingTally();
  const property = fc.asyncProperty(habitualRuns, fc.constantFrom(null, null, "claude-fable-5-1"), async (run, target) => {
    const log = await read(playHabits(run));
    const shared = examine(log, { models, target });
    const plain = examine(log, { models, target, plain: true });
    expect(allThatShows(shared, log)).toEqual(allThatShows(plain, log));
    tally.add(shared, plain);
  });
  await fc.assert(property, RUNS);
  tally.expectEachStageToHaveShared(RUNS.numRuns / 6);
}, 600_000);

/**
 * Examines the log after each upload, as the server would, and compares each result with a plain examination of the log so far.
 * Returns how many of the uploads were appended to the earlier analysis.
 */
async function expectGrowsAsWhole(lines: string[], sizes: Iterator<number>, target = null, tally?: SharingTally) {
  const growingLog = await read(lines);
  const referenceLog = await read(lines);
  const examiner = new Examiner({ models, target });
  let appended = 0;
  let firstRequest: unknown;
  for (let start = 0, end = 0; start < growingLog.requests.length; start = end) {
    end += sizes.next().value;
    const uploadUpToEnd = (log) => {
      for (const request of log.requests.slice(start, end)) request.importId = `upload ${start}`;
      return { ...log, requests: log.requests.slice(0, end) };
    };
    const grownPart = uploadUpToEnd(growingLog);
    const referencePart = uploadUpToEnd(referenceLog);
    const grown = examiner.examine(grownPart);
    const plain = examine(referencePart, { models, target, plain: true });
    if (grown.requests[0] === firstRequest) appended++;
    firstRequest = grown.requests[0];
    expectSameResults(allThatShows(grown, grownPart), allThatShows(plain, referencePart));
    if (end >= growingLog.requests.length) tally?.add(grown, plain);
  }
  return appended;
}

const uploadSizes = (max: number) => fc.infiniteStream(fc.integer({ min: 1, max }));

test("a long log that is examined as it grows gives at each step the result of the whole", async () => {
  const tally = new SharingTally();
  let appended = 0;
  const property = fc.asyncProperty(habitualRuns, uploadSizes(4), async (run, sizes) => {
    appended += await expectGrowsAsWhole(playHabits(run), sizes, null, tally);
  });
  await fc.assert(property, fewer(6));
  tally.expectEachStageToHaveShared(1);
  expect(appended).toBeGreaterThan(RUNS.numRuns / 4);
}, 600_000);

test("a short log with any edit gives the same result as it grows", async () => {
  let appended = 0;
  const target = fc.constantFrom(null, null, "claude-fable-5-1");
  const property = fc.asyncProperty(steps({ ...APPENDS, ...EDITS }), uploadSizes(2), target, async (script, sizes, target) => {
    appended += await expectGrowsAsWhole([String(play(script).log)], sizes, target);
  });
  await fc.assert(property, RUNS);
  expect(appended).toBeGreaterThan(RUNS.numRuns);
}, 600_000);

test("a log that takes out a secret which an earlier fix quotes gives the same result as it grows", async () => {
  const agent = new Agent();
  for (const system of ["Be brief.", "Be brief.\nLog in with sk-FAKE-0123456789", "Be brief."])
    agent.edit((body) => (body.system = system)).turns(2);
  expect(await expectGrowsAsWhole([String(agent.log)], [2, 2, 2].values())).toBe(2);
});

test("several runs that resemble one another give the same result as they grow, in any order", async () => {
  let appended = 0;
  const property = fc.asyncProperty(runs(), uploadSizes(2), fc.boolean(), async (each, sizes, byTime) => {
    const records = each.flatMap(playRun);
    if (byTime) records.sort((a, b) => String(a.timestamp).localeCompare(String(b.timestamp)));
    appended += await expectGrowsAsWhole([jsonLines(records)], sizes);
  });
  await fc.assert(property, RUNS);
  expect(appended).toBeGreaterThan(0);
}, 600_000);

const AT_THE_API = { url: "https://api.anthropic.com/v1/messages" };

test.each([
  ["by a logger that names no host", {}, {}],
  ["at another host", AT_THE_API, {}],
  ["at another host and with no id", AT_THE_API, { id: undefined }],
])("a call's second record %s is not appended as a call of its own", async (_, where, unlogged) => {
  const lines = [...agentLines({ name: "an agent whose signatures are as long as real ones", turns: 3 })];
  const { timestamp, request, response } = JSON.parse(lines[2]);
  const passedOn = { ...where, body: { ...request.body, system: "Be safe." } };
  // With its content, the reply would be known by that alone.
  const emptied = { ...response, body: { ...response.body, ...unlogged, content: [] } };
  lines.push(jsonLines([{ timestamp: timestamp + 100, request: passedOn, response: emptied }]));
  const log = await read(lines);
  expect([log.requests.length, examine(log, { models }).requests.length]).toEqual([4, 3]);
  expect(await expectGrowsAsWhole(lines, [1, 1, 1, 1].values())).toBe(2);
});

test("a request has the keys that it has when it is read alone, which are those that stores hold", async () => {
  let endsInView = 0;
  const property = fc.asyncProperty(habitualRuns, async (run) => {
    const lines = playHabits({ ...run, newestFirst: false });
    const whole = await read(lines);
    const alone = await read(lines.slice(-1));
    const last = whole.requests.at(-1);
    const only = alone.requests[0];
    expect(listMessageHashes(last.messages)).toEqual(listMessageHashes(only.messages));
    expect(last.messages.hash).toBe(only.messages.hash);
    expect(groupRequests(whole, models).keys(last)).toEqual(groupRequests(alone, models).keys(only));
    const { exchange } = examine(whole, { models }).requests.find((request) => request.exchange.logged === last);
    if ("original" in exchange.history.end) endsInView++;
  });
  await fc.assert(property, fewer(3));
  expect(endsInView).toBeGreaterThan(0);
});

test("the chains of a list hold its own messages and no others", () => {
  let joinedLists = 0;
  const property = fc.property(fc.array(fc.tuple(fc.nat(60), fc.nat(3), fc.nat(5)), { maxLength: 30, size: "max" }), (edits) => {
    const content = new ContentStore();
    let messages = Array.from({ length: 40 }, (_, at) => computeHash(`${at}`));
    for (const [turn, [at, removed, editId]] of edits.entries()) {
      messages = [
        ...messages.toSpliced(at % 4 || at, removed, computeHash(`edit ${editId || turn}`)),
        computeHash(`turn ${turn}`),
      ];
      const list = content.internMessages(messages);
      expect(getChains(list).flatMap((chain) => listMessageHashes(chain))).toEqual(messages);
      expect(list.hash).toBe(new ContentStore().internMessages(messages).hash);
      if (getChains(list).length > 1) joinedLists++;
    }
  });
  fc.assert(property, { seed: 15, numRuns: runCount(100) });
  expect(joinedLists).toBeGreaterThan(0);
});

test.each([
  ["first_message_changed", (turn, line) => line.replace('"role":"user","content":"', `"role":"user","content":"Step ${turn}. `)],
  ["system_changed", (turn, line) => line.replace('"system":"', `"system":"Step ${turn}. `)],
])("memory grows linearly with the turns when each has %s", async (cause, edit) => {
  const held = async (turns) => {
    const log = await read(
      [...agentLines({ name: "an agent whose signatures are as long as real ones", turns })].map((line, turn) =>
        edit(turn, line),
      ),
    );
    const { requests, conversations } = examine(log, { models });
    expect(conversations.map(({ findings }) => findings.all.some((finding) => finding.cause === cause))).toEqual([true]);
    return { nodes: log.content.nodeCount, verdicts: countJudgedTurns(requests) };
  };
  const shortTurns = IS_THOROUGH ? 100 : 60;
  const short = await held(shortTurns);
  const twiceAsLong = await held(2 * shortTurns);
  expect(twiceAsLong.nodes).toBeLessThan(2.1 * short.nodes);
  expect(twiceAsLong.verdicts).toBeLessThan(2.1 * short.verdicts);
});
