import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sumBy } from "@/lib/base/maps";
import { formatCache } from "@/lib/cli/check/cache-lines";
import { answerQuery } from "@/lib/engine";
import { Agent, changeDate, image, Transcript, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { runCount } from "@/test/support/thoroughness";

/** Logs with markers, and with counts that are written out by hand. The simulator plays no part, so odd answers are possible too. */

const MARKER = { type: "ephemeral" };
const HOUR = { type: "ephemeral", ttl: "1h" };
const RULES = "Answer with care.\n".repeat(400);

function used(read, written, more = {}) {
  const usage = { input_tokens: 3, cache_read_input_tokens: read, cache_creation_input_tokens: written, output_tokens: 10 };
  return { usage: { ...usage, ...more } };
}
const usedForAnHour = (read, written) => used(read, written, { cache_creation: { ephemeral_1h_input_tokens: written } });
const wait = (agent, minutes) => agent.edit(() => (agent.log.clock += minutes * 60_000));
const createLoop = (body = {}) => new Agent({ cache_control: MARKER, ...body });
/** Leaves entries of 5,000, 6,000 and 7,000 tokens. */
const warm = (agent = createLoop()) => agent.turn(used(0, 5000)).turn(used(5000, 1000)).turn(used(6000, 1000));
const clearResult = (index) => (b) => (b.messages[index].content[0].content = "Cleared.");

/** Calls of one turn each, which share a marked system prompt. Each is `[minutes of pause, answer]`. */
function playCalls(calls, marker = MARKER, body = {}) {
  const log = new Transcript();
  for (const [index, [minutes, answer]] of calls.entries()) {
    const system = [{ ...text(RULES), cache_control: marker }];
    const agent = new Agent({ system, tools: [], messages: [{ role: "user", content: `Question ${index}?` }], ...body }, log);
    wait(agent, minutes).turn({ content: [text(`Answer ${index}.`)], ...answer });
  }
  return log;
}

async function explain(source) {
  const result = await judge(source instanceof Transcript ? String(source) : source);
  const { cost, cache } = result.report;
  return {
    ...result,
    cache,
    reasons: Object.fromEntries(cost.rewrites.map(({ reason, tokens }) => [reason, tokens])),
    usd: Object.fromEntries(cache.policies.map(({ policy, inputUsd }) => [policy, inputUsd])),
    pane: (requestIndex) => answerQuery(result.examination, { kind: "request", requestIndex }).cache,
  };
}

describe("an edit bears what would have been read without it", () => {
  test("all of the parent's entry, although the shorter entries have expired", async () => {
    const agent = wait(wait(warm(), 4).turn(used(7000, 1000)), 4).edit(clearResult(2));
    const { reasons, cache } = await explain(agent.turn(used(0, 8500)));
    expect(reasons).toEqual({ tool_result_changed: 8000 });
    expect(cache.reads).toMatchObject({ judged: 5, agreed: 5 });
  });

  test("nothing, if the parent's entry had expired", async () => {
    expect((await explain(wait(warm(), 6).edit(changeDate).turn(used(0, 8000)))).reasons).toEqual({ cache_expired: 7000 });
  });

  test("only the part that was kept for an hour, after a long pause", async () => {
    const agent = createLoop({ system: [{ ...text("Be brief.\nToday is 2026-10-05."), cache_control: HOUR }] });
    agent.turn(used(0, 5000, { cache_creation: { ephemeral_1h_input_tokens: 3000 } }));
    const { reasons } = await explain(wait(agent, 20).edit(changeDate).turn(used(0, 6000)));
    expect(reasons).toEqual({ system_changed: 3000, cache_expired: 2000 });
  });

  test("nothing, if the turn also added too much for its marker to reach back", async () => {
    const agent = warm().edit(changeDate);
    agent.messages.at(-1).content.push(...Array.from({ length: 20 }, (_, index) => text(`Note ${index}.`)));
    expect((await explain(agent.turn(used(0, 9000)))).reasons).toEqual({ cache_marker_out_of_reach: 7000 });
  });

  test("only what lies before another change that was sure to lose the rest", async () => {
    const agent = createLoop({ system: [{ ...text(`${RULES}Today is 2026-10-05.`), cache_control: MARKER }] });
    const chooseNoTool = (b) => (b.tool_choice = { type: b.tool_choice?.type === "none" ? "auto" : "none" });
    agent.turn(used(0, 5000)).edit(chooseNoTool).turn(used(4900, 1100));
    const { reasons } = await explain(agent.edit(changeDate).edit(chooseNoTool).turn(used(0, 7000)));
    expect(reasons).toEqual({ system_changed: 4900, cache_only: 100 + 1100 });
  });

  test("not an intact entry that was missed too", async () => {
    const { reasons, cache } = await explain(warm().edit(clearResult(4)).turn(used(0, 8000)));
    expect(reasons).toEqual({ cache_unexplained: 6000, tool_result_changed: 1000 });
    expect(cache.reads).toMatchObject({ judged: 4, agreed: 3 });
  });
});

describe("a reason that is no finding", () => {
  test.each([
    ["images_changed", (b) => b.messages.at(-1).content.push(image("aGk="))],
    ["citations_changed", (b) => b.messages.at(-1).content.push({ type: "document", source: {}, citations: { enabled: true } })],
    ["cache_lifetime_raised", (b) => (b.cache_control = HOUR)],
  ])("%s is predicted and named", async (reason, change) => {
    const { reasons, cache } = await explain(warm().edit(change).turn(used(0, 8000)));
    expect(reasons).toEqual({ [reason]: 7000 });
    expect(cache.reads).toMatchObject({ judged: 4, agreed: 4 });
  });

  test("a marker that is added to the system prompt explains no miss", async () => {
    const agent = warm().edit((b) => (b.system[0].cache_control = MARKER));
    const { reasons, remarks } = await explain(agent.turn(used(0, 8000)));
    expect(reasons).toEqual({ cache_unexplained: 7000 });
    expect(remarks).toEqual([]);
  });

  test("a difference that might lose the cache is not blamed beside one that is sure to", async () => {
    const agent = warm().edit((b) => {
      b.system[0].text += "\n";
      b.messages.at(-1).content.push(image("aGk="));
    });
    expect((await explain(agent.turn(used(0, 8000)))).reasons).toEqual({ images_changed: 7000 });
  });

  test("a last marker that moves back cannot find the parent's entry", async () => {
    const agent = warm().edit((b) => {
      delete b.cache_control;
      b.messages[3].content[1].cache_control = MARKER;
    });
    expect((await explain(agent.turn(used(6000, 200)))).reasons).toEqual({ cache_marker_moved_back: 200 });
  });
});

describe("the look-back", () => {
  const callMany = (agent) => ({ content: Array.from({ length: 12 }, () => agent.call()), ...used(0, 5000) });

  test.each([
    ["https://api.anthropic.com/v1/messages", { cache_unexplained: 5000 }],
    ["https://us-east5-aiplatform.googleapis.com/v1/models/claude:rawPredict", { cache_marker_out_of_reach: 5000 }],
  ])("counts 12 parallel calls and their results as %s does", async (url, reasons) => {
    const agent = Object.assign(createLoop(), { request: { url } });
    expect((await explain(agent.turn(callMany(agent)).turn(used(0, 9000)))).reasons).toEqual(reasons);
  });
});

describe("what the model cannot predict is labelled, and never blamed", () => {
  test("a warm start", async () => {
    const { cache, reasons, view } = await explain(createLoop().turn(used(4000, 1000)).turn(used(5000, 1000)));
    expect(cache.reads).toEqual({ judged: 1, agreed: 1, warm: 1, summed: 0 });
    expect(view.requests.map(({ cacheNote }) => cacheNote)).toEqual(["warm", undefined]);
    expect(reasons).toEqual({});
  });

  test("an entry that lingers", async () => {
    const { cache, usd } = await explain(wait(warm(), 7).turn(used(7000, 1000)));
    expect(cache.reads).toMatchObject({ judged: 3, agreed: 3, warm: 1 });
    expect(usd["5m"]).toBeCloseTo(usd.as_logged, 10);
  });

  test("a server tool's sum, in the turn itself and in the next", async () => {
    const search = [
      { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} },
      { type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [] },
      text("Found it."),
    ];
    const agent = warm()
      .turn({ content: search, ...used(21_000, 4000) })
      .turn(used(10_500, 600));
    const { cache, reasons, usd } = await explain(agent);
    expect(cache.reads).toEqual({ judged: 3, agreed: 3, warm: 0, summed: 1 });
    expect(reasons).toEqual({});
    expect(usd["5m"]).toBeCloseTo(usd.as_logged, 10);
  });

  test("markers that a gateway adds", async () => {
    const { cache, remarks, pane } = await explain(warm(new Agent()));
    expect(cache.reads.judged).toBe(0);
    expect(remarks).toEqual([]);
    expect(pane(1)).toMatchObject({ markersHidden: true, markers: [], predicted: null });
  });

  test("counts from which a logger has left the cached tokens out", async () => {
    const { remarks } = await explain(playCalls([0, 0, 0].map((pause) => [pause, { usage: { input_tokens: 12 } }])));
    expect(remarks).toEqual([]);
  });
});

