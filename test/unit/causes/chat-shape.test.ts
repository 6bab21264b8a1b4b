import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeConversationEnd, examine, repairRequestAt } from "@/lib/engine";
import { BUILT_IN_MODELS as models } from "@/lib/model/models";
import { buildReport, listUnshownFrameworks } from "@/lib/report/json-report";
import { assistantMessagesOf, chatRecordsOf, readAsChat, readRecords } from "@/test/support/chat-records";
import { Agent, bound, changeDate, text } from "@/test/support/conversation";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { jsonLines, read } from "@/test/support/read";

const MESSAGES_API_WORDS =
  /`system`|`content` array|tool_addition|clear_at|clear_tool_uses|context_management|compaction|drop_block|_delta|input_schema|"role": "system"|prefixscope repair/;

const valueAt = (body, path: string) => path.split(".").reduce((value, key) => value?.[key], body);
const withTwoSystemMessages = (records) => {
  for (const { request } of records) request.body.messages.unshift({ role: "system", content: "Be brief." });
  return records;
};

test("every finding's path is in the client's body, and no fix has words of the Messages API", () =>
  fc.assert(
    fc.asyncProperty(steps({ ...APPENDS, ...EDITS }), async (script) => {
      const records = withTwoSystemMessages(chatRecordsOf(play(script).turn()).filter(({ response }) => response.status === 200));
      const { report } = await readRecords(records);
      for (const finding of report.findings) {
        const { body } = records[finding.firstRequest.index].request;
        if (finding.path) expect([finding.path, valueAt(body, finding.path)]).not.toContain(undefined);
        expect(JSON.stringify([finding.fix?.advice, finding.fix?.rollout]) + finding.fix?.snippet).not.toMatch(
          MESSAGES_API_WORDS,
        );
        expect([finding.fix?.betaHeaders ?? [], listUnshownFrameworks(finding)]).toEqual([[], []]);
      }
      for (const { index, blocks } of report.requests)
        for (const { path } of blocks) expect(valueAt(records[index].request.body, path)).toHaveProperty("signature");
    }),
    { seed: 11, numRuns: 40 },
  ));

test.each([
  ["messages.1.content", changeDate],
  ["tools.1.function.description", (body) => (body.tools[1].description = "Runs every test.")],
  ["messages.3.tool_calls.0.function.arguments", (body) => (body.messages[1].content[1].input.lines = 1)],
  ["messages.4.content", (body) => (body.messages[2].content[0].content = "[cleared]")],
  ["messages.3", (body) => body.messages[1].content.shift()],
])("an edit is placed at %s", async (path, edit) => {
  const { report } = await readRecords(withTwoSystemMessages(chatRecordsOf(new Agent().turns(3).edit(edit).turn())));
  expect(report.findings).toMatchObject([{ path, shape: "chat" }]);
});

test("the fix for a new date is a user message, and a client that follows it has no finding", async () => {
  const { report } = await readAsChat(new Agent().turns(2).edit(changeDate).turn());
  const [resend, append] = report.findings[0].fix.steps;
  expect([resend, append]).toEqual([
    { do: "resend", part: "system" },
    { do: "append", message: { role: "user", content: "Today is 2026-10-06." } },
  ]);
  const fixed = new Agent().turns(2).edit((body) => body.messages.push(append.message));
  expect((await readAsChat(fixed.turns(2))).report.findings).toEqual([]);
});

test("tool use is turned off with the chat shape's own value", async () => {
  const { report } = await readAsChat(
    new Agent()
      .turns(2)
      .edit((body) => (body.tools = undefined))
      .turn(),
  );
  expect(report.findings[0].fix.snippet).toContain('"tool_choice": "none"');
});

