import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeAnswer } from "@/lib/cli/confirm/agreement";
import { decideOverallOutcome, describeBreak, sendRequests } from "@/lib/cli/confirm/confirmation";
import { planRequests } from "@/lib/cli/confirm/plan";
import { examine, listPredictedBreaks } from "@/lib/engine";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";
import { Agent, bound, changeDate, Transcript, text, tool } from "../../support/conversation";
import { APPENDS, EDITS, play, steps } from "../../support/random-agent";
import { jsonLines, read } from "../../support/read";
import { SimulatedClient } from "../../support/simulated-client";
import { replay } from "../simulator/replay";

/** A simulated API that has signed the log's thinking. */
function sign(records) {
  const api = new SimulatedApi(models);
  replay(records, api);
  return api;
}

async function plan(lines: string, { limit = 20, isUpstreamLocal = true, change = (_request) => {} } = {}) {
  const log = await read(lines);
  log.requests.forEach(change);
  const examination = examine(log, { models });
  return { ...planRequests(listPredictedBreaks(examination), log.content, { limit, isUpstreamLocal }), mask: examination.mask() };
}

async function confirm({ log }: { log: Transcript }, { api = sign(log.records), lines = String(log), ...options } = {}) {
  const planned = await plan(lines, options);
  const attempts = await sendRequests(planned, async ({ body, headers }) => {
    const answer = api.countTokens({ body: JSON.parse(String(body)), betas: headers["anthropic-beta"].split(","), at: 0 });
    return { status: answer.status, requestId: null, text: JSON.stringify(answer.body) };
  });
  const breaks = planned.edits.map((edit) => describeBreak(edit, { attempts, upstreamHost: "", mask: planned.mask }));
  return {
    breaks,
    outcome: decideOverallOutcome(breaks),
    outcomes: Object.fromEntries(breaks.map(({ cause, outcome }) => [cause, outcome])),
    bodies: planned.requests.map(({ body }) => JSON.parse(String(body))),
    requests: planned.requests,
  };
}

const redate = (body = {}, log = undefined) => new Agent(body, log).turns(2).edit(changeDate).turns(2);
const clearResult = (index: number) => (body) => Object.assign(body.messages[index].content[0], { content: "[cleared]" });
const addTool = (body) => body.tools.push(tool("deploy"));