describe("a turn's pane", () => {
  test("says what each marker found, and learns a size from a later read", async () => {
    const agent = createLoop({ system: [{ ...text(RULES), cache_control: MARKER }] });
    agent.turn(used(0, 2000)).turn(used(2000, 300));
    const before = await explain(agent);
    expect(before.pane(1).markers).toMatchObject([
      { path: "system.0", result: "renewed", estimated: true },
      { path: "messages.2.content.0", automatic: true, result: "read", foundPath: "messages.0.content.0", tokens: 2300 },
    ]);

    const after = await explain(agent.edit((b) => (b.tool_choice = { type: "none" })).turn(used(1950, 700)));
    expect(after.pane(1).markers[0]).toMatchObject({ tokens: 1950, estimated: false });
    expect(after.pane(2)).toMatchObject({ verdict: "agreed", markers: [{ result: "read" }, { result: "new" }] });
  });

  test("names an expired entry", async () => {
    const { pane } = await explain(wait(warm(), 6).turn(used(0, 8000)));
    expect(pane(3)).toMatchObject({ markers: [{ result: "expired" }], rewrites: [{ reason: "cache_expired", tokens: 7000 }] });
  });
});

describe("lifetimes", () => {
  const cold = used(0, 2000);
  const pausing = (minutes) => [0, minutes, minutes, minutes].map((pause) => [pause, cold]);
  /** Fable 5.1 costs $10 a million tokens, and $0.25 a million reads. */
  const priceTokens = ({ input = 12, fiveMinutes = 0, hour = 0, read = 0 }) =>
    expect.closeTo((10 * (input + 1.25 * fiveMinutes + 2 * hour) + 0.25 * read) / 1e6, 10);

  test("are priced for the same traffic, and the cheapest is advised", async () => {
    const { usd, cache, reasons } = await explain(playCalls(pausing(20)));
    expect(reasons).toEqual({ cache_expired: 6000 });
    expect(usd).toEqual({
      as_logged: priceTokens({ fiveMinutes: 8000 }),
      "5m": priceTokens({ fiveMinutes: 8000 }),
      "1h": priceTokens({ hour: 2000, read: 6000 }),
      keep_alive: priceTokens({ input: 12 + 12 * 3, fiveMinutes: 2000, read: 15 * 2000 }),
    });
    expect(cache.advice.policy).toBe("keep_alive");
  });

  test("pings are not advised for requests that cannot be sent without output", async () => {
    const { usd, cache } = await explain(playCalls(pausing(20), MARKER, { output_config: { format: { type: "json_schema" } } }));
    expect(usd.keep_alive).toBe(usd["5m"]);
    expect(cache.advice.policy).toBe("1h");
  });

  test("pings give up in a pause of days, and are paid for", async () => {
    const { cache } = await explain(playCalls(pausing(3000)));
    expect(cache.policies.at(-1).pings).toBe(3 * 49);
    expect(cache.advice).toBeNull();
  });

  test("pings keep only the last request's entry, so they do not make up for an edit", async () => {
    const agent = wait(wait(warm(), 4).turn(used(7000, 1000)), 4).edit(clearResult(4));
    const { usd } = await explain(agent.turn(used(0, 8500)));
    expect(usd.keep_alive).toBeCloseTo(usd.as_logged, 10);
  });

  test("a miss that nothing explains is no saving", async () => {
    const { usd, cache } = await explain(playCalls(pausing(2)));
    expect(usd["5m"]).toBeCloseTo(usd.as_logged, 10);
    expect(usd["1h"]).toBeGreaterThan(usd.as_logged);
    expect(cache.advice).toBeNull();
  });

  test("5 minutes are not advised where hidden markers may need their hour", async () => {
    const calls = [[0, usedForAnHour(0, 2000)], ...Array(3).fill([20, used(2000, 0)])];
    expect((await explain(playCalls(calls, null))).cache.advice).toBeNull();
  });

  test.each([
    [2, "5m"],
    [0.5, undefined],
  ])("an hour is too long for turns %d minutes apart, if the log is long enough to show it", async (minutes, policy) => {
    const agent = createLoop({ cache_control: HOUR }).turn(usedForAnHour(0, 5000));
    for (const read of [5000, 6000, 7000]) wait(agent, minutes).turn(usedForAnHour(read, 1000));
    expect((await explain(agent)).cache.advice?.policy).toBe(policy);
  });

  test("are not priced without times", async () => {
    const log = playCalls(pausing(20));
    for (const record of log.records) delete record.timestamp;
    const { usd, cache, reasons } = await explain(log);
    expect(usd).toMatchObject({ "5m": null, "1h": null, keep_alive: null });
    expect(cache.advice).toBeNull();
    expect(reasons).toEqual({ cache_unexplained: 6000 });
  });
});

