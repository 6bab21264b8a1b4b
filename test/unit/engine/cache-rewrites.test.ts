import { describe, expect, test } from "vitest";
import { formatCache } from "@/lib/cli/check/cache-lines";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { limitView } from "@/lib/report/share/limited-view";
import { ADAPTIVE, Agent, changeDate, dropped, text, tool } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

/** These agents mark nothing, so the cache is known from `usage` alone, as it is in a tracer's log. `cache-model.test.ts` has markers. */

const counts = (read, written) => ({ cache_read_input_tokens: read, cache_creation_input_tokens: written, output_tokens: 10 });
const cached = (read, written, more = {}) => ({ usage: { ...counts(read, written), ...more } });
const forAnHour = (tokens) => ({ cache_creation: { ephemeral_1h_input_tokens: tokens } });
const wait = (agent, minutes) => agent.edit(() => (agent.log.clock += minutes * 60_000));

/** Three turns, which leave entries of 50,000, 60,000 and 70,000 tokens that end after messages 0, 2 and 4. */
const warm = (agent = new Agent()) => agent.turn(cached(0, 50_000)).turn(cached(50_000, 10_000)).turn(cached(60_000, 10_000));
const clearResult = (index) => (b) => (b.messages[index].content[0].content = "Cleared.");

/** The rewritten tokens by reason, and by the finding that bears them. */
async function rewritten(agent) {
  const { cost, findings } = (await judge(agent)).report;
  const charged = findings.filter(({ rewrittenTokens }) => rewrittenTokens > 0);
  expect(charged.filter(({ fix }) => fix === null)).toEqual([]);
  return {
    reasons: Object.fromEntries(cost.rewrites.map(({ reason, tokens }) => [reason, tokens])),
    findings: Object.fromEntries(charged.map(({ cause, path, rewrittenTokens }) => [`${cause} ${path}`, rewrittenTokens])),
    advice: cost.rewrites.flatMap(({ advice }) => advice).join("\n"),
  };
}

test("the waste is the write price less the read price, for at most what the turn wrote", async () => {
  const { rewrites } = (await judge(warm().edit(changeDate).turn(cached(0, 40_000)))).report.cost;
  expect(rewrites).toMatchObject([{ reason: "system_changed", turns: 1, tokens: 40_000, usd: expect.closeTo(0.49, 8) }]);
});

describe("a finding bears the rewrite that it explains", () => {
  test.each([
    ["system_changed system.0.text", changeDate],
    ["cache_only tools", (b) => b.tools.reverse()],
    ["cache_only thinking", (b) => (b.thinking = { type: "disabled" })],
    ["cache_only thinking", (b) => delete b.thinking],
    ["cache_only thinking", (b) => (b.thinking.display = "summarized")],
    ["cache_only tool_choice", (b) => (b.tool_choice = { type: "none" })],
    ["cache_only output_config", (b) => (b.output_config = { format: { type: "json_schema", schema: {} } })],
    ["cache_only context_management", (b) => (b.context_management = { edits: [] })],
    ["cache_only betas", (b) => b.betas.push("another-2026-01-01")],
    ["cache_only tools", (b) => b.tools.push(tool("deploy", { defer_loading: true }))],
    ["cache_only system", (b) => (b.system[0].text += "\n")],
    ["cache_only messages.0", (b) => (b.messages[0].content[0].text += "\n")],
    ["effort_changed output_config.effort", (b) => (b.output_config = { effort: "low" })],
  ])("%s", async (finding, change) => {
    const agent = warm(new Agent({ betas: ["thinking-binding-controls-2026-08-01"] }));
    expect((await rewritten(agent.edit(change).turn(cached(0, 75_000)))).findings).toEqual({ [finding]: 70_000 });
  });

  test.each(["https://gateway.example.com/v1/messages", undefined])(
    "an attribution block that varies, sent to %s",
    async (url) => {
      const attribution = (hash) => text(`x-anthropic-billing-header: cch=${hash};`);
      const agent = Object.assign(new Agent({ system: [attribution("a"), text("Be brief.")] }), { request: { url } });
      warm(agent).edit((b) => (b.system[0] = attribution("b")));
      expect((await rewritten(agent.turn(cached(100, 75_000)))).findings).toEqual({ "attribution_block system.0": 69_900 });
    },
  );
});