describe("which request is sent", () => {
  test("the first with the edit, in error mode, less what token counting refuses", async () => {
    const agent = new Agent({ thinking: undefined, stream: true, metadata: { user_id: "ada" }, tool_choice: { type: "auto" } });
    agent.request = { headers: { "anthropic-version": "2026-10-21", "anthropic-beta": `${BETAS.clearAt},not a\nheader` } };
    agent.turns(2).edit(changeDate).turns(2);
    const { outcome, breaks, bodies, requests } = await confirm(agent);
    const { max_tokens, stream, metadata, ...logged } = agent.log.records[2].request.body;
    expect(bodies).toEqual([{ ...logged, thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "error" } } }]);
    expect(requests[0].headers).toEqual({
      "anthropic-version": "2026-10-21",
      "anthropic-beta": `${BETAS.clearAt},${BETAS.bindingControls}`,
    });
    expect(breaks).toMatchObject([{ request: { line: 3, turn: 3 }, block: { path: "messages.1.content.0" } }]);
    expect(outcome).toBe("agrees");
  });

  test("the prompt keeps its key order and the digits of its numbers", async () => {
    const exact = '"lines":{"9":12345678901234567890,"1":1.50}';
    const { requests } = await plan(String(redate().log).replaceAll('"lines":40', exact));
    expect(String(requests[0].body)).toContain(exact);
  });

  test("a log without headers gets those that its features need", async () => {
    const agent = new Agent({ context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } }).turn();
    agent.messages.push({ role: "system", clear_at: "next_user_message", content: "Be quick." });
    expect((await confirm(agent.turn().edit(changeDate).turn())).outcome).toBe("agrees");
  });

  test("thinking is turned on if it was off, and the result says so", async () => {
    const agent = new Agent({ model: "claude-haiku-5-5" }).turns(2).edit(changeDate);
    const { outcome, breaks } = await confirm(agent.edit((body) => (body.thinking = { type: "disabled" })).turn());
    expect([outcome, breaks[0].notes]).toEqual(["agrees", [expect.stringContaining("had thinking off")]]);
  });

  test("after a fallback, the request names the model that served it", async () => {
    const agent = new Agent({ model: "claude-opus-5-5" }).turns(2).edit(changeDate);
    agent.turn({ usage: { iterations: [{ type: "fallback_message", model: "claude-fable-5-1" }] } });
    expect((await confirm(agent)).bodies).toMatchObject([{ model: "claude-fable-5-1" }]);
  });

  test("the same edit in many conversations is one request, and the limit cuts off the rarest edit", async () => {
    const log = new Transcript();
    new Agent({}, log).turns(2).edit(addTool).turn();
    for (let made = 0; made < 30; made++) redate({}, log);
    const all = await confirm({ log });
    expect([all.outcome, all.bodies.length, all.breaks.map(({ conversations }) => conversations)]).toEqual([
      "agrees",
      2,
      [30, 1],
    ]);
    expect(all.breaks[0].notes).toEqual([expect.stringContaining("29 other conversations")]);
    const limited = await confirm({ log }, { limit: 1 });
    expect([limited.outcome, limited.outcomes]).toEqual(["unsettled", { system_changed: "agrees", tools_changed: "not_asked" }]);
  });

  test("a log with no break sends nothing, and does not count as agreement", async () => {
    expect(await confirm(new Agent().turns(3))).toMatchObject({ outcome: "nothing_predicted", bodies: [] });
    expect(await confirm(redate({ model: "claude-opus-5" }))).toMatchObject({ outcome: "nothing_predicted", bodies: [] });
  });

  test("a failure that only the API reported is no prediction", async () => {
    const { outcome, breaks } = await confirm(new Agent().turns(2).fail(bound("messages.1.content.0")));
    expect([outcome, breaks]).toMatchObject(["nothing_predicted", [{ cause: "unexplained", outcome: "not_asked" }]]);
  });
});

describe("several edits", () => {
  test("two in one request share one refusal", async () => {
    const { outcome, outcomes, bodies } = await confirm(new Agent().turns(2).edit(changeDate).edit(addTool).turn());
    expect(outcomes).toEqual({ system_changed: "agrees_jointly", tools_changed: "agrees_jointly" });
    expect([outcome, bodies.length]).toEqual(["agrees", 1]);
  });

  test("a conversation that has one of the two alone is the better example", async () => {
    const { log } = new Agent().turns(2).edit(changeDate).edit(addTool).turn();
    redate({}, log);
    expect((await confirm({ log })).outcomes).toEqual({ system_changed: "agrees", tools_changed: "agrees_jointly" });
  });

  test.each([
    ["tools_changed", addTool],
    ["tool_result_changed", clearResult(6)],
  ])("an earlier edit hides %s, which is then not confirmed", async (cause, edit) => {
    const { outcome, outcomes, breaks, bodies } = await confirm(redate().edit(edit).turn());
    expect([outcome, outcomes, bodies.length]).toEqual(["unsettled", { system_changed: "agrees", [cause]: "not_asked" }, 1]);
    expect(breaks[1].reason).toContain("system_changed:date fails a block first");
  });

  test("the later edit is confirmed by a request that leaves the earlier edit's blocks out", async () => {
    const { outcome, breaks } = await confirm(redate().edit(clearResult(6)).turn().strip(1, 3).turn());
    expect([outcome, breaks[1].request.turn, breaks[1].block.path]).toEqual(["agrees", 6, "messages.7.content.0"]);
  });

  test("a block that the API had refused before the edit says nothing about the edit", async () => {
    const { outcomes } = await confirm(new Agent().turns(2).fail(bound("messages.1.content.0")).edit(changeDate).turn());
    expect(outcomes).toEqual({ unexplained: "not_asked", system_changed: "not_asked" });
  });

  test("an edit that was undone hides nothing", async () => {
    const agent = new Agent().turns(2);
    agent.fork().edit(changeDate).fail(bound("messages.1.content.0"));
    expect((await confirm(agent.edit(addTool).turn())).outcomes).toEqual({ system_changed: "agrees", tools_changed: "agrees" });
  });

  test("whatever an agent does, the simulator confirms every break that it is asked about", async () => {
    const { overload, ...moves } = { ...APPENDS, ...EDITS };
    let confirmed = 0;
    await fc.assert(
      fc.asyncProperty(steps(moves), async (script) => {
        const agent = play(script);
        const api = new SimulatedApi(models);
        fc.pre(replay(agent.log.records, api).every(({ response }) => response.status === 200));
        const { breaks } = await confirm(agent, { api });
        const asked = breaks.filter(({ outcome }) => outcome !== "not_asked");
        expect(asked.filter(({ outcome }) => !outcome.startsWith("agrees"))).toEqual([]);
        expect([asked.length > 0, breaks.every(({ predicted }) => predicted)]).toEqual([breaks.length > 0, true]);
        confirmed += asked.length;
      }),
      { numRuns: 60 },
    );
    expect(confirmed).toBeGreaterThan(0);
  });
});

