import { expect, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { DROP_BLOCK, image, text, tool } from "@/test/support/conversation";
import { SimulatedClient } from "@/test/support/simulated-client";

const system = (more = {}) => ({ role: "system", content: "Be briefer.", ...more });
const removal = { type: "tool_removal", tool: { type: "tool_reference", name: "erase" } };
const set = (fields) => (body) => Object.assign(body, fields);
const append =
  (...messages) =>
  (body) =>
    body.messages.push(...messages);

test.each([
  ["a forced tool", set({ tool_choice: { type: "any" } }), "forced_tool_choice"],
  ["a thinking budget", set({ thinking: { type: "enabled", budget_tokens: 1024 } }), "thinking_config_refused"],
  ["thinking off", set({ thinking: { type: "disabled" } }), "thinking_config_refused"],
  ["a temperature", set({ temperature: 0 }), "sampling_parameters"],
  [
    "between_tools on Sonnet 5.6",
    set({ model: "claude-sonnet-5-6", thinking: { type: "between_tools" }, messages: [{ role: "user", content: "Hi." }] }),
    "thinking_config_refused",
  ],
  ["a fallback that is not on the list", set({ fallbacks: [{ model: "claude-haiku-4-5" }] }), "fallback_not_allowed"],
  [
    "a cache marker on thinking",
    (body) => (body.messages[1].content[0].cache_control = { type: "ephemeral" }),
    "cache_marker_on_thinking",
  ],
  [
    "a made-up mismatch behaviour",
    set({ thinking: { block_binding: { prefix_mismatch_behavior: "flag" } } }),
    "block_binding_misused",
  ],
  ["a prefill", append({ role: "assistant", content: "{" }), "prefill"],
  ["a user message after a system message", append(system(), { role: "user", content: "Hi." }), "system_message_misplaced"],
  [
    "clear_at with a tool change",
    append(system({ content: [removal], clear_at: "next_user_message" })),
    "clear_at_with_tool_changes",
  ],
  ["a call without its result", (body) => body.messages[2].content.pop(), "request_refused"],
  ["text before the results", (body) => body.messages[2].content.unshift(text("First.")), "request_refused"],
  ["an empty message", append({ role: "user", content: [] }), "request_refused"],
  ["a block without its signature", (body) => delete body.messages[1].content[0].signature, "signature_damaged"],
  ["a block without its empty text", (body) => delete body.messages[1].content[0].thinking, "thinking_text_edited"],
  [
    "only deferred tools",
    set({ tools: [tool("search", { defer_loading: true })], messages: [{ role: "user", content: "Hi." }] }),
    "all_tools_deferred",
  ],
])("%s gets a 400, in words from which the engine tells the cause", async (_, change, cause) => {
  const client = new SimulatedClient();
  client.turns();
  change(client.body);
  expect(client.send().status).toBe(400);
  expect((await client.judged()).findings).toMatchObject([{ cause, severity: "break" }]);
});

test.each([
  [BETAS.bindingControls, set({ thinking: DROP_BLOCK })],
  [BETAS.clearAt, append(system({ clear_at: "next_user_message" }))],
  [BETAS.perMessageEffort, append(system({ content: [], output_config: { effort: "low" } }))],
  [BETAS.toolChanges, append(system({ content: [removal] }))],
  [
    BETAS.inlineTools,
    append(system({ content: [{ type: "tool_addition", tool: { type: "tool_definition", definition: tool("plot") } }] })),
  ],
  [BETAS.threads, set({ thread: { type: "create" } })],
  [BETAS.onDemandCompaction, set({ compaction: { type: "summarize" } })],
  [BETAS.thresholdCompaction, set({ context_management: { edits: [{ type: "compact_20260112" }] } })],
  [BETAS.contextEditing, set({ context_management: { edits: [{ type: "clear_tool_uses_20250919" }] } })],
])("what %s opens is refused without it, and the fix names it", async (header, change) => {
  const client = new SimulatedClient();
  change(client.body);
  client.betas = [];
  expect(client.send().status).toBe(400);
  expect((await client.judged()).findings.map(({ fix }) => fix.betaHeaders)).toEqual([[header]]);
  client.betas = [header];
  expect(client.send().status).toBe(200);
});

const MARKER = { type: "ephemeral" };
const HOUR = { ...MARKER, ttl: "1h" };
const marked = (count: number, cache_control = MARKER) => Array(count).fill({ ...text("Read."), cache_control });
const ask = (...content) => ({ role: "user", content });
const change = (type: string, reference) => system({ content: [{ type, tool: reference }] });
const PLOT = { type: "tool_reference", name: "plot" };
const DEFINE_PLOT = change("tool_addition", { type: "tool_definition", definition: tool("plot") });
const DOCS = { type: "mcp_toolset_reference", server_name: "docs" };
const withResult = (content, more = {}) => [
  ask(text("Begin.")),
  { role: "assistant", content: [{ type: "tool_use", id: "a", name: "search", input: { cache_control: MARKER } }] },
  ask({ type: "tool_result", tool_use_id: "a", content, ...more }),
];

test.each([
  ["a fifth marker", { system: marked(2), messages: [ask(...marked(3))] }, "A maximum of 4 blocks with cache_control"],
  ["four markers and automatic caching", { system: marked(4), cache_control: MARKER }, "Found 5."],
  ["a fifth marker on a tool", { system: marked(4), tools: [tool("search", { cache_control: MARKER })] }, "Found 5."],
  ["a fifth marker inside a result", { system: marked(4), messages: withResult(marked(1)) }, "Found 5."],
  ["two markers on one result", { messages: withResult(marked(1), { cache_control: MARKER }) }, "within `tool_result.content`"],
  ["an hour after five minutes", { system: [...marked(1), ...marked(1, HOUR)] }, "system.1.cache_control.ttl: a ttl='1h'"],
  ["two lifetimes on the last block", { cache_control: MARKER, messages: [ask(...marked(1, HOUR))] }, "the last block's ttl"],
  ["a marker on empty text", { messages: [ask(text("Hi."), { ...text(""), cache_control: MARKER })] }, "empty text blocks"],
  ["adding an undeclared tool", { messages: [ask(text("Hi.")), change("tool_addition", PLOT)] }, "unknown tool 'plot'"],
  [
    "removing a tool before its definition",
    { messages: [ask(text("Hi.")), change("tool_removal", PLOT), DEFINE_PLOT] },
    "unknown tool 'plot'",
  ],
  ["adding an undeclared MCP server", { messages: [ask(text("Hi.")), change("tool_addition", DOCS)] }, "unknown tool 'docs'"],
  [
    "a search result that is no tool",
    { messages: withResult([{ type: "tool_reference", tool_name: "plot" }]) },
    "'plot' not found",
  ],
  ["two tools of one name", { tools: [tool("search"), tool("search")] }, "Tool names must be unique"],
  [
    "a marker on a turn-scoped message",
    { messages: [ask(text("Hi.")), system({ clear_at: "next_user_message", content: marked(1) })] },
    "clear_at cannot",
  ],
])("%s gets a 400, which a finding quotes, and the log is not healthy even if the agent goes on", async (_, fields, words) => {
  const client = new SimulatedClient();
  expect(client.send(fields).body.error.message).toContain(words);
  client.turns(3);
  const { report } = await client.judged();
  expect(report.findings.map(({ message }) => message).join()).toContain(words);
  expect(report.status).toMatch(/^(broken|unknown)$/);
});

test.each([
  ["four markers, and a tool's input that looks like one", { system: marked(3), messages: withResult(marked(1)) }],
  ["three markers and automatic caching", { system: marked(3, HOUR), cache_control: MARKER }],
  ["a null marker", { system: [...marked(4), ...marked(1, null)], cache_control: null }],
  ["removing a tool after its definition", { messages: [ask(text("Hi.")), DEFINE_PLOT, change("tool_removal", PLOT)] }],
  [
    "adding a declared MCP server",
    { tools: [{ type: "mcp_toolset", mcp_server_name: "docs" }], messages: [ask(text("Hi.")), change("tool_addition", DOCS)] },
  ],
  ["a tool change that never clears", { messages: [ask(text("Hi.")), system({ content: [removal], clear_at: "never" })] }],
  ["a display without a thinking type", { thinking: { display: "summarized", block_binding: null } }],
  ["a cache warm-up", { max_tokens: 0, cache_control: MARKER }],
])("%s is accepted", (_, fields) => {
  expect(new SimulatedClient().send(fields).body.error).toBeUndefined();
});

test("a cache warm-up cannot be streamed", () => {
  expect(new SimulatedClient().send({ max_tokens: 0, stream: true }).status).toBe(400);
});

test.each([
  [{ platform: "bedrock" }, "bedrock-2023-05-31", 400],
  [{ platform: "bedrock", isConverse: true }, undefined, 400],
  [{ platform: "bedrock" }, undefined, 200],
  [{ platform: "vertex" }, "vertex-2023-10-16", 200],
])("automatic caching on %j with the version %s in the body gets a %i", (call, anthropic_version, status) => {
  const client = Object.assign(new SimulatedClient(), { call });
  expect(client.send({ cache_control: MARKER, anthropic_version }).status).toBe(status);
});

test("a model that takes a setting is not refused it", () => {
  const settings = { temperature: 0, tool_choice: { type: "any" }, thinking: { type: "disabled" } };
  expect(new SimulatedClient().send({ model: "claude-haiku-4-5", ...settings }).status).toBe(200);
});

test.each([
  ["2023-06-01", 200],
  ["2026-10-21", 400],
])("on API version %s, a default temperature gets a %i from any model", (version, status) => {
  const { api, body, model } = new SimulatedClient();
  const call = { body: { ...body, model: "claude-haiku-4-5", temperature: 1 }, betas: [], version, at: 0 };
  expect(api.respond(call, model.write).status).toBe(status);
});

test.each([{ resumption: { type: "enabled", token: "t" } }, { fallback_credit_token: "t" }])(
  "a reply that %j continues is no prefill",
  (fields) => {
    const client = new SimulatedClient();
    client.body.messages.push({ role: "assistant", content: "Half of" });
    expect(client.send(fields).status).toBe(200);
  },
);

test("block_binding needs no thinking type", () => {
  expect(new SimulatedClient().send({ thinking: { block_binding: DROP_BLOCK.block_binding } }).status).toBe(200);
});

test("a 400 counts a system message as part of the one before, and says which part differs", async () => {
  const client = new SimulatedClient();
  client.body.messages.push(system());
  client.turns();
  client.betas = [];
  const { message } = client.send({ tools: [tool("search")] }).body.error;
  expect(message).toMatch(/^messages\.1\.content\.0: .*That setting requires .* The `tools` list differs/);
  expect((await client.judged()).report.requests[1].blocks).toEqual([
    { path: "messages.2.content.0", verdict: "prefix_mismatch", reported: "rejected" },
  ]);
});

test("a token count is checked like a turn, and grows with the prompt", () => {
  const client = new SimulatedClient();
  const count = (more = {}) =>
    client.api.countTokens({ body: { ...client.body, max_tokens: undefined, ...more }, betas: [], at: 0 });
  const before = count().body.input_tokens;
  client.turns();
  expect(count().body.input_tokens).toBeGreaterThan(before + 400);
  expect(count({ system: "Changed." }).body.error.message).toContain("bound to a different conversation");
});

test("a large image does not fill the context", () => {
  const { usage } = new SimulatedClient().send({ messages: [{ role: "user", content: [image("A".repeat(4e6))] }] }).body;
  expect(usage.input_tokens).toBeLessThan(2000);
});

test("a prompt past the context window is refused", () => {
  const { body } = new SimulatedClient().send({ system: "x".repeat(3_100_000) });
  expect(body.error.message).toMatch(/^prompt is too long: \d+ tokens > 1000000 maximum$/);
});
