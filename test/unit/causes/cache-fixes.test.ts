import { describe, expect, test } from "vitest";
import { collectObjects } from "@/lib/model/blocks";
import { isCacheFault } from "@/lib/model/cache-faults";
import { applyFix } from "@/test/support/apply-fix";
import { text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import { CACHE_EXAMPLES } from "./cache-examples";
import { ENDPOINT_NAMES, mark, type PlannedCall, planCalls, send, writeProse } from "./cache-scenarios";

/**
 * Applies the fix of each cache fault to every request of its client, and sends that traffic to the simulator again. The API must
 * accept it, the fault must be gone, the input must cost less, and no thinking and nothing of the prompt may be lost.
 */

/** The fixes of these examples are only advice. */
const ADVICE_ONLY = ["a tool for each user", "a short system prompt", "behind a gateway"];

const listMarked = (body) =>
  [...collectObjects([body.tools, body.system, body.messages]), body].filter((part) => part.cache_control);

function useAllMarkers(body) {
  for (const tool of body.tools.slice(0, 4 - listMarked(body).length)) mark(tool);
}

function raiseLifetimes(body) {
  for (const part of listMarked(body)) part.cache_control.ttl = "1h";
}

/** What else the client does with markers. None of this changes its fault. */
const HABITS = {
  "as it is": () => {},
  "with four markers in use": useAllMarkers,
  "with one-hour markers": raiseLifetimes,
  "with four one-hour markers": (body) => [useAllMarkers(body), raiseLifetimes(body)],
  "with a one-hour marker before the others": (body) => (body.tools[0].cache_control = { type: "ephemeral", ttl: "1h" }),
};

/** A step names the varying lines of one call. In another call, the client moves the lines that stand in their places. */
function adaptStep(step, shown, body) {
  if (step.do !== "move_lines") return step;
  const readLines = (request) =>
    step.path
      .split(".")
      .reduce((value, key) => value[key], request)
      .text.split("\n");
  return { ...step, lines: step.lines.map((line) => readLines(body)[readLines(shown).indexOf(line)]) };
}

/** The calls of a client that follows the fix. */
function followFix(calls: PlannedCall[], { cause, fix: { steps }, firstRequest: { index } }): PlannedCall[] {
  const shown = calls[index].body;
  const fixed = calls.map((call, at) => {
    // This fix is for the wide turn alone.
    if (cause === "cache_marker_out_of_reach" && at !== index) return call;
    return {
      ...call,
      body: applyFix(
        steps.map((step) => adaptStep(step, shown, call.body)),
        call.body,
        null,
      ),
    };
  });
  if (!steps.some((step) => step.do === "warm_up")) return fixed;
  return [{ atMs: -3000, body: { ...shown, max_tokens: 0 }, content: [] }, ...fixed];
}

/** All that the model is told, by who says it. Markers and the order of lines, tools and keys do not count. */
function listSaid({ system, tools, messages }): string[] {
  const spell = (part) => JSON.stringify(part, (key, value) => (key === "cache_control" ? undefined : value));
  const listLines = (speaker: string, parts) =>
    parts.flatMap((part) => part.text?.split("\n") ?? [...spell(part)].sort().join("")).map((line) => `${speaker}: ${line}`);
  const inMessages = messages.flatMap(({ role, content }, index) => listLines(`${role} ${index}`, content));
  return [...listLines("tool", tools), ...listLines("system", system), ...inMessages].sort();
}

const getInputUsd = ({ cache }): number => cache.policies[0].inputUsd;

async function expectFixWorks(cause: string, calls: PlannedCall[], endpoint: string) {
  const { report: before } = await judge(send(calls, { endpoint }));
  expect(before.findings.map((finding) => finding.cause)).toEqual([cause]);
  expect(before.gate.passed).toBe(true);

  const fixed = followFix(calls, before.findings[0]);
  const { report: after } = await judge(send(fixed, { endpoint }));
  expect(after.findings.map(({ message }) => message)).toEqual([]);
  expect(after.status).toBe(before.status);
  expect(getInputUsd(after)).toBeLessThan(getInputUsd(before) * 0.9);
  const listVerdicts = ({ requests }) => requests.flatMap(({ blocks }) => blocks.map(({ verdict }) => verdict));
  expect(listVerdicts(after)).toEqual(listVerdicts(before).map(() => "valid"));
  expect(fixed.slice(-calls.length).map(({ body }) => listSaid(body))).toEqual(calls.map(({ body }) => listSaid(body)));
}

const EXAMPLES = Object.entries(CACHE_EXAMPLES).flatMap(([cause, { finds }]) => finds.map((example) => ({ cause, ...example })));

describe.each(EXAMPLES.filter(({ name }) => !ADVICE_ONLY.includes(name)))("the fix of $cause $name", ({ cause, plan }) => {
  const [{ body: first }] = plan();
  // Bedrock's runtime refuses a top-level marker.
  const endpoints = first.cache_control ? ["anthropic", "gateway"] : ENDPOINT_NAMES;
  const habits = listMarked(first).length > 0 ? Object.keys(HABITS) : ["as it is"];

  test.each(habits)("works for the client %s", async (habit) => {
    // By default each habit is tried on the Claude API and on one other endpoint, which rotates.
    const other = endpoints[1 + (habits.indexOf(habit) % (endpoints.length - 1))];
    for (const endpoint of IS_THOROUGH ? endpoints : ["anthropic", other]) {
      const calls = plan();
      for (const { body } of calls) HABITS[habit](body);
      await expectFixWorks(cause, calls, endpoint).catch((error) => {
        throw Object.assign(error, { message: `On ${endpoint}: ${error.message}` });
      });
    }
  });
});

test.each(EXAMPLES.filter(({ name }) => ADVICE_ONLY.includes(name)))(
  "the fix of $cause $name has no steps",
  async ({ plan, dropsMarkers }) => {
    const { findings } = (await judge(send(plan(), { dropsMarkers }))).report;
    expect(findings.map(({ fix }) => fix.steps)).toEqual([[]]);
  },
);

test("a prefix that is lengthened to the minimum, as advised, costs less than the short one", async () => {
  const judgeWithSystem = async (tokens: number) =>
    (await judge(send(planCalls((body) => (body.system = [mark(text(writeProse("Rule", tokens)))]))))).report;
  const short = await judgeWithSystem(200);
  const long = await judgeWithSystem(400);
  expect([short, long].map(({ findings }) => findings.some(({ cause }) => isCacheFault(cause)))).toEqual([true, false]);
  expect(getInputUsd(long)).toBeLessThan(getInputUsd(short));
});
