import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

const costOf = async (agent) => (await judge(agent)).report.cost;
const at = (effort, more = {}) => new Agent({ output_config: { effort }, ...more });
const level = (effort) => (b) => b.messages.push({ role: "system", content: [], output_config: { effort } });

describe("effort in force", () => {
  const efforts = async (agent) => (await judge(agent)).report.requests.map(({ effort }) => effort);

  test("a level right after new input governs that reply, and those after it", async () => {
    expect(await efforts(at("low").edit(level("max")).turns(2))).toEqual(["max", "max"]);
  });

  test("a level after tool results waits for new input", async () => {
    const agent = at("low")
      .turn()
      .edit(level("max"))
      .turn({ content: [text("Done with that.")] })
      .turn();
    expect(await efforts(agent)).toEqual(["low", "low", "max"]);
  });

  test("on-demand compaction discards the levels that it summarises", async () => {
    const agent = at("low").edit(level("max")).turn();
    const summary = { role: "assistant", content: [{ type: "compaction", content: "So far.", signature: "c3Vt" }] };
    expect(await efforts(agent.edit((b) => (b.messages = [summary, { role: "user", content: "Go on." }])).turn())).toEqual([
      "max",
      "low",
    ]);
  });
});

describe("extra output over ten turns of 1,000 tokens", () => {
  test.each([
    ["low", 244, 440],
    ["medium", 375, 884],
    ["high", 431, 934],
    ["xhigh", 1095, 2790],
    ["max", 1674, 4016],
  ])("at %s: %i for one loss, %i for a loss on every turn", async (effort, once, always) => {
    const everyTurn = at(effort);
    for (let turn = 0; turn < 10; turn++) everyTurn.turn().edit(changeDate);
    expect((await costOf(at(effort).turns(3).edit(changeDate).turns(7))).extraOutputTokens).toBe(once);
    expect((await costOf(everyTurn)).extraOutputTokens).toBe(always);
  });

  test("between the two it is interpolated", async () => {
    const agent = at("max").turns(2).edit(changeDate).turns(2).edit(changeDate).turns(2).edit(changeDate).turns(4);
    expect(await costOf(agent)).toMatchObject({ lossTurns: 3, extraOutputTokens: 2416 });
  });

  test("it is capped at the output from the first loss on", async () => {
    expect(
      (
        await costOf(
          at("max")
            .turns(9)
            .edit(changeDate)
            .turn({ usage: { output_tokens: 50 } }),
        )
      ).extraOutputTokens,
    ).toBe(50);
  });

  test("blocks that leave with their whole turn cost nothing", async () => {
    expect(
      (
        await costOf(
          at("max")
            .turns(5)
            .edit((b) => b.messages.splice(1))
            .turns(5),
        )
      ).extraOutputTokens,
    ).toBe(0);
  });

  test.each(["claude-fable-5-1", "claude-opus-5"])("what %s let pass is not paid yet", async (model) => {
    const cost = await costOf(at("high", { model, thinking: ADAPTIVE }).turns(3).edit(changeDate).turns(7));
    expect(cost).toMatchObject({ extraOutputTokens: 0, extraOutputTokensIfEnforced: 450 });
  });

  test("a what-if applies each level to the clean baseline", async () => {
    const { whatIf, baselineOutputTokens } = await costOf(at("high").turns(3).edit(changeDate).turns(7));
    expect(baselineOutputTokens).toBe(9569);
    expect(whatIf.map(({ once }) => [once.tokens, once.range])).toEqual([
      [239, null],
      [373, null],
      [431, null],
      [1177, [431, 1923]],
      [1923, null],
    ]);
  });
});