test.each([
  ["req_011", ["cache_marker_missing"]],
  ["req_synthetic_011", []],
])("an agent without markers is told so only about real calls: %s", async (id, causes) => {
  const agent = new Agent().turns(4, { usage: { input_tokens: 5000, output_tokens: 10 } });
  for (const { response } of agent.log.records) response.headers = { "request-id": id };
  expect((await judge(agent)).remarks).toEqual(causes);
});

describe("what is printed", () => {
  test("a well-cached log gets two lines and no advice", async () => {
    expect(formatCache((await judge(warm())).report)).toEqual([
      expect.stringContaining("agreed with usage on 3 of 3 reads"),
      expect.stringMatching(/^Input cost by cache lifetime \(estimate\)/),
    ]);
  });

  test("a log that does not use the cache gets none", async () => {
    expect(formatCache((await judge(new Agent().turns(2))).report)).toEqual([]);
  });

  test("the API's cache_miss_reason shows even where nothing was rewritten", async () => {
    const agent = warm().turn({ ...used(7000, 0), diagnostics: { cache_miss_reason: { type: "tools_changed" } } });
    expect(formatCache((await judge(agent)).report)).toContain("The API's cache_miss_reason: tools_changed on 1 request.");
  });

  test("a log without thinking opens with the cache", async () => {
    const { report } = await judge(String(playCalls([0, 20].map((pause) => [pause, used(0, 2000)]))));
    expect(report.status).toBe("untested");
    expect(report.headline).toEqual([expect.stringMatching(/^The prompt cache wrote 2,000 tokens again/), expect.any(String)]);
  });
});