describe("a request that cannot be sent as it was signed is not sent", () => {
  const open = (...content) => ({ messages: [{ role: "user", content: [text("Look."), ...content] }] });
  const sendTo = (url: string) => Object.assign(new Agent(), { request: { url } }).turns(2).edit(changeDate).turn();
  const continueThread = () => {
    const agent = new Agent({ thread: { type: "create" } }).turns(2).edit(changeDate).turn();
    const { system, tools, messages, ...settings } = agent.body;
    const thread = { type: "continue", previous_message_id: agent.log.records.at(-1).response.body.id };
    agent.send({ status: 200, body: agent.reply() }, { ...settings, thread, messages: messages.slice(-1) });
    return agent;
  };

  test.each([
    ["masked or cut", redate(open(text("[REDACTED]")))],
    ["masked or cut", redate(open(text("Start... (litellm_truncated skipped 900 chars) ...end")))],
    ["server tool", redate({ tools: [tool("read_file"), { type: "web_search_20250305", name: "web_search" }] })],
    ["MCP connector", redate({ mcp_servers: [{ type: "url", name: "docs", url: "https://mcp.example" }] })],
    ["URL or file id", redate(open({ type: "image", source: { type: "file", file_id: "file_1" } }))],
    ["Bedrock or Vertex", sendTo("https://bedrock-runtime.us-east-1.amazonaws.com/model/anthropic.claude-fable-5-1/invoke")],
    ["Bedrock or Vertex", sendTo("https://aiplatform.googleapis.com/v1/publishers/anthropic/models/claude-fable-5-1:rawPredict")],
  ])("%s", async (reason, agent) => {
    const { outcome, breaks, bodies } = await confirm(agent);
    expect([outcome, bodies, breaks[0].reason]).toEqual(["unsettled", [], expect.stringContaining(reason)]);
  });

  test.each([{ format: "langsmith" }, { caveats: ["translated"] }, { caveats: ["length_limit"] }, { unlogged: ["tools"] }])(
    "a tracer's version: %j",
    async (traits) => {
      const { outcome, breaks, bodies } = await confirm(redate(), { change: (request) => Object.assign(request, traits) });
      expect([outcome, bodies, breaks[0].reason]).toEqual(["unsettled", [], expect.stringContaining("tracer's")]);
    },
  );

  test("of a thread, the request that creates it is sent without `thread`, and no continuation is", async () => {
    const { outcome, bodies } = await confirm(continueThread());
    expect([outcome, bodies.map(({ thread, messages }) => [thread, messages.length])]).toEqual(["agrees", [[undefined, 5]]]);
  });

  test("a simulated run goes to no upstream but a local one", async () => {
    const client = new SimulatedClient();
    client.turns(2);
    client.send({ system: "Changed." });
    const lines = jsonLines(client.records);
    expect((await plan(lines)).requests).toHaveLength(1);
    expect(await plan(lines, { isUpstreamLocal: false })).toMatchObject({
      requests: [],
      edits: [{ whyNot: expect.stringContaining("never signed") }],
    });
  });
});