describe("billed", () => {
  const million = 1_000_000;

  test.each([
    ["input and output", "fable-5-1", { input_tokens: million, output_tokens: million }, 60],
    ["reads and five-minute writes", "opus-5-5", { cache_read_input_tokens: million, cache_creation_input_tokens: million }, 5.2],
    [
      "one-hour writes",
      "opus-5-5",
      { cache_creation_input_tokens: million, cache_creation: { ephemeral_1h_input_tokens: million } },
      8,
    ],
    ["a batch", "sonnet-5", { output_tokens: million, service_tier: "batch" }, 5],
    ["US inference", "sonnet-4-6", { output_tokens: million, inference_geo: "us" }, 16.5],
    ["fast mode", "opus-5", { output_tokens: million, speed: "fast" }, 50],
    ["a short prompt", "haiku-5-5", { input_tokens: 100_000 }, 0.01],
    [
      "a long prompt, cached tokens included",
      "haiku-5-5",
      { input_tokens: 1, cache_read_input_tokens: 100_000, output_tokens: million },
      2.5050005,
    ],
    [
      "each iteration at its own model, a silent refusal free",
      "fable-5-1",
      {
        iterations: [
          { type: "message", model: "claude-fable-5-1", input_tokens: million },
          { type: "fallback_message", model: "claude-opus-5", output_tokens: million },
        ],
      },
      25,
    ],
  ])("%s", async (_, model, usage, usd) => {
    expect((await costOf(new Agent({ model: `claude-${model}` }).turn({ usage }))).billedUsd).toBeCloseTo(usd, 7);
  });

  const billed = async (agent) => (await costOf(agent)).billedUsd;
  const input = { input_tokens: million, output_tokens: 0 };

  test.each([
    ["bio", 10],
    ["frontier_llm", 10],
    ["reasoning_extraction", 10],
    ["cyber", 0],
    [null, 0],
  ])("a refusal for %s before any output costs $%i, with a fallback too", async (category, usd) => {
    const refusal = { content: [], stop_reason: "refusal", stop_details: { type: "refusal", category }, usage: input };
    expect(await billed(new Agent().turn(refusal))).toBeCloseTo(usd);

    const [from, to] = [{ model: "claude-fable-5-1" }, { model: "claude-opus-5" }];
    const content = [{ type: "fallback", from, to, trigger: { type: "refusal", category } }, text("Done.")];
    const iterations = [
      { type: "message", ...from, ...input },
      { type: "fallback_message", ...to, output_tokens: million },
    ];
    expect(await billed(new Agent().turn({ content, usage: { iterations } }))).toBeCloseTo(usd + 25);
  });

  test("a web search costs a cent, in a batch too", async () => {
    const usage = { ...input, service_tier: "batch", server_tool_use: { web_search_requests: 3 } };
    expect(await billed(new Agent().turn({ usage }))).toBeCloseTo(5.03, 7);
  });

  const vertex = (location) =>
    `https://aiplatform.googleapis.com/v1/projects/p/locations/${location}/publishers/anthropic/models/m:rawPredict`;

  test.each([
    ["global.anthropic.claude-fable-5-1", undefined, 10],
    ["eu.anthropic.claude-fable-5-1-v1:0", undefined, 11],
    ["anthropic.claude-haiku-4-5-20251001-v1:0", undefined, 1.1],
    ["us.anthropic.claude-sonnet-4-20250514-v1:0", undefined, 3],
    ["claude-fable-5-1", vertex("global"), 10],
    ["claude-fable-5-1", vertex("eu"), 11],
  ])("a regional endpoint adds 10%% from the 4.5 models on: %s %s", async (model, url, usd) => {
    const agent = Object.assign(new Agent({ model }), { request: { url: url?.replace("/m:", `/${model}:`) } });
    expect(await billed(agent.turn({ usage: input }))).toBeCloseTo(usd, 7);
  });
});

describe("the user's own turns", () => {
  test("give no number while they are few", async () => {
    const { comparison } = await costOf(at("high").turns(5).edit(changeDate).turns(5));
    expect(comparison).toMatchObject([{ withLoss: { turns: 1 }, difference: null }]);
  });

  test("give a difference with its interval", async () => {
    const agent = at("high").turn({ usage: { output_tokens: 1000 } });
    for (const spread of [-20, -10, 0, 0, 10, 20]) {
      agent
        .turn({ usage: { output_tokens: 1000 + spread } })
        .edit(changeDate)
        .turn({ usage: { output_tokens: 1300 + spread } });
    }
    const [{ difference }] = (await costOf(agent)).comparison;
    expect(difference.mean).toBeCloseTo(300);
    expect([difference.low, difference.high]).toEqual([expect.closeTo(283, -1), expect.closeTo(317, -1)]);
  });
});