test("whatever the counts say, the reasons add up, and the lifetime that the log used costs what the log cost", async () => {
  const counts = fc.constantFrom(0, 600, 2000, 5000, 7000);
  const step = fc.record({
    agent: fc.nat(2),
    minutes: fc.constantFrom(-0.166, -0.13, 0, 4, 6, 70),
    change: fc.constantFrom("none", "none", "date", "result", "wide"),
    read: fc.oneof(fc.constant("parent"), counts),
    written: counts,
  });
  const CHANGES = {
    none: () => {},
    date: changeDate,
    result: (b) => b.messages.length > 2 && clearResult(2)(b),
    wide: (b) => b.messages.at(-1).content.push(...Array.from({ length: 20 }, (_, index) => text(`Note ${index}.`))),
  };
  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 10 }), fc.nat(2), async (steps, markers) => {
    const log = new Transcript();
    const system = [{ ...text(`${RULES}Today is 2026-10-05.`), cache_control: markers > 1 ? MARKER : null }];
    const agents = [0, 1, 2].map((index) => {
      const messages = [{ role: "user", content: [text(`Task ${index}.`)] }];
      return { agent: new Agent({ system, messages, cache_control: markers > 0 ? MARKER : null }, log), cached: 0 };
    });
    for (const { agent, minutes, change, read, written } of steps) {
      const played = agents[agent];
      const tokens = read === "parent" ? played.cached : read;
      wait(played.agent, minutes).edit(CHANGES[change]).turn(used(tokens, written));
      played.cached = tokens + written;
    }
    const { report, usd, view } = await explain(log);
    const { cost, findings } = report;
    const remainder = cost.rewrites.filter(({ hasFinding }) => !hasFinding);
    expect(sumBy(findings, (f) => f.rewrittenTokens) + sumBy(remainder, (row) => row.tokens)).toBe(cost.rewrittenTokens);
    expect(sumBy(findings, (f) => f.missedTokens)).toBe(cost.missedTokens);
    for (const { rewrittenTokens = 0, missedWriteTokens = 0, cacheWriteTokens } of view.requests)
      expect(rewrittenTokens + missedWriteTokens).toBeLessThanOrEqual(cacheWriteTokens);
    expect(usd["5m"]).toBeCloseTo(usd.as_logged, 10);
  });
  await fc.assert(property, { seed: 20270101, numRuns: runCount(750) });
});

