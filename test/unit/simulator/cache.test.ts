import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { image, text, tool } from "@/test/support/conversation";
import { FIRST_BYTE_MS, playTraffic, THINKING_TOKENS, trafficScripts } from "@/test/support/random-traffic";
import { referenceCacheUsage } from "@/test/support/reference-cache";
import { SimulatedClient } from "@/test/support/simulated-client";
import { runCount } from "@/test/support/thoroughness";

const MINUTE = 60_000;
const MARKER = Object.freeze({ type: "ephemeral" });
const HOUR_MARKER = Object.freeze({ type: "ephemeral", ttl: "1h" });

const filler = (tokens: number, letter = "a") => letter.repeat(tokens * 3);
const mark = (part: object, marker = MARKER) => ({ ...part, cache_control: marker });
const user = (...content: object[]) => ({ role: "user", content });
const assistant = (...content: object[]) => ({ role: "assistant", content });
const LONG = Object.freeze(text(filler(1000)));
const QUESTION = Object.freeze(text(filler(1000, "q")));

/** Sends requests to one simulator. Sizes are rounded to thousands of tokens, which is the size of each part in these tests. */
function openCache(body = {}, call = {}) {
  const client = new SimulatedClient({ calls: [] });
  Object.assign(client.body, { system: [LONG], tools: undefined, messages: [user(QUESTION)] }, body);
  let at = 0;
  const send = (more = {}, afterMs = 1000, moreOfCall = {}) => {
    at += afterMs;
    client.call = { at, ...call, ...moreOfCall };
    const { body: reply } = client.send(more);
    if (reply.error) throw new Error(reply.error.message);
    const { usage } = reply;
    const round = (tokens: number) => Math.round(tokens / 1000);
    return {
      reply,
      usage,
      read: round(usage.cache_read_input_tokens),
      hour: round(usage.cache_creation.ephemeral_1h_input_tokens),
      minutes: round(usage.cache_creation.ephemeral_5m_input_tokens),
      uncached: round(usage.input_tokens),
    };
  };
  return send;
}

test("on random traffic, it reads and writes what the reference does", () => {
  const seen = { reads: 0, hourWrites: 0, partialReads: 0 };
  const property = fc.property(trafficScripts(), (script) => {
    const records = playTraffic(script);
    const used = records.map(({ response: { body } }) => ({
      read: body.usage.cache_read_input_tokens,
      writtenForHour: body.usage.cache_creation.ephemeral_1h_input_tokens,
      writtenForMinutes: body.usage.cache_creation.ephemeral_5m_input_tokens,
    }));
    expect(used).toEqual(referenceCacheUsage(records, { firstByteMs: FIRST_BYTE_MS, thinkingTokens: THINKING_TOKENS }));
    seen.reads += used.filter(({ read }) => read > 0).length;
    seen.hourWrites += used.filter(({ writtenForHour }) => writtenForHour > 0).length;
    seen.partialReads += used.filter(({ read, writtenForMinutes }) => read > 0 && writtenForMinutes > 0).length;
  });
  fc.assert(property, { seed: 20270101, numRuns: runCount(750) });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});

