import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { computeResultStamp } from "@/lib/engine";
import { readModelFile } from "@/lib/model/model-file";
import { BUILT_IN_MODELS, toPlainModelId } from "@/lib/model/models";
import { ADAPTIVE, Agent, changeDate } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";
import { scratch } from "@/test/support/scratch";

const switchTo = (model) => (body) => (body.model = `claude-${model}`);

/** A dot means that the row's model can read the thinking blocks of the column's model. */
const READS = `
              o56 s56 f52 m52 f51 m51 o55 s55 h55 f5  m5  o5  o48
  opus-5-6    .   .   .   .   m   m   .   .   .   m   m   .   .
  sonnet-5-6  m   .   m   m   m   m   .   .   .   m   m   .   .
  fable-5-2   m   m   .   .   .   .   .   .   .   .   .   .   .
  mythos-5-2  m   m   .   .   .   .   .   .   .   .   .   .   .
  fable-5-1   m   m   m   m   .   .   .   m   m   .   .   .   .
  mythos-5-1  m   m   m   m   .   .   .   m   m   .   .   .   .
  opus-5-5    m   m   m   m   m   m   .   .   .   m   m   .   .
  sonnet-5-5  m   m   m   m   m   m   m   .   .   m   m   m   .
  haiku-5-5   m   m   m   m   m   m   m   m   .   m   m   m   .
  fable-5     m   m   m   m   m   m   m   m   m   .   .   .   .
  mythos-5    m   m   m   m   m   m   m   m   m   .   .   .   .
  opus-5      m   m   m   m   m   m   m   m   m   m   m   .   .
  opus-4-8    m   m   m   m   m   m   m   m   m   m   m   m   .`
  .trim()
  .split("\n")
  .slice(1)
  .map((row) => row.trim().split(/\s+/));

test.each(READS)("what %s reads", async (reader, ...expected) => {
  const cells = READS.map(async ([producer]) =>
    (await judge(new Agent().edit(switchTo(producer)).turn().edit(switchTo(reader)).turn())).grid[0].at(-1),
  );
  expect(await Promise.all(cells)).toEqual(expected);
});

test.each([
  ["opus-5-6", "medium", "unknown"],
  ["sonnet-5-6", "medium", "unknown"],
  ["fable-5-2", "high", "unknown"],
  ["mythos-5-2", "high", "unknown"],
  ["fable-5-1", "high", "flagged"],
  ["mythos-5-1", "high", "flagged"],
  ["opus-5-5", "medium", "flagged"],
  ["sonnet-5-5", "high", "flagged"],
  ["haiku-5-5", "medium", "flagged"],
  ["fable-5", "high", "kept"],
  ["opus-5", "high", "kept"],
  ["haiku-4-5", "high", "kept"],
])("%s runs at %s effort, and a mismatch that got a 200 is %s", async (model, effort, fate) => {
  const { view } = await judge(new Agent({ thinking: ADAPTIVE }).edit(switchTo(model)).turn().edit(changeDate).turn());
  expect([view.requests[0].effort, view.blocks[0].runs[0].fate]).toEqual([effort, fate]);
});

test("blocks come back when the conversation returns to their model", async () => {
  const { grid, findings } = await judge(new Agent().turn().edit(switchTo("opus-5-5")).turn().edit(switchTo("fable-5-1")).turn());
  expect(grid.slice(0, 2)).toEqual(["+ m .", "_ + ."]);
  expect(findings).toMatchObject([{ cause: "model_switch", severity: "loss", blocksLost: 1 }]);
});

test("an unlisted model is compared as if it checked, predicts no model drop, and has no price", async () => {
  const { grid, remarks, report } = await judge(
    new Agent().edit(switchTo("lyric-9")).turn().edit(switchTo("lyric-10")).turn().edit(changeDate).turn(),
  );
  expect([grid[0], remarks, report.cost.billedUsd]).toEqual(["+ . x", ["model_unconfirmed"], null]);
});

test.each([
  ["anthropic.claude-opus-5-5", "claude-opus-5-5"],
  ["us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5"],
  ["global.anthropic.claude-sonnet-5-5-v2:0", "claude-sonnet-5-5"],
  ["claude-haiku-4-5@20251001", "claude-haiku-4-5"],
  ["anthropic/claude-opus-5.5", "claude-opus-5-5"],
  ["claude-fable-5-1[1m]", "claude-fable-5-1"],
  ["claude-sonnet-4-20250514", "claude-sonnet-4"],
  ["claude-fable-5-2-fast", "claude-fable-5-2"],
  ["claude-lyric-9-fast", "claude-lyric-9-fast"],
  ["in-house-model", "in-house-model"],
])("%s is %s", (spelling, id) => expect(toPlainModelId(BUILT_IN_MODELS, spelling)).toBe(id));

test("an id that names fast mode doubles the price, unless the operator prices that id", async () => {
  const billed = async (model: string, models = BUILT_IN_MODELS) =>
    (await judge(new Agent({ model }).turn(), undefined, models)).report.cost.billedUsd;
  // 100 input tokens at $8 and 1,000 output tokens at $40 a million.
  expect([await billed("claude-fable-5-2"), await billed("claude-fable-5-2-fast")]).toEqual([
    expect.closeTo(0.0408, 8),
    expect.closeTo(0.0816, 8),
  ]);

  const file = scratch()("models.json");
  const entry = { like: "claude-fable-5-2", price: { input: 1, cacheRead: 0.1, output: 2 } };
  writeFileSync(file, JSON.stringify({ models: { "claude-fable-5-2-fast": entry } }));
  expect(await billed("claude-fable-5-2-fast", readModelFile(file))).toBeCloseTo(0.0021, 8);
});

test("an operator's file extends the table, and makes stored results stale", async () => {
  const file = scratch()("models.json");
  const entry = { like: "claude-opus-5-5", aliases: ["house-opus"], price: { input: 1, cacheRead: 0.1, output: 2 } };
  writeFileSync(file, JSON.stringify({ models: { "claude-opus-7": entry } }));
  const models = readModelFile(file);
  const { report } = await judge(new Agent({ model: "house-opus" }).turn(), undefined, models);
  expect(report.requests[0]).toMatchObject({ model: "claude-opus-7", effort: "medium" });
  expect(report.cost.billedUsd).toBeCloseTo(0.0021, 8);
  expect(computeResultStamp(models)).not.toBe(computeResultStamp(BUILT_IN_MODELS));
  expect((await judge(new Agent({ model: "house-opus" }).turn())).remarks).toEqual(["model_unconfirmed"]);

  writeFileSync(file, JSON.stringify({ models: { x: { chek: "none" } } }));
  expect(() => readModelFile(file)).toThrow(/PREFIXSCOPE_MODELS.*chek/);
});
