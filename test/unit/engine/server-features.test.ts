import { describe, expect, test } from "vitest";
import { ADAPTIVE, Agent, changeDate, text } from "@/test/support/conversation";
import { judge } from "@/test/support/judge";

describe("threshold compaction", () => {
  const compacted = () => {
    const agent = new Agent().turns(2);
    return agent.turn({ content: [{ type: "compaction", content: "So far: read two files." }, agent.thinking(), agent.call()] });
  };

  test("messages count from the summary", async () => {
    const { last, causes } = await judge(
      compacted()
        .turn()
        .edit((b) => b.messages.splice(0, 5))
        .turn(),
    );
    expect({ last, causes }).toEqual({ last: ["valid", "valid"], causes: [] });
  });

  test("blocks before it are valid, and system still counts", async () => {
    expect((await judge(compacted().edit(changeDate).turn())).last).toEqual(["valid", "valid", "prefix_mismatch"]);
  });

  test("a block after the summary does not need one before it in the same reply", async () => {
    const agent = new Agent().turn();
    agent.turn({
      content: [agent.thinking(), { type: "compaction", content: "So far: read a file." }, agent.thinking(), agent.call()],
    });
    expect((await judge(agent.turn())).report.status).toBe("healthy");
  });

  test("a block with no content compacts nothing", async () => {
    const agent = new Agent().turn();
    agent.turn({ content: [{ type: "compaction", content: null }, agent.thinking(), agent.call()] });
    expect((await judge(agent.edit((b) => (b.messages[0].content[0].text = "Other work.")).turn())).last).toEqual([
      "prefix_mismatch",
      "prefix_mismatch",
    ]);
  });
});

describe("on-demand compaction", () => {
  /** Four turns, of which the first two are summarised and the rest kept. */
  function summarised({ model = "claude-fable-5-1", keepFrom = 5 } = {}) {
    const agent = new Agent().turns(4);
    const summary = { type: "compaction", content: "So far: read two files.", signature: "c3VtbWFyeQ==" };
    const request = { ...agent.body, model, messages: agent.messages.slice(0, 5), compaction: { type: "summarize" } };
    agent.send({ status: 200, body: agent.reply({ content: [summary], model, stop_reason: "compaction" }) }, request);
    return agent.edit((b) => b.messages.splice(0, keepFrom, { role: "assistant", content: [summary] }));
  }

  test("kept turns hold, and the compaction request is no turn", async () => {
    const { last, causes, report } = await judge(summarised().turns(2));
    expect({ last, causes }).toEqual({ last: ["valid", "valid", "valid"], causes: [] });
    expect(report.conversations).toMatchObject([{ turns: 6 }]);
  });

  test("they fail if they do not follow the summarised messages directly", async () => {
    expect((await judge(summarised({ keepFrom: 7 }).turn())).last).toEqual(["prefix_mismatch"]);
  });

  test("they fail if the compaction ran on a model that does not check", async () => {
    expect((await judge(summarised({ model: "claude-opus-5" }).turn())).last).toEqual(["prefix_mismatch", "prefix_mismatch"]);
  });

  test("they fail if the summary's words were changed", async () => {
    const agent = summarised().edit((b) => (b.messages[0].content[0].content = "So far: nothing."));
    expect((await judge(agent.turn())).last).toEqual(["prefix_mismatch", "prefix_mismatch"]);
  });

  test.each(["user", "system"])(
    "they fail if the first kept message is a %s one, after a summarised user message",
    async (role) => {
      const agent = new Agent()
        .turn()
        .edit((b) => b.messages.push({ role, content: [text("Be brief.")] }))
        .turn();
      const summary = { type: "compaction", content: "So far: read a file.", signature: "c3VtbWFyeQ==" };
      const request = { ...agent.body, messages: agent.messages.slice(0, 3), compaction: { type: "summarize" } };
      agent.send({ status: 200, body: agent.reply({ content: [summary], stop_reason: "compaction" }) }, request);
      agent.edit((b) => b.messages.splice(0, 3, { role: "assistant", content: [summary] }));
      expect((await judge(agent.turn())).last).toEqual(["prefix_mismatch"]);
    },
  );

  test("they are unknown if the compaction request is not logged", async () => {
    const agent = summarised();
    agent.log.records.pop();
    const { last, causes } = await judge(agent.turn());
    expect({ last, causes }).toEqual({ last: ["unknown", "unknown"], causes: [] });
  });
});

