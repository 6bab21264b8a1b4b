import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hashOf } from "@/lib/base/hash";
import { Examiner, editsOf, examine, groupRequests, turnsOf } from "@/lib/engine";
import { readLogs } from "@/lib/import/read-logs";
import { ContentStore } from "@/lib/log/content-store";
import { chainsOf, messagesOf } from "@/lib/log/message-list";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { answerQuery } from "@/lib/report/answer-query";
import { buildSummary } from "@/lib/report/build-summary";
import { buildView } from "@/lib/report/build-view";
import { buildReport } from "@/lib/report/json-report";
import { agentLines } from "@/test/support/agent-log";
import { Agent } from "@/test/support/conversation";
import { habitualRuns, playHabits } from "@/test/support/habitual-agents";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { playRun, runs } from "@/test/support/random-runs";
import { jsonLines } from "@/test/support/read";

/** Requests that edit their past share what follows the edit, and a log that grows is appended to. No result may show either. */

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 15), numRuns: Number(process.env.FUZZ_RUNS ?? 60), endOnFailure: true };

const fewer = (times: number) => ({ ...RUNS, numRuns: Math.ceil(RUNS.numRuns / times) });

const read = (lines) => readLogs([{ name: "log.jsonl", bytes: Readable.from([Buffer.from(lines.join(""))]) }]);

function allThatShows(examination, log) {
  const requestIndex = examination.requests.length - 1;
  const panes = [
    ...["request", "repair"].map((kind) => ({ kind, requestIndex })),
    ...[0, 3, 11].map((blockIndex) => ({ kind: "block", blockIndex, requestIndex })),
    ...editsOf(examination)
      .map((_, editIndex) => ({ kind: "edit", editIndex }))
      .slice(-4),
    { kind: "compare", fromIndex: Math.max(0, requestIndex - 5), toIndex: requestIndex },
  ];
  return {
    report: buildReport(examination, { ...log, blocks: true }),
    view: buildView(examination, []),
    summary: buildSummary(examination),
    panes: panes.map((query) => answerQuery(examination, query)),
  };
}

test("sharing gives the result of placing, judging and charging every turn anew", async () => {
  const property = fc.asyncProperty(habitualRuns, fc.constantFrom(null, null, "claude-fable-5-1"), async (run, target) => {
    const log = await read(playHabits(run));
    const [shared, plain] = [false, true].map((plain) => allThatShows(examine(log, { models, target, plain }), log));
    expect(shared).toEqual(plain);
  });
  await fc.assert(property, RUNS);
}, 600_000);

/** Examines the log after each upload, as a store would have it. Gives how many of the uploads were appended. */
async function expectGrowsAsWhole(lines: string[], sizes: Iterator<number>, target = null) {
  const [grown, whole] = [await read(lines), await read(lines)];
  const examiner = new Examiner({ models, target });
  let [appended, first] = [0, undefined];
  for (let start = 0, end = 0; start < grown.requests.length; start = end) {
    end += sizes.next().value;
    const [some, same] = [grown, whole].map((log) => {
      for (const request of log.requests.slice(start, end)) request.importId = `upload ${start}`;
      return { ...log, requests: log.requests.slice(0, end) };
    });
    const examination = examiner.examine(some);
    if (examination.requests[0] === first) appended++;
    first = examination.requests[0];
    const [shown, expected] = [
      allThatShows(examination, some),
      allThatShows(examine(same, { models, target, plain: true }), same),
    ];
    // Far faster than a deep comparison, which is left to tell what differs.
    if (JSON.stringify(shown) !== JSON.stringify(expected)) expect(shown).toEqual(expected);
  }
  return appended;
}

const uploadSizes = (max: number) => fc.infiniteStream(fc.integer({ min: 1, max }));

test("a long log that is examined as it grows gives at each step the result of the whole", async () => {
  let appended = 0;
  const property = fc.asyncProperty(habitualRuns, uploadSizes(4), async (run, sizes) => {
    appended += await expectGrowsAsWhole(playHabits(run), sizes);
  });
  await fc.assert(property, fewer(6));
  expect(appended).toBeGreaterThan(RUNS.numRuns / 4);
}, 600_000);