describe("what an answer means", () => {
  const refuse = (message: string, status = 400) => ({ status, requestId: null, text: JSON.stringify({ error: { message } }) });
  const unreadable = (path: string) => refuse(`${path}: Invalid \`signature\` in \`thinking\` block`);
  const damage = (index: number, signature: (intact: string) => string) => {
    const agent = new Agent().turns(3);
    const [block] = agent.messages[index].content;
    block.signature = signature(block.signature);
    return agent.fail("Invalid `signature` in `thinking` block");
  };

  test.each([
    ["agrees", refuse(bound("messages.3.content.0"))],
    ["agrees", refuse(`litellm.BadRequestError: ${refuse(bound("messages.3.content.0")).text}`)],
    ["disagrees", refuse(bound("messages.1.content.0"))],
    ["disagrees", refuse(bound("messages.11.content.0"))],
    ["disagrees", { status: 200, requestId: null, text: '{"input_tokens":812}' }],
    ["unsettled", { status: 200, requestId: null, text: "<html>Sign in</html>" }],
    ["unsettled", unreadable("messages.1.content.0")],
    ["unsettled", unreadable("messages.3.content.0")],
    ["unsettled", refuse("The block is bound to a different conversation.")],
    ["unsettled", refuse("messages.3.content.0: `thinking` blocks in the latest assistant message cannot be modified")],
    ["unsettled", refuse("prompt is too long")],
    ...[302, 401, 403, 404, 413, 429, 500, 529].map((status) => ["unsettled", refuse(bound("messages.3.content.0"), status)]),
    ["unsettled", { failure: "ECONNRESET" }],
  ])("for a mismatch at messages.3, %s: %j", async (outcome, answer) => {
    const { requests } = await plan(String(new Agent().turns(3).edit(clearResult(2)).turn().log));
    expect(judgeAnswer(requests[0], answer).outcome).toBe(outcome);
  });

  test("an earlier block whose producer is not logged may fail first", async () => {
    const { records } = new Agent().turns(3).edit(clearResult(2)).turn().log;
    const { requests } = await plan(jsonLines(records.slice(1)));
    expect(judgeAnswer(requests[0], refuse(bound("messages.1.content.0"))).outcome).toBe("unsettled");
  });

  test("an error counts a system-role message as part of the message before it", async () => {
    const agent = new Agent();
    agent.messages.push({ role: "system", content: "Be quick." });
    const { outcome, breaks } = await confirm(agent.turns(2).edit(changeDate).turn());
    expect([outcome, breaks[0].block.path]).toEqual(["agrees", "messages.2.content.0"]);
    expect(breaks[0].answer.message).toMatch(/^messages\.1\.content\.0: /);
  });

  test("an API that never signed the log confirms neither an edit nor damage", async () => {
    const cut = damage(3, (signature) => signature.slice(0, -2));
    expect((await confirm(cut)).outcomes).toEqual({ signature_damaged: "agrees" });
    for (const agent of [cut, redate()])
      expect((await confirm(agent, { api: new SimulatedApi(models) })).outcome).toBe("unsettled");
  });

  test("a simulator's refusal of the very first block shows damage only if the signature is empty", async () => {
    const answer = { ...unreadable("messages.1.content.0"), requestId: "req_synthetic_1" };
    const judgeDamage = async (signature) =>
      judgeAnswer((await plan(String(damage(1, signature).log))).requests[0], answer).outcome;
    expect([await judgeDamage((intact) => intact.slice(0, -2)), await judgeDamage(() => "")]).toEqual(["unsettled", "agrees"]);
  });
});