describe("message threads", () => {
  /** Turns 2 and 3 are sent as continuations, and turn 4 whole. */
  function threaded(change = () => {}) {
    const agent = new Agent().turns(3).edit(change).turn();
    for (const index of [1, 2]) {
      const { model, max_tokens, thinking, messages } = agent.log.records[index].request.body;
      const thread = { type: "continue", previous_message_id: agent.log.records[index - 1].response.body.id };
      agent.log.records[index].request.body = { model, max_tokens, thinking, thread, messages: messages.slice(-1) };
    }
    return agent;
  }

  test("a continuation is rebuilt from its parent, and lists no blocks of its own", async () => {
    const { report, last, causes } = await judge(threaded());
    expect({ last, causes }).toEqual({ last: ["valid", "valid", "valid"], causes: [] });
    expect(report.requests[2]).toMatchObject({ blocks: [], parent: { index: 1, reason: "previous_message_id" } });
  });

  test("its blocks are bound to the opening request's system", async () => {
    expect((await judge(threaded(changeDate))).last).toEqual(Array(3).fill("prefix_mismatch"));
  });

  test("without its parent, the blocks that it produces are unknown", async () => {
    const agent = threaded();
    agent.log.records.shift();
    const { last, causes } = await judge(agent);
    expect({ last, causes }).toEqual({ last: Array(3).fill("unknown"), causes: [] });
  });
});

describe("fallbacks", () => {
  const handover = { type: "fallback", from: { model: "claude-fable-5-1" }, to: { model: "claude-opus-5" } };

  test("the request is judged for the model that served it", async () => {
    const agent = new Agent().turn();
    const { report } = await judge(agent.turn({ content: [handover, agent.thinking(), agent.call()] }));
    expect(report.requests[1]).toMatchObject({ model: "claude-opus-5", blocks: [{ verdict: "model_mismatch" }] });
  });

  test("usage names the serving model too", async () => {
    const iterations = [{ type: "fallback_message", model: "claude-opus-4-8", output_tokens: 5 }];
    expect((await judge(new Agent().turn({ usage: { iterations } }))).report.requests[0].model).toBe("claude-opus-4-8");
  });

  test("leaving out what the declined attempt wrote is no finding", async () => {
    const agent = new Agent();
    agent.turn({ content: [agent.thinking(), agent.call(), handover, agent.thinking(), text("I can help with that part.")] });
    agent.edit((b) => {
      b.messages[1].content.splice(0, 2);
      b.messages[2].content = [text("Go on.")];
    });
    const { last, report } = await judge(agent.turns(2));
    expect({ last, findings: report.findings }).toEqual({ last: ["valid", "valid"], findings: [] });
  });
});

test("token counts and warm-ups are judged, and are no turns", async () => {
  const agent = new Agent().turn().edit(changeDate);
  agent.request.url = "https://api.anthropic.com/v1/messages/count_tokens";
  agent.send({ status: 200, body: { input_tokens: 90 } });
  agent.request.url = "https://api.anthropic.com/v1/messages";
  agent.send({ status: 200, body: agent.reply({ content: [] }) }, { ...agent.body, max_tokens: 0 });
  const { report, grid } = await judge(agent);
  expect(report.requests.map(({ kind }) => kind)).toEqual(["turn", "count_tokens", "warm_up"]);
  expect([grid[0], report.cost.extraOutputTokens]).toEqual(["+ x x", 0]);
});

test("a batch item with the field unset is not rejected", async () => {
  const agent = new Agent({ model: "claude-fable-5-2", thinking: ADAPTIVE }).turn().edit(changeDate);
  const item = [
    { custom_id: "a", params: agent.body },
    { custom_id: "a", result: { type: "succeeded", message: agent.reply() } },
  ];
  const { view } = await judge(agent.log + item.map((line) => JSON.stringify(line)).join("\n"));
  expect(view.blocks[0].runs).toEqual([{ from: 1, to: 1, verdict: "prefix_mismatch", fate: "dropped" }]);
});