test("so does a short one with any edit", async () => {
  let appended = 0;
  const target = fc.constantFrom(null, null, "claude-fable-5-1");
  const property = fc.asyncProperty(steps({ ...APPENDS, ...EDITS }), uploadSizes(2), target, async (script, sizes, target) => {
    appended += await expectGrowsAsWhole([String(play(script).log)], sizes, target);
  });
  await fc.assert(property, RUNS);
  expect(appended).toBeGreaterThan(RUNS.numRuns);
}, 600_000);

test("so does one that takes out a secret which an earlier fix quotes", async () => {
  const agent = new Agent();
  for (const system of ["Be brief.", "Be brief.\nLog in with sk-FAKE-0123456789", "Be brief."])
    agent.edit((body) => (body.system = system)).turns(2);
  expect(await expectGrowsAsWhole([String(agent.log)], [2, 2, 2].values())).toBe(2);
});

test("so do several runs that resemble one another, in any order", async () => {
  const property = fc.asyncProperty(runs(), uploadSizes(2), fc.boolean(), async (each, sizes, byTime) => {
    const records = each.flatMap(playRun);
    if (byTime) records.sort((a, b) => String(a.timestamp).localeCompare(String(b.timestamp)));
    await expectGrowsAsWhole([jsonLines(records)], sizes);
  });
  await fc.assert(property, RUNS);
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
  const property = fc.asyncProperty(habitualRuns, async (run) => {
    const lines = playHabits({ ...run, newestFirst: false });
    const [whole, alone] = [await read(lines), await read(lines.slice(-1))];
    const [last, only] = [whole.requests.at(-1), alone.requests[0]];
    expect(messagesOf(last.messages)).toEqual(messagesOf(only.messages));
    expect(last.messages.hash).toBe(only.messages.hash);
    expect(groupRequests(whole, models).keys(last)).toEqual(groupRequests(alone, models).keys(only));
  });
  await fc.assert(property, fewer(3));
});

test("the chains of a list hold its own messages and no others", () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(60), fc.nat(3), fc.nat(5)), { maxLength: 30, size: "max" }), (edits) => {
    const content = new ContentStore();
    let messages = Array.from({ length: 40 }, (_, at) => hashOf(`${at}`));
    for (const [turn, [at, removed, stock]] of edits.entries()) {
      messages = [...messages.toSpliced(at % 4 || at, removed, hashOf(`edit ${stock || turn}`)), hashOf(`turn ${turn}`)];
      const list = content.list(messages);
      expect(chainsOf(list).flatMap((chain) => messagesOf(chain))).toEqual(messages);
      expect(list.hash).toBe(new ContentStore().list(messages).hash);
    }
  });
  fc.assert(property, { seed: 15 });
});

test.each([
  ["first_message_changed", (turn, line) => line.replace('"role":"user","content":"', `"role":"user","content":"Step ${turn}. `)],
  ["system_changed", (turn, line) => line.replace('"system":"', `"system":"Step ${turn}. `)],
])("what is held grows in a line with the turns when each has %s", async (cause, edit) => {
  const held = async (turns) => {
    const log = await read(
      [...agentLines({ name: "an agent whose signatures are as long as real ones", turns })].map((line, turn) =>
        edit(turn, line),
      ),
    );
    const { requests, conversations } = examine(log, { models });
    expect(conversations.map(({ findings }) => findings.all.some((finding) => finding.cause === cause))).toEqual([true]);
    const judged = new Set(requests.flatMap(({ judgement }) => turnsOf(judgement)));
    return { nodes: log.content.nodeCount, verdicts: judged.size };
  };
  const [some, twice] = [await held(100), await held(200)];
  expect(twice.nodes).toBeLessThan(2.1 * some.nodes);
  expect(twice.verdicts).toBeLessThan(2.1 * some.verdicts);
});