test("no framework's recipe is given, though the user agent or the caller names one", async () => {
  const records = chatRecordsOf(new Agent().turns(2).edit(changeDate).turn());
  for (const { request } of records) request.headers = { "user-agent": "pydantic-ai/2.33 Python" };
  const log = await readRecords(records);
  const { findings } = buildReport(examine(log, { models }), { ...log, framework: "litellm" });
  expect([log.report.findings[0].recipes, findings[0].recipes]).toEqual([[], []]);
  expect(findings[0].fix.snippet).toMatch(/^# /);
});

test("a stuck request gets no repaired body, but the client's own field and index", async () => {
  const agent = new Agent().turns(3).edit((body) => (body.messages[2].content[0].content = "[cleared]"));
  const log = await readAsChat(agent.fail(bound("messages.3.content.0")), "openrouter");
  const examination = examine(log, { models });
  const removal = "remove `reasoning_details` from messages.4 and every later assistant message";
  expect(log.report.findings[0].fix.rescue).toContain(removal);
  expect(describeConversationEnd(examination, 0)).toMatchObject({
    isRepairable: false,
    whyNoRepair: expect.stringContaining(removal),
  });
  expect(() => repairRequestAt(examination, 3)).toThrow(removal);
});

describe("with the gateway's upstream side", () => {
  /** Ids as long as the API's, by which two records are known to be of one call. */
  const lengthenIds = (log: string) => log.replace(/(toolu|c2lnbmF0dXJl)_(\d{4})/g, "$1_01AbCdEfGhJkLmNpQrStUv$2");
  const upstreamOf = (agent: Agent, change: (body, index: number) => unknown = () => {}) =>
    structuredClone(agent.log.records).map((record, index) => {
      change(record.request.body, index);
      return { ...record, request: { ...record.request, url: "https://api.anthropic.com/v1/messages" } };
    });
  const readBoth = (client: unknown[], upstream: unknown[]) =>
    read({ client: lengthenIds(jsonLines(client)), upstream: lengthenIds(jsonLines(upstream)) });
  const summarise = ({ report }) => report.findings.map(({ cause, madeBy }) => `${cause} ${madeBy ?? ""}`.trim());
  const stripThinking = (body) => {
    for (const message of body.messages) message.content = message.content.filter(({ type }) => type !== "thinking");
  };

  test("each call counts once, the log is healthy, and the translation is no change", async () => {
    const agent = new Agent({ system: [text("Be brief."), text("Be kind.")] });
    agent.turn({ content: [agent.thinking(), text("Two files."), agent.call(), agent.call()] }).turns(2);
    const upstream = upstreamOf(agent, (body) => {
      body.system = "Be brief.\n\nBe kind.";
      for (const tool of body.tools) tool.input_schema.additionalProperties = false;
    });
    const log = await readBoth(chatRecordsOf(agent), upstream);
    expect([log.report.status, summarise(log), log.report.cost.outputTokens]).toEqual(["healthy", [], 3000]);
    expect(log.report.cannotProve.join()).not.toContain("chat shape");
  });

  test("a call that only the client logged keeps the log from being healthy, and is no edit", async () => {
    const agent = new Agent().turns(4);
    const upstream = upstreamOf(agent, (body) => (body.tools[0].input_schema.additionalProperties = false));
    const log = await readBoth(chatRecordsOf(agent), upstream.toSpliced(2, 1));
    expect([log.report.status, log.causes]).toEqual(["unknown", []]);
  });

  test("the client's edit is the client's, with a fix at the client's indexes", async () => {
    const agent = new Agent();
    agent.turn({ content: [agent.thinking(), agent.call(), agent.call()] }).turns(3);
    agent.edit((body) => body.messages.splice(3, 2)).fail(bound("messages.3.content.0"));
    const log = await readBoth(chatRecordsOf(agent), upstreamOf(agent));
    expect(summarise(log)).toEqual(["turns_removed client"]);
    expect(log.report.findings[0].fix).toMatchObject({
      steps: [{ do: "drop_thinking", fromMessage: 5 }],
      rescue: expect.stringContaining("`thinking_blocks` from messages.5 "),
    });
  });

  test("a 400 is one call by the request id in the gateway's error, though the two clocks disagree", async () => {
    const agent = new Agent().turns(2).edit(changeDate).fail(bound("messages.1.content.0"));
    const upstream = upstreamOf(agent);
    const client = chatRecordsOf(agent);
    const id = "req_011CAbCdEfGhJkLmNpQrStUv";
    upstream[2].response.headers = { "request-id": id };
    client[2].response.body.error.message += ` {"request_id":"${id}"}`;
    client[2].timestamp = new Date(Date.parse(client[2].timestamp) + 30_000).toISOString();
    const log = await readBoth(client, upstream);
    expect([summarise(log), log.report.doubts]).toEqual([["system_changed client"], []]);
  });

  test("a stamp that the gateway adds is the gateway's", async () => {
    const agent = new Agent().turns(3);
    const log = await readBoth(
      chatRecordsOf(agent),
      upstreamOf(agent, (body, n) => body.system.push(text(`Request ${n}.`))),
    );
    expect(summarise(log)).toEqual(["system_changed gateway", "gateway_changed"]);
    expect(log.report.findings[0].fix.advice).toContain("/v1/messages");
  });

  test("a refused setting is not laid on a gateway that also adds a constant line", async () => {
    const agent = new Agent({ temperature: 0.2 }).turns(2);
    const client = chatRecordsOf(agent);
    for (const { request } of client) request.body.temperature = 0.2;
    const log = await readBoth(
      client,
      upstreamOf(agent, (body) => body.system.push(text("Follow the policy."))),
    );
    expect(summarise(log)).toEqual(["sampling_parameters", "gateway_changed"]);
    expect(log.report.findings[0].fix.steps).toEqual([{ do: "remove", path: "temperature" }]);
  });

  test("stripping is told apart", async () => {
    const agent = new Agent().turns(3);
    const upstream = upstreamOf(agent, stripThinking);
    const records = chatRecordsOf(agent);
    expect(summarise(await readBoth(records, upstream))).toEqual(["thinking_stripped gateway", "gateway_changed"]);
    for (const message of assistantMessagesOf(records)) message.thinking_blocks = undefined;
    expect(summarise(await readBoth(records, upstream))).toEqual(["thinking_stripped client"]);
  });

  test("a later system message that the gateway moves is its edit, and one that the client drops is not", async () => {
    const agent = new Agent().turns(4);
    const rule = text("Answer in French.");
    const playBoth = (hasRule: (n: number) => boolean) => {
      const records = chatRecordsOf(agent);
      for (const [n, { request }] of records.entries())
        if (hasRule(n)) request.body.messages.splice(2, 0, { role: "system", content: [rule] });
      return readBoth(
        records,
        upstreamOf(agent, (body, n) => hasRule(n) && body.system.push(rule)),
      );
    };
    expect(summarise(await playBoth((n) => n < 2))).toEqual(["system_changed"]);
    const records = chatRecordsOf(agent);
    for (const { request } of records.slice(2)) request.body.messages.splice(6, 0, { role: "system", content: [rule] });
    const moved = await readBoth(
      records,
      upstreamOf(agent, (body, n) => n >= 2 && body.system.push(rule)),
    );
    expect(summarise(moved)).toEqual(["system_changed gateway"]);
    expect(moved.report.findings[0].fix.advice).toContain("as user messages");
  });
});
