import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sumBy } from "@/lib/base/maps";
import { answerQuery, Examiner, examine, LogParts } from "@/lib/engine";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { isCacheFault } from "@/lib/model/cache-faults";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildReport } from "@/lib/report/json-report";
import { omitRepeats } from "@/lib/report/omit-repeats";
import { surveyLog } from "@/lib/report/survey";
import { judge } from "@/test/support/judge";
import { answerTraffic, CACHE_EDITS, HARMLESS_MOVES, playTraffic, trafficScripts } from "@/test/support/random-traffic";
import { jsonLines, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

/**
 * Tests the model of the prompt cache against the simulator, whose own cache is tested against a reference. Where the model says
 * what would have happened, the test makes it happen, by sending the changed traffic to the simulator.
 */

const MINUTE = 60_000;
const HARMLESS = Object.keys(HARMLESS_MOVES);

/** Runs a property on a fifth of `thorough` cases, or on all under `npm run test:all`. Returns the share that returned true. */
async function checkTraffic(arbitrary, thorough: number, check: (value) => Promise<boolean>) {
  const numRuns = Number(process.env.FUZZ_RUNS ?? runCount(thorough));
  let telling = 0;
  const property = fc.asyncProperty(arbitrary, async (value) => {
    if (await check(value)) telling++;
  });
  await fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 20270102), numRuns, endOnFailure: true });
  return telling / numRuns;
}

async function explain(records) {
  const { report, examination } = await judge(jsonLines(records));
  const panes = records.map((_, requestIndex) => answerQuery(examination, { kind: "request", requestIndex }).cache);
  return { report, panes };
}

const getUsage = (record) => record.response.body.usage;
const sumTokens = (rows) => sumBy(rows, (row) => row?.tokens ?? 0);
const sumUsd = (rows) => sumBy(rows, (row) => row?.usd ?? 0);
const findPolicy = ({ cache }, name: string) => cache.policies.find(({ policy }) => policy === name);

test("in a complete log every judged read agrees, and nothing is unexplained", async () => {
  let requests = 0;
  let judged = 0;
  const withRewrites = await checkTraffic(trafficScripts(), 300, async (script) => {
    const { cache, cost, findings } = (await explain(playTraffic(script))).report;
    expect(cache.reads).toMatchObject({ agreed: cache.reads.judged, warm: 0, summed: 0 });
    expect(cost.rewrites.map(({ reason }) => reason)).not.toContain("cache_unexplained");
    expect(findings.map(({ cause }) => cause)).not.toContain("cache_marker_ignored");
    requests += script.steps.length;
    judged += cache.reads.judged;
    return cost.rewrittenTokens > 0;
  });
  expect(withRewrites).toBeGreaterThan(0.5);
  expect(judged / requests).toBeGreaterThan(0.98);
});

test("rows, findings and requests each add up to the totals", async () => {
  const withMissedReads = await checkTraffic(trafficScripts(), 250, async (script) => {
    const records = playTraffic(script);
    const { report, panes } = await explain(records);
    const { cost, cache, findings } = report;
    const remainder = cost.rewrites.filter(({ hasFinding }) => !hasFinding);
    const charged = findings.map(({ rewrittenTokens, rewriteUsd }) => ({ tokens: rewrittenTokens, usd: rewriteUsd }));
    for (const rows of [cost.rewrites, [...charged, ...remainder], panes.flatMap(({ rewrites }) => rewrites)]) {
      expect(sumTokens(rows)).toBe(cost.rewrittenTokens);
      expect(sumUsd(rows)).toBeCloseTo(cost.rewriteUsd, 9);
    }
    const chargedAsMissed = findings.map(({ missedTokens, missedUsd }) => ({ tokens: missedTokens, usd: missedUsd }));
    for (const rows of [cache.missed, chargedAsMissed, panes.map(({ missed }) => missed)]) {
      expect(sumTokens(rows)).toBe(cost.missedTokens);
      expect(sumUsd(rows)).toBeCloseTo(cost.missedUsd, 9);
    }
    for (const [index, { rewrites, missed }] of panes.entries()) {
      const { input_tokens: uncached, cache_creation_input_tokens: written } = getUsage(records[index]);
      expect(sumTokens(rewrites)).toBeLessThanOrEqual(written);
      expect(sumTokens([...rewrites, missed])).toBeLessThanOrEqual(written + uncached);
    }
    return cost.missedTokens > 0;
  });
  expect(withMissedReads).toBeGreaterThan(0.1);
});