describe("markers", () => {
  test("without a marker nothing is written, and nothing is read", () => {
    const send = openCache();
    expect(send()).toMatchObject({ minutes: 0, uncached: 2 });
    expect(send({ cache_control: MARKER })).toMatchObject({ read: 0, minutes: 2 });
    expect(send()).toMatchObject({ read: 0, uncached: 2 });
  });

  test("an entry is written at a marker, and nowhere before it", () => {
    const send = openCache({ cache_control: MARKER });
    send();
    expect(send({ messages: [user(text("Another question."))] }).read).toBe(0);
  });

  test.each([
    ["tool", (last) => ({ tools: [mark(tool("first", { description: filler(1000) })), tool(last)] })],
    ["system block", (last) => ({ system: [mark(LONG), text(last)] })],
    ["block of a message", (last) => ({ system: undefined, messages: [user(mark(LONG), text(last))] })],
  ])("a marker on a %s that is not the last outlasts a change after it", (_, makeBody) => {
    const send = openCache();
    send(makeBody("before"));
    expect(send(makeBody("after"))).toMatchObject({ read: 1, minutes: 0 });
  });

  test("a marker inside a tool result or a system-role message counts for the whole of it", () => {
    const call = assistant({ type: "tool_use", id: "toolu_1", name: "search", input: {} });
    const result = { type: "tool_result", tool_use_id: "toolu_1", content: [mark(text("Found.")), LONG] };
    expect(openCache()({ messages: [user(QUESTION), call, user(result)] })).toMatchObject({ minutes: 3, uncached: 0 });
    const rule = { role: "system", content: [mark(text("Obey.")), LONG] };
    expect(openCache()({ messages: [user(QUESTION), rule] })).toMatchObject({ minutes: 3, uncached: 0 });
  });

  test("a prefix has the same size wherever the markers stand", () => {
    const send = openCache();
    const { usage } = send({ messages: [user(mark(QUESTION))] });
    const next = send({ messages: [user(QUESTION, mark(text("More.")))] });
    expect(next.usage.cache_read_input_tokens).toBe(usage.cache_creation_input_tokens);
  });

  test("the top-level marker passes over blank text and a turn-scoped message, which is in no entry", () => {
    const send = openCache({ cache_control: MARKER });
    const reminder = { role: "system", clear_at: "next_user_message", content: [LONG] };
    expect(send({ messages: [user(QUESTION, text(" ")), reminder] })).toMatchObject({ minutes: 2, uncached: 1 });
    const later = [assistant(text("Yes.")), user(LONG)];
    expect(send({ messages: [user(QUESTION), reminder, ...later] })).toMatchObject({ read: 2, minutes: 1, uncached: 0 });
    expect(send({ messages: [user(QUESTION), ...later] }).read).toBe(3);
  });

  test("the top-level marker passes over thinking", () => {
    const send = openCache({ cache_control: MARKER });
    const { reply, usage } = send();
    const next = send({ messages: [user(QUESTION), assistant(reply.content.find(({ type }) => type === "thinking"))] });
    expect(next.usage.cache_creation_input_tokens).toBe(0);
    expect(next.usage.input_tokens).toBeGreaterThan(usage.input_tokens);
  });

  test.each([
    ["claude-fable-5-1", "anthropic", 512],
    ["claude-opus-4-7", "anthropic", 2048],
    ["claude-opus-4-7", "bedrock", 4096],
    ["claude-unheard-of-9", "anthropic", 1024],
  ])("%s on %s caches a prefix of %i tokens, and no shorter one", (model, platform, minimum) => {
    // The quotes around the text, and the empty list of tools, are a token each.
    const write = (tokens: number) =>
      openCache({ model }, { platform })({ system: [mark(text(filler(tokens - 2)))] }).usage.cache_creation_input_tokens;
    expect([write(minimum), write(minimum - 1)]).toEqual([minimum, 0]);
  });
});

describe("look-back", () => {
  const readAfter = (added: object[], platform = "anthropic") => {
    const send = openCache({ cache_control: MARKER }, { platform });
    send();
    return send({ messages: [user(QUESTION), ...added] }).read;
  };

  test("a marker finds an entry 19 blocks back, and not 20", () => {
    const notes = (count: number) => [user(...Array.from({ length: count }, (_, index) => text(`Note ${index}.`)))];
    expect([readAfter(notes(19)), readAfter(notes(20))]).toEqual([2, 0]);
  });

  test("a run of tool calls or results is one position on the Claude API only", () => {
    const ids = Array.from({ length: 10 }, (_, index) => `toolu_${index}`);
    const turn = [
      assistant(...ids.map((id) => ({ type: "tool_use", id, name: "search", input: {} }))),
      user(...ids.map((id) => ({ type: "tool_result", tool_use_id: id, content: "Found." }))),
    ];
    expect(["anthropic", "bedrock", "vertex"].map((platform) => readAfter(turn, platform))).toEqual([2, 0, 0]);
  });
});