describe("calls that begin alike", () => {
  const PROSE = Array.from({ length: 200 }, (_, index) => `Rule ${"abcdefghij"[index % 10]}${index} holds.`);
  const NAMES = ["Ash", "Birch", "Cedar", "Date palm", "Elm", "Fir"];
  const marked = (words) => [{ ...text(words), cache_control: MARKER }];

  /** Six calls of 2,000 tokens, which read only what an equal call wrote. */
  async function findFaults(createBody) {
    const log = new Transcript();
    const sent = new Set();
    for (const index of NAMES.keys()) {
      const body = { tools: [], messages: [{ role: "user", content: `Question ${index}?` }], ...createBody(index) };
      const key = JSON.stringify([body.system, body.messages[0].content[0]?.text]);
      new Agent(body, log).turn({ content: [text(`Answer ${index}.`)], ...(sent.has(key) ? used(2000, 0) : used(0, 2000)) });
      sent.add(key);
    }
    return (await explain(log)).report.findings.map(({ cause, missedTokens }) => `${cause} ${missedTokens}`);
  }

  test("a name at both ends of one long line is a varying part", async () => {
    const faults = await findFaults((index) => ({
      system: marked(`Hi ${NAMES[index]}. ${PROSE.join(" ")} Bye ${NAMES[index]}.`),
    }));
    expect(faults).toEqual(["cache_prefix_varies 10000"]);
  });

  test("a clock in the system prompt also bears the marked document after it", async () => {
    const faults = await findFaults((index) => ({
      system: `It is 09:0${index}.\n${PROSE.join("\n")}`,
      messages: [{ role: "user", content: [...marked(RULES), text(`Question ${index}?`)] }],
    }));
    expect(faults).toEqual(["cache_prefix_varies 10000"]);
  });

  test.each([
    ["tenants that take turns", (index) => `For ${NAMES[index % 3]}.\n${PROSE.join("\n")}`],
    ["tables of other numbers", (index) => PROSE.map((_, row) => `row,${row * 7 + index * 10_000},ok`).join("\n")],
    ["records in one format", (index) => PROSE.map((line, row) => (row % 5 ? line : `${NAMES[index]} ${row}`)).join("\n")],
  ])("%s are no fault", async (_, write) => {
    expect(await findFaults((index) => ({ system: marked(write(index)) }))).toEqual([]);
  });
});