test("an edit bears what its request would have read without it", async () => {
  const NOT_EDITS = ["cache_expired", "cache_marker_out_of_reach", "cache_parallel_writes", "cache_lifetime_raised"];
  // For an edited request the model knows only its parent's entries. So all clients mark alike, and in the same way on each turn.
  const markers = fc.record({
    places: fc.constantFrom(["automatic"], ["lastTool", "lastSystem", "automatic"], ["firstSystem", "previousTurn", "lastBlock"]),
    hourMarkers: fc.constantFrom(0, 1, 4),
  });
  const scripts = markers.chain((shared) =>
    trafficScripts({
      moves: HARMLESS,
      markers: fc.constant(shared),
      changesMarkers: false,
      calls: [0, 1, 1, 2, 12],
      models: ["claude-fable-5-1", "claude-opus-4-8"],
    }),
  );
  const edits = fc.tuple(fc.constantFrom(...Object.keys(CACHE_EDITS)), fc.nat(30));
  const costly = await checkTraffic(fc.tuple(scripts, edits), 400, async ([script, edit]) => {
    const last = script.steps.at(-1);
    const edited = playTraffic({ ...script, steps: script.steps.with(-1, { ...last, moves: [edit, ...last.moves] }) });
    const { report, panes } = await explain(edited);
    if (!report.requests.at(-1).parent) return false;

    const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = getUsage(edited.at(-1));
    const readWithout = getUsage(playTraffic(script).at(-1)).cache_read_input_tokens;
    // An edit that shortens the prompt cannot write more than is left.
    const lost = Math.max(0, Math.min(readWithout - read, written));
    const blamed = sumTokens(panes.at(-1).rewrites.filter(({ reason }) => !NOT_EDITS.includes(reason)));
    const isSizeKnown = edited
      .slice(0, -1)
      .map(getUsage)
      .some((usage) => usage.cache_read_input_tokens + usage.cache_creation_input_tokens === readWithout);
    expect(Math.abs(blamed - lost)).toBeLessThanOrEqual(isSizeKnown ? 0 : readWithout * 0.15);
    return lost > 0;
  });
  expect(costly).toBeGreaterThan(0.2);
});

describe("a policy costs what the traffic really costs under it", () => {
  function setLifetime(records, ttl: string) {
    const replaceMarker = (key: string, value: unknown) => (key === "cache_control" ? { type: "ephemeral", ttl } : value);
    return JSON.parse(JSON.stringify(records, replaceMarker));
  }

  /** Exact if `usage` gave the size of every entry. A size that is estimated from characters may cost 3% of accuracy. */
  async function expectPrice(records, policy: string, replayed) {
    const { report, panes } = await explain(records);
    const realUsd = findPolicy((await explain(answerTraffic(replayed))).report, "as_logged").inputUsd;
    const hasEstimates = panes.some(({ markers }) => markers.some(({ estimated }) => estimated));
    const row = findPolicy(report, policy);
    expect(Math.abs(row.inputUsd - realUsd)).toBeLessThan(hasEstimates ? realUsd * 0.03 : 1e-9);
    return { ...row, differs: Math.abs(realUsd - findPolicy(report, "as_logged").inputUsd) > 1e-9 };
  }

  test.each(["5m", "1h"])("%s", async (ttl) => {
    const differing = await checkTraffic(trafficScripts(), 150, async (script) => {
      const records = playTraffic(script);
      return (await expectPrice(records, ttl, setLifetime(records, ttl))).differs;
    });
    expect(differing).toBeGreaterThan(0.3);
  });

  /** Each client sends its last request again every 4 minutes, until its next request is at most 5 minutes away. */
  function listPings({ clients, steps }, records) {
    const getClient = (index: number) => steps[index].client % clients.length;
    return records.flatMap((record, index) => {
      const next = records.find((_, later) => later > index && getClient(later) === getClient(index));
      const pings = [];
      for (let at = Date.parse(record.timestamp); next && Date.parse(next.timestamp) - at > 5 * MINUTE; at += 4 * MINUTE) {
        pings.push({
          timestamp: new Date(at + 4 * MINUTE).toISOString(),
          request: { ...record.request, body: { ...record.request.body, max_tokens: 0 } },
          response: { body: { id: `ping_${index}_${pings.length}`, content: [] } },
        });
      }
      return pings;
    });
  }

  test("keep_alive", async () => {
    const scripts = trafficScripts({
      markers: fc.record({
        places: fc.constantFrom(["automatic"], ["lastSystem", "lastBlock"]),
        hourMarkers: fc.constantFrom(0, 4),
      }),
      changesMarkers: false,
      moves: Object.keys({ ...HARMLESS_MOVES, ...CACHE_EDITS }).filter((move) => !/speed|switchModel|ForOneTurn/.test(move)),
      pauses: { short: 2, long: 2, overMinutes: 3 },
      models: ["claude-fable-5-1"],
      systemSizes: [1500, 5000],
    });
    // Each client holds one conversation, and shares no prefix, so that it is clear who pings what.
    const unshared = scripts.map(({ products, clients, steps }) => ({
      products: clients.map(() => products[0]),
      clients: clients.map((client, product) => ({ ...client, product })),
      steps: steps.map((step) => ({ ...step, restarts: false })),
    }));
    const pinging = await checkTraffic(unshared, 100, async (script) => {
      const records = playTraffic(script);
      const pings = listPings(script, records);
      const row = await expectPrice(records, "keep_alive", setLifetime([...records, ...pings], "5m"));
      expect(row.pings).toBe(pings.length);
      return pings.length > 0;
    });
    expect(pinging).toBeGreaterThan(0.5);
  });
});