describe("a reason that is no finding comes with its own words", () => {
  const summary = { role: "assistant", content: [{ type: "compaction", content: "So far." }, text("Going on.")] };

  test.each([
    ["cache_expired", "5 minutes", (agent) => wait(agent, 5)],
    ["model_changed", "its own cache", (agent) => agent.edit((b) => (b.model = "claude-mythos-5-1"))],
    ["cache_unexplained", "downstream", (agent) => agent],
    ["cache_unexplained", "downstream", (agent) => agent.edit((b) => (b.output_config = { effort: "high" }))],
    ["compacted", "expected", (agent) => agent.edit((b) => b.messages.push(summary, { role: "user", content: "Go on." }))],
    ["context_edited", "context editing", (agent) => agent, { context_management: { applied_edits: [{ type: "clear" }] } }],
  ])("%s", async (reason, words, play, more) => {
    const result = await rewritten(play(warm()).turn({ ...cached(0, 75_000), ...more }));
    expect(result).toEqual({ reasons: { [reason]: 70_000 }, findings: {}, advice: expect.stringContaining(words) });
  });

  test("leaving out what a summary stands for is part of the compaction", async () => {
    const agent = warm().edit((b) => b.messages.push(summary, { role: "user", content: "Go on." }));
    agent.turn(cached(70_000, 1000)).edit((b) => b.messages.splice(0, 7));
    expect((await rewritten(agent.turn(cached(100, 5000)))).reasons).toEqual({ compacted: 5000 });
  });

  test.each([
    ["claude-haiku-4-5", "thinking_not_kept"],
    ["claude-opus-4-5", "cache_unexplained"],
  ])("new input after a tool loop on %s is %s", async (model, reason) => {
    const agent = warm(new Agent({ model, thinking: { type: "enabled", budget_tokens: 2000 } }));
    agent.turn({ content: [text("Done with that.")], ...cached(70_000, 0) }).turn(cached(50_000, 21_000));
    expect((await rewritten(agent)).reasons).toEqual({ [reason]: 20_000 });
  });
});

describe("an edit is charged with what would have been read without it", () => {
  test.each([
    [60_000, { tool_result_changed: 10_000 }],
    [50_000, { tool_result_changed: 10_000, cache_unexplained: 10_000 }],
    [0, { tool_result_changed: 10_000, cache_unexplained: 60_000 }],
  ])("where %i tokens were read", async (read, reasons) => {
    const agent = warm().edit(clearResult(4));
    expect((await rewritten(agent.turn(cached(read, 75_000 - read)))).reasons).toEqual(reasons);
  });

  test("stripped thinking too", async () => {
    const agent = warm().strip(1).turn(cached(0, 75_000));
    expect((await rewritten(agent)).reasons).toEqual({ thinking_stripped: 20_000, cache_unexplained: 50_000 });
  });

  test("an earlier read shows where the first message starts", async () => {
    const agent = new Agent().turn(cached(40_000, 10_000)).edit((b) => (b.messages[0].content[0].text = "Fix the other bug."));
    expect((await rewritten(agent.turn(cached(0, 55_000)))).reasons).toEqual({
      first_message_changed: 10_000,
      cache_unexplained: 40_000,
    });
  });

  test("one that only the API saw can lie anywhere before the block that it names", async () => {
    const agent = warm().turn({ ...cached(0, 75_000), input_transformations: [dropped("messages.3.content.0")] });
    expect((await rewritten(agent)).reasons).toEqual({ unexplained: 70_000 });
  });

  test("a change to the last reply lies after all that was cached", async () => {
    const agent = warm().edit((b) => (b.messages[5].content[1].input.lines = 1));
    expect((await rewritten(agent.turn(cached(0, 75_000)))).reasons).toEqual({ cache_unexplained: 70_000 });
  });

  test("a parameter that changed with it bears the rest", async () => {
    const agent = warm()
      .edit(clearResult(4))
      .edit((b) => (b.output_config = { effort: "low" }));
    expect((await rewritten(agent.turn(cached(0, 75_000)))).reasons).toEqual({
      tool_result_changed: 10_000,
      effort_changed: 60_000,
    });
  });

  test("which is all, if the entries before it expired while the conversation's own lived on", async () => {
    const agent = wait(wait(warm(), 3).turn(cached(70_000, 1000)), 3).edit(clearResult(2));
    expect((await rewritten(agent.turn(cached(0, 75_000)))).reasons).toEqual({ tool_result_changed: 71_000 });
  });
});