describe("time", () => {
  test.each([
    [MARKER, 5 * MINUTE],
    [HOUR_MARKER, 60 * MINUTE],
  ])("an entry of %o lives %i ms from its last use", (marker, lifetime) => {
    const send = openCache({ cache_control: marker });
    expect([0, lifetime, lifetime, lifetime + 1].map((pause) => send({}, pause).read)).toEqual([0, 2, 2, 0]);
  });

  test("a read renews the lifetime that the entry was written with", () => {
    const readAfterSwitch = (first: object, second: object) => {
      const send = openCache();
      send({ cache_control: first });
      expect(send({ cache_control: second }).read).toBe(2);
      return send({ cache_control: second }, 30 * MINUTE).read;
    };
    expect([readAfterSwitch(HOUR_MARKER, MARKER), readAfterSwitch(MARKER, HOUR_MARKER)]).toEqual([2, 0]);
  });

  test("a shorter entry is renewed only while it is still marked", () => {
    const readSystemAfter = (system: object[]) => {
      const send = openCache({ cache_control: MARKER, system: [mark(LONG)] });
      send();
      send({ system }, 4 * MINUTE);
      return send({ messages: [user(text("Another question."))] }, 4 * MINUTE).read;
    };
    expect([readSystemAfter([mark(LONG)]), readSystemAfter([LONG])]).toEqual([1, 0]);
  });

  test("usage splits the write at the last one-hour marker", () => {
    const send = openCache({ system: [mark(LONG, HOUR_MARKER)], messages: [user(mark(QUESTION), LONG)] });
    expect(send()).toMatchObject({ read: 0, hour: 1, minutes: 1, uncached: 1 });
    expect(send({}, 30 * MINUTE)).toMatchObject({ read: 1, hour: 0, minutes: 1, uncached: 1 });
  });

  test("a 5-minute entry is not read if a later one-hour marker misses", () => {
    const send = openCache();
    send({ system: [mark(LONG)] });
    expect(send({ cache_control: HOUR_MARKER })).toMatchObject({ read: 0, hour: 2 });
  });

  test("calls that start before the first reply begins all write", () => {
    const send = openCache({ cache_control: MARKER }, { firstByteMs: 2000 });
    expect([0, 1000, 999, 1].map((pause) => send({}, pause).minutes)).toEqual([2, 2, 2, 0]);
  });

  test("a request with max_tokens 0 renews an entry", () => {
    const send = openCache({ cache_control: MARKER });
    send();
    send({ max_tokens: 0 }, 4 * MINUTE);
    expect(send({}, 4 * MINUTE).read).toBe(2);
  });
});