test("what the cache did changes no status, no other finding's severity and no default gate", async () => {
  const withFaults = await checkTraffic(trafficScripts({ moves: [...HARMLESS, "date"] }), 200, async (script) => {
    const records = playTraffic(script);
    const withoutUsage = records.map((record) => ({
      ...record,
      response: { status: 200, body: { ...record.response.body, usage: undefined } },
    }));
    const summarise = ({ status, gate, conversations, doubts }) => ({
      status,
      gate,
      conversations: conversations.map((own) => own.status),
      doubts,
    });
    const { report } = await explain(records);
    const { report: blind } = await explain(withoutUsage);
    expect(blind.findings.filter(({ cause }) => isCacheFault(cause))).toEqual([]);
    expect(summarise(report)).toEqual(summarise(blind));
    return report.findings.some(({ cause }) => isCacheFault(cause));
  });
  expect(withFaults).toBeGreaterThan(0.1);
});

test("well-cached traffic gets no finding about the cache, and no advice", async () => {
  const scripts = trafficScripts({
    moves: HARMLESS,
    markers: fc.record({
      places: fc.constantFrom(["lastSystem", "automatic"], ["lastTool", "lastSystem", "previousTurn", "lastBlock"]),
      hourMarkers: fc.constant(0),
    }),
    changesMarkers: false,
    pauses: { short: 1 },
    calls: [0, 1, 2, 8],
    models: ["claude-fable-5-1", "claude-opus-4-8"],
    systemSizes: [1500, 5000],
    clocks: [false],
  });
  const withSeveralConversations = await checkTraffic(scripts, 150, async (script) => {
    const { findings, cache, conversations } = (await explain(playTraffic(script))).report;
    expect(findings.map(({ cause }) => cause).filter((cause) => cause.startsWith("cache_"))).toEqual([]);
    expect([cache.advice, cache.missed]).toEqual([null, []]);
    return conversations.length > 1;
  });
  expect(withSeveralConversations).toBeGreaterThan(0.5);
});

test("a log that is examined in the smallest parts gets the report of the whole", async () => {
  const splitWithFaults = await checkTraffic(trafficScripts(), 200, async (script) => {
    const log = await read(jsonLines(playTraffic(script)));
    const parts = new LogParts(log, { models, limits: readLimitsFromEnv({}), sizes: { whole: 0, part: 1 } });
    expect(omitRepeats(surveyLog(log, parts, { target: null, blocks: true }).report)).toEqual(log.report);
    return parts.count > 1 && log.report.findings.some(({ cause }) => isCacheFault(cause));
  });
  expect(splitWithFaults).toBeGreaterThan(0.1);
});

test("a log that is examined as it grows gets at each step the report of the whole", async () => {
  const withFaults = await checkTraffic(
    fc.tuple(trafficScripts(), fc.integer({ min: 1, max: 4 })),
    100,
    async ([script, size]) => {
      const lines = jsonLines(playTraffic(script));
      const growingLog = await read(lines);
      const referenceLog = await read(lines);
      const examiner = new Examiner({ models, target: null });
      const reportUpTo = (end: number, log, examineLog) => {
        for (const request of log.requests.slice(end - size, end)) request.importId = `upload ${end}`;
        const part = { ...log, requests: log.requests.slice(0, end), placements: log.placements.slice(0, end) };
        return buildReport(examineLog(part), part);
      };
      for (let end = size; end < script.steps.length + size; end += size) {
        const grown = reportUpTo(end, growingLog, (part) => examiner.examine(part));
        expect(grown).toEqual(reportUpTo(end, referenceLog, (part) => examine(part, { models, plain: true })));
      }
      return growingLog.report.findings.some(({ cause }) => isCacheFault(cause));
    },
  );
  expect(withFaults).toBeGreaterThan(0.1);
});
