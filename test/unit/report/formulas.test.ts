import fc from "fast-check";
import { expect, test } from "vitest";
import { formatCsv } from "@/components/charts/chart-table";
import { EFFORTS } from "@/lib/model/api-terms";
import { Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { runCount } from "@/test/support/thoroughness";

const number = (printed: string) => Number(printed.replace(/[$,]/g, "").replace("−", "-"));

/** What a reader's calculator makes of a printed sum. */
function calculate(sum: string) {
  const arithmetic = sum
    .replace(/[a-z$,]/g, "")
    .replace(/([\d.]+)²/g, "($1 ** 2)")
    .replaceAll("×", "*")
    .replaceAll("−", "-")
    .replaceAll("√", "Math.sqrt");
  return new Function(`return ${arithmetic}`)();
}

/** The results of a formula's sums by label, each checked against its own line. */
function resultsOf({ inputs }) {
  const sums = inputs.flatMap(({ label, value }) => {
    const [sum, result, more] = value.split(" = ");
    return result && !more && /^[\d($]/.test(sum) ? { label, sum, result: number(result), money: result.startsWith("$") } : [];
  });
  for (const { sum, result, money } of sums)
    expect(Math.abs(calculate(sum) - result), sum).toBeLessThan(money ? 2e-5 : 0.1 + Math.abs(result) / 2000);
  return sums;
}

const turn = fc.record({
  output: fc.integer({ min: 1, max: 9000 }),
  read: fc.integer({ min: 0, max: 3000 }),
  written: fc.integer({ min: 0, max: 3000 }),
  effort: fc.constantFrom(...EFFORTS),
  model: fc.constantFrom("claude-fable-5-1", "claude-fable-5-1", "claude-fable-5-2"),
  edits: fc.boolean(),
});
const conversations = fc.array(fc.array(turn, { minLength: 1, maxLength: 14 }), { minLength: 1, maxLength: 3 });

function play(scripts) {
  const { log } = new Agent();
  for (const [index, turns] of scripts.entries()) {
    const agent = new Agent({ messages: [{ role: "user", content: [text(`Task ${index}`)] }] }, log);
    for (const { output, read, written, effort, model, edits } of turns) {
      if (edits) agent.edit(changeDate);
      Object.assign(agent.body, { model, output_config: { effort } });
      agent.turn({
        usage: { input_tokens: 7, output_tokens: output, cache_read_input_tokens: read, cache_creation_input_tokens: written },
      });
    }
  }
  return String(log);
}

test("the sums that a formula lists are right, and give its figure", async () => {
  const property = fc.asyncProperty(conversations, async (scripts) => {
    const { cost } = (await judge(play(scripts))).view;
    const { billed, extraOutput, rewrites, whatIf } = cost.formulas;
    expect(resultsOf(billed).at(-1).result).toBeCloseTo(cost.billedUsd, 5);
    expect(resultsOf(rewrites).reduce((sum, { result }) => sum + result, 0)).toBeCloseTo(cost.rewriteUsd, 5);
    expect(resultsOf(whatIf)[0].result).toBe(cost.baselineOutputTokens);

    const worked = resultsOf(extraOutput);
    const outputs = worked.filter(({ label }) => label === "Extra output");
    const caps = extraOutput.inputs.filter(({ label }) => label === "Cap").map(({ value }) => number(value.split(" ")[0]));
    const byHand = outputs.reduce((sum, { result }, index) => sum + Math.min(result, caps[index]), 0);
    expect(Math.abs(byHand - cost.extraOutputTokens)).toBeLessThanOrEqual(0.55 * outputs.length);
    expect(worked.find(({ money }) => money)?.result ?? 0).toBeCloseTo(cost.extraOutputUsd, 5);
  });
  await fc.assert(property, { seed: 12, numRuns: runCount(60) });
});

const plain = { read: 0, written: 0, effort: "high", model: "claude-fable-5-1", edits: false };

test("the comparison of a user's own turns lists its difference and its margin", async () => {
  const turns = Array.from({ length: 14 }, (_, index) => ({ ...plain, output: 300 + index * index * 9, edits: index % 2 === 1 }));
  const { comparison, formulas } = (await judge(play([turns]))).view.cost;
  const { mean, high } = comparison[0].difference;
  expect(resultsOf(formulas.comparison).map(({ result }) => result)).toEqual([
    expect.closeTo(mean, 0),
    expect.closeTo(high - mean, 0),
  ]);
});

test("at the one level in use, the what-if is the estimate itself, capped or not", async () => {
  const property = fc.asyncProperty(conversations, fc.constantFrom(...EFFORTS), async (scripts, effort) => {
    const { cost } = (await judge(play(scripts.map((turns) => turns.map((own) => ({ ...own, effort })))))).view;
    expect(cost.whatIf.find((row) => row.effort === effort).asLogged.tokens).toBe(cost.extraOutputTokens);
  });
  await fc.assert(property, { seed: 4, numRuns: runCount(40) });

  const lastTurn = [4000, 4000, 120].map((output, index) => ({ ...plain, effort: "max", output, edits: index === 2 }));
  const { cost } = (await judge(play([lastTurn]))).view;
  expect([cost.extraOutputTokens, cost.whatIf.at(-1).asLogged.tokens]).toEqual([120, 120]);
});

test("a CSV has no noise from sums of floats", async () => {
  expect(await formatCsv({ columns: ["USD"], rows: [[0.04189999999999999], [0.0000125], [1234567], [null]] })).toContain(
    "USD\n0.0419\n0.0000125\n1234567\n",
  );
});
