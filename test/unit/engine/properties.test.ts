import fc from "fast-check";
import { expect, test } from "vitest";
import { answerQuery } from "@/lib/engine";
import { DROP_BLOCK, Transcript } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { APPENDS, EDITS, NON_EDITS, play, steps } from "@/test/support/random-agent";
import { referenceVerdicts } from "@/test/support/reference-api";
import { runCount } from "@/test/support/thoroughness";

const RUNS = { seed: 20261005, numRuns: runCount(150) };
const anything = steps({ ...APPENDS, ...EDITS });
const verdictsOf = ({ report }) => report.requests.map(({ blocks }) => blocks.map(({ verdict }) => verdict));
const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), RUNS);

test("appending never breaks a block", () =>
  holds(steps(APPENDS), async (script) => {
    const judged = await judge(play(script));
    expect(new Set(verdictsOf(judged).flat())).not.toContain("prefix_mismatch");
    expect(judged.causes).toEqual([]);
    expect(["healthy", "untested"]).toContain(judged.report.status);
  }));

test("verdicts are those of a plain model of the API, and every failure has a finding", () =>
  holds(anything, fc.boolean(), async (script, enforced) => {
    const agent = play(script, enforced ? {} : { thinking: { type: "adaptive" } });
    const judged = await judge(agent);
    const expected = referenceVerdicts(agent.log.records);
    expect(verdictsOf(judged)).toEqual(expected);
    expect(judged.findings.some(({ severity }) => severity === "break")).toBe(expected.flat().includes("prefix_mismatch"));
  }));

test("non-edits never change a verdict or a cause", () =>
  holds(anything, fc.infiniteStream(fc.subarray(Object.values(NON_EDITS))), async (script, respellings) => {
    const agent = play(script);
    const before = await judge(agent);
    for (const { request } of agent.log.records) for (const respell of respellings.next().value) respell(request.body);
    const after = await judge(agent);
    expect([verdictsOf(after), after.causes]).toEqual([verdictsOf(before), before.causes]);
  }));

test("interleaving conversations and reordering timed lines change nothing", () =>
  holds(anything, anything, fc.infiniteStream(fc.nat()), async (first, second, ranks) => {
    const log = new Transcript();
    const start = log.clock;
    play(first, {}, log);
    const own = log.records.splice(0);
    log.clock = start + 5000;
    play(second, {}, log);
    const apart = [own, log.records.splice(0)];

    const outcomes = async (records) => {
      const judged = await judge(records.map((record) => JSON.stringify(record)).join("\n"));
      const time = (index) => records[index].timestamp;
      return [
        ...verdictsOf(judged).map((verdicts, index) => `${time(index)} ${verdicts}`),
        ...judged.findings.map(
          ({ cause, path, blocksLost, firstRequest }) => `${time(firstRequest.index)} ${cause} ${path} ${blocksLost}`,
        ),
      ];
    };
    const shuffled = apart
      .flat()
      .map((record) => [ranks.next().value, record])
      .sort(([a], [b]) => a - b)
      .map(([, record]) => record);
    expect((await outcomes(shuffled)).sort()).toEqual((await Promise.all(apart.map(outcomes))).flat().sort());
  }));

test("a repaired request has no failing block, and loses no more than an enforced check drops", () =>
  holds(anything, fc.boolean(), async (script, enforced) => {
    const agent = play(script, enforced ? {} : { thinking: { type: "adaptive" } });
    const { body, removedPaths } = answerQuery((await judge(agent)).examination, {
      kind: "repair",
      requestIndex: agent.log.records.length - 1,
    });
    const failing = (request) => {
      const records = [...agent.log.records, { request: { body: { ...request, thinking: DROP_BLOCK } } }];
      return referenceVerdicts(records)
        .at(-1)
        .filter((verdict) => verdict === "prefix_mismatch").length;
    };
    expect(failing(JSON.parse(body))).toBe(0);
    expect(removedPaths.length).toBeLessThanOrEqual(failing(agent.log.records.at(-1).request.body));
  }));

test("every pane has an answer for every part of a view", () =>
  fc.assert(
    fc.asyncProperty(anything, async (script) => {
      const { view, examination } = await judge(play(script));
      const requestIndex = view.requests.length - 1;
      for (const editIndex of view.edits.keys())
        expect(answerQuery(examination, { kind: "edit", editIndex }).changes).not.toEqual([]);
      for (const { blockIndex, verdict } of answerQuery(examination, { kind: "request", requestIndex }).blocks) {
        const { changes } = answerQuery(examination, { kind: "block", blockIndex, requestIndex });
        expect(changes.length > 0).toBe(verdict !== "valid");
      }
      expect(answerQuery(examination, { kind: "compare", fromIndex: 0, toIndex: requestIndex }).toIndex).toBe(requestIndex);
    }),
    { ...RUNS, numRuns: runCount(60) },
  ));