describe("a cache that was gone anyway is not an edit's fault", () => {
  test.each([
    ["5 minutes", 4, 0, { system_changed: 50_000 }],
    ["5 minutes", 6, 0, { cache_expired: 50_000 }],
    ["an hour", 59, 50_000, { system_changed: 50_000 }],
    ["an hour", 61, 50_000, { cache_expired: 50_000 }],
    ["an hour in part", 10, 30_000, { system_changed: 30_000, cache_expired: 20_000 }],
  ])("written for %s and used after %i minutes", async (_, minutes, hourTokens, reasons) => {
    const agent = new Agent().turn(cached(0, 50_000, forAnHour(hourTokens))).turn(cached(50_000, 0));
    expect((await rewritten(wait(agent, minutes).edit(changeDate).turn(cached(0, 55_000)))).reasons).toEqual(reasons);
  });

  test("on another model", async () => {
    const agent = warm().edit(changeDate);
    agent.body.model = "claude-mythos-5-1";
    expect((await rewritten(agent.turn(cached(0, 75_000)))).reasons).toEqual({ model_changed: 70_000 });
  });
});

describe("iterations", () => {
  const loop = (...iterations) => {
    const sum = (key) => iterations.reduce((total, iteration) => total + iteration[key], 0);
    return cached(sum("cache_read_input_tokens"), sum("cache_creation_input_tokens"), { iterations });
  };
  const searched = () => new Agent().turn(loop(counts(0, 50_000), counts(50_000, 2000), counts(52_000, 2000)));

  test("the parent's last is what it left cached", async () => {
    expect((await rewritten(searched().turn(cached(54_000, 20_000)))).reasons).toEqual({});
  });

  test("this turn's first is what it found", async () => {
    const agent = searched().turn(loop(counts(0, 55_000), counts(55_000, 1000)));
    expect((await rewritten(agent)).reasons).toEqual({ cache_unexplained: 54_000 });
  });

  test("an advisor's are of another prompt", async () => {
    const agent = new Agent().turn(loop(counts(0, 50_000), { type: "advisor_message", ...counts(0, 90_000) }));
    expect((await rewritten(agent.turn(cached(50_000, 5000)))).reasons).toEqual({});
  });
});

describe("a gateway that moves system-role messages", () => {
  const remind = (b) => b.messages.push({ role: "system", content: "Be brief." });
  const lostOnce = () => warm().edit(remind).turn(cached(100, 75_000)).turn(cached(75_100, 900));

  test("is named where the cache is lost on exactly the turns that add one", async () => {
    expect((await rewritten(lostOnce().edit(remind).turn(cached(100, 80_000)))).advice).toMatch(/system-role.*gateway/);
  });

  test.each([
    ["one such turn keeps its cache", () => lostOnce().edit(remind).turn(cached(76_000, 900))],
    ["another turn loses it too", () => lostOnce().turn(cached(100, 80_000))],
  ])("is not where %s", async (_, play) => {
    expect((await rewritten(play())).advice).toMatch(/^(?!.*system-role).*downstream/);
  });
});

describe("the API's cache_miss_reason", () => {
  const missed = (type) => ({ ...cached(0, 70_000), diagnostics: { cache_miss_reason: { type, cache_missed_input_tokens: 1 } } });
  const agent = warm(new Agent({ thinking: ADAPTIVE }))
    .turn(missed("system_changed"))
    .turn(missed("CANARY"));

  test("is printed beside our reason", async () => {
    expect(formatCache((await judge(agent)).report).slice(2, 4)).toEqual([
      expect.stringMatching(/cache_unexplained: 140,000 tokens on 2 turns.*cache_miss_reason: system_changed, CANARY/),
      expect.stringContaining("do not explain"),
    ]);
  });

  test.each(["structure", "edits"] as const)("is shared at the %s level only if it is a known word", async (level) => {
    const view = limitView((await judge(agent)).view, level, BUILT_IN_MODELS);
    expect(view.cost.rewrites[0].apiReasons).toContain("system_changed");
    expect(JSON.stringify(view)).not.toContain("CANARY");
  });
});