describe("what a change loses", () => {
  const SEARCH = tool("search", { description: filler(1000) });
  const ERASE = tool("erase");
  const TOOLS = [SEARCH, mark(ERASE)];
  const BODY = { model: "claude-opus-4-8", tools: TOOLS, system: [mark(LONG)], messages: [user(mark(QUESTION))] };
  const KEPT = { nothing: 0, tools: 1, "tools and system": 2, everything: 3 };
  const afterQuestion = (...blocks: object[]) => ({ messages: [user(mark(QUESTION), ...blocks)] });
  const cited = {
    type: "document",
    source: { type: "text", media_type: "text/plain", data: "Law." },
    citations: { enabled: true },
  };
  const { type, properties } = SEARCH.input_schema;

  test.each([
    ["another model", "nothing", { model: "claude-opus-5" }],
    ["another order of tools", "nothing", { tools: [ERASE, mark(SEARCH)] }],
    ["another order of a schema's keys", "nothing", { tools: [{ ...SEARCH, input_schema: { properties, type } }, mark(ERASE)] }],
    ["web search", "tools", { tools: [{ type: "web_search_20250305", name: "web_search" }, ...TOOLS] }],
    ["web fetch", "tools", { tools: [...TOOLS, { type: "web_fetch_20250910", name: "web_fetch" }] }],
    ["citations", "tools", afterQuestion(cited)],
    ["fast mode", "tools", { speed: "fast" }],
    ["tool_choice", "tools and system", { tool_choice: { type: "none" } }],
    ["serial tool use", "tools and system", { tool_choice: { type: "auto", disable_parallel_tool_use: true } }],
    ["a first image", "tools and system", afterQuestion(image("AAAA"))],
    ["thinking", "tools and system", { thinking: { type: "adaptive" } }],
    ["effort", "tools and system", { output_config: { effort: "low" } }],
    ["an output format", "tools and system", { output_config: { format: { type: "json_schema", schema: { type: "object" } } } }],
    ["spelling out the defaults", "everything", { output_config: { effort: "high" }, tool_choice: { type: "auto" } }],
    ["a deferred tool", "everything", { tools: [tool("later", { defer_loading: true }), ...TOOLS] }],
    ["a system-role message", "everything", { messages: [user(mark(QUESTION)), { role: "system", content: "Obey." }] }],
  ])("%s keeps %s", (_, kept, change) => {
    const send = openCache(BODY);
    send();
    expect(send(change).read).toBe(KEPT[kept]);
  });

  test("each platform has its own cache", () => {
    const send = openCache(BODY);
    send();
    expect(send({}, 1000, { platform: "vertex" }).read).toBe(0);
  });

  test("another order of keys in a tool's input loses that call onward", () => {
    const withInput = (input: object) => ({
      messages: [
        user(mark(QUESTION)),
        assistant({ type: "tool_use", id: "toolu_1", name: "search", input }),
        user(mark({ type: "tool_result", tool_use_id: "toolu_1", content: filler(1000) })),
      ],
    });
    const send = openCache();
    const inputs = [
      { a: 1, b: 2 },
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ];
    expect(inputs.map((input) => send(withInput(input)).read)).toEqual([0, 3, 2]);
  });

  test.each([
    [undefined, 0],
    [TOOLS, 3],
  ])("the first inline tool loses everything only if there was no tool (%#)", (tools, read) => {
    const send = openCache({ ...BODY, tools });
    send();
    const addition = { type: "tool_addition", tool: { type: "tool_definition", definition: tool("inline") } };
    expect(send({ messages: [user(mark(QUESTION)), { role: "system", content: [addition] }] }).read).toBe(read);
  });

  test.each([
    ["claude-sonnet-4-5", true],
    ["claude-sonnet-4-6", false],
  ])("on %s, new input loses the first thinking block onward: %s", (model, isLost) => {
    const client = new SimulatedClient({ steps: 2 });
    Object.assign(client.body, {
      model,
      system: [LONG, LONG],
      cache_control: MARKER,
      thinking: { type: "enabled", budget_tokens: 1024 },
    });
    const replies = client.turns(4);
    const afterInput = replies.findIndex(({ stop_reason }) => stop_reason === "end_turn") + 1;
    const countCached = ({ usage }) => usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
    expect(afterInput).toBeGreaterThan(1);
    expect(replies[1].usage.cache_read_input_tokens).toBe(countCached(replies[0]));
    expect(replies[afterInput].usage.cache_read_input_tokens).toBe(countCached(replies[isLost ? 0 : afterInput - 1]));
  });
});

describe("threads", () => {
  /** Creates a thread and continues it. Returns what each continuation read and wrote. */
  function continueThread(created: object, ...continuations: object[]) {
    const send = openCache();
    let { id } = send({ thread: { type: "create" }, ...created }).reply;
    return continuations.map((more) => {
      const thread = { type: "continue", previous_message_id: id };
      const { reply, read, minutes } = send({ thread, system: undefined, messages: [user(text("Go on."))], ...more });
      id = reply.id;
      return { read, writes: minutes > 0 };
    });
  }

  test("the creating request's markers persist, except on its last block", () => {
    const readWith = (created: object) => continueThread(created, {})[0].read;
    expect(readWith({})).toBe(0);
    expect(readWith({ system: [mark(LONG)], messages: [user(mark(QUESTION))] })).toBe(1);
    expect(readWith({ messages: [user(mark(QUESTION), mark(LONG))] })).toBe(2);
  });

  test("a continuation's marker counts for that request only", () => {
    const [marked, unmarked] = continueThread({ messages: [user(mark(QUESTION))] }, { messages: [user(mark(LONG))] }, {});
    expect([marked, unmarked]).toEqual([
      { read: 2, writes: true },
      { read: 0, writes: false },
    ]);
  });
});
