import { expect, test } from "vitest";
import { decodeEventFrames } from "@/lib/import/api/event-frames";
import { NO_LIMITS } from "@/lib/log/limits";
import { BETAS } from "@/lib/model/betas";
import { serveSimulator } from "@/test/support/served-simulator";

const PATH = "/model/global.anthropic.claude-opus-5-5/converse";
const CACHE_POINT = { cachePoint: { type: "default" } };
const user = (...content: object[]) => ({ role: "user", content });
const assistant = (...content: object[]) => ({ role: "assistant", content });
const tool = (name: string, more = {}) => ({ toolSpec: { name, inputSchema: { json: { type: "object" } }, ...more } });
const image = (bytes: string) => ({ image: { format: "png", source: { bytes } } });
const document = (bytes: string) => ({ document: { format: "md", name: "notes", source: { bytes } } });
const HI = user({ text: "Hi" });

/** Holds a conversation of two turns, whose second request has the changes. */
async function converseTwice(first: object, changes: object, settings = {}) {
  const server = await serveSimulator(settings);
  const opening = { messages: [HI], ...first };
  const { message } = (await server.send(PATH, opening)).body.output;
  const second = { ...opening, ...changes };
  second.messages = [...second.messages, message, user({ text: "Go on." })];
  return { ...server, second, response: await server.send(PATH, second) };
}

const OWN_TOOLS = { additionalModelRequestFields: { tools: [{ type: "bash_20250124", name: "bash" }] } };

test.each([
  ["an image", "media_changed", { messages: [user(image("YQ=="))] }, { messages: [user(image("Yg=="))] }],
  [
    "a document",
    "media_changed",
    { messages: [user({ text: "Hi" }, document("YQ=="))] },
    { messages: [user({ text: "Hi" }, document("Yg=="))] },
  ],
  [
    "guarded text, in a request with no settings",
    "message_edited",
    { messages: [user({ guardContent: { text: { text: "A" } } })] },
    { messages: [user({ guardContent: { text: { text: "B" } } })] },
  ],
  [
    "a tool, beside one of Anthropic's own",
    "tools_changed",
    { ...OWN_TOOLS, toolConfig: { tools: [tool("search")] } },
    { toolConfig: { tools: [tool("erase")] } },
  ],
])("%s can be sent again, and cannot be changed", async (_, cause, first, changes) => {
  const kept = await converseTwice(first, {});
  expect([kept.response.status, (await kept.readLog()).report.status]).toEqual([200, "healthy"]);
  const changed = await converseTwice(first, changes);
  expect(changed.response.body.message).toMatch(/^The model returned the following errors: .*different conversation/);
  expect((await changed.readLog()).causes).toEqual([cause]);
});

test("the reply has the native fields that the request names, and no others", async () => {
  const { response, second, send, readLog } = await converseTwice(
    {
      additionalModelRequestFields: {
        thinking: { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } },
        anthropic_beta: [BETAS.bindingControls],
      },
      additionalModelResponseFieldPaths: [
        "/input_transformations",
        "/usage/output_tokens",
        "/delta/stop_sequence",
        "/constructor",
      ],
    },
    { system: [{ text: "New." }] },
  );
  const fields = {
    input_transformations: expect.arrayContaining([expect.objectContaining({ type: "thinking_dropped" })]),
    usage: { output_tokens: expect.any(Number) },
  };
  expect(response.body.additionalModelResponseFields).toEqual(fields);
  expect((await readLog()).report.requests[1].blocks[0]).toMatchObject({ verdict: "prefix_mismatch", reported: "dropped" });

  const { bytes } = await send(`${PATH}-stream`, second);
  const events = decodeEventFrames(bytes, { limits: NO_LIMITS, cache: null }).map((event) => JSON.parse(event));
  expect(events.at(-2).messageStop.additionalModelResponseFields).toEqual({ ...fields, delta: { stop_sequence: null } });
  const unasked = await send(PATH, { ...second, additionalModelResponseFieldPaths: undefined });
  expect(unasked.body).not.toHaveProperty("additionalModelResponseFields");
});

test("a cache point writes the cache, and the next turn reads it", async () => {
  const { response } = await converseTwice({ system: [{ text: "Rules. ".repeat(3000) }, CACHE_POINT] }, {});
  const { inputTokens, outputTokens, cacheReadInputTokens, cacheWriteInputTokens, totalTokens } = response.body.usage;
  expect(cacheReadInputTokens).toBeGreaterThan(5000);
  expect(totalTokens).toBe(inputTokens + outputTokens + cacheReadInputTokens + cacheWriteInputTokens);
});

test("a reply says how many tokens were written with each lifetime", async () => {
  const system = [{ text: "Rules. ".repeat(3000) }, { cachePoint: { type: "default", ttl: "1h" } }];
  const server = await serveSimulator({});
  const { usage } = (await server.send(PATH, { system, messages: [user({ text: "Hi" }, CACHE_POINT)] })).body;
  expect(usage.cacheDetails.map(({ ttl }) => ttl)).toEqual(["1h", "5m"]);
  expect(usage.cacheDetails[0].inputTokens + usage.cacheDetails[1].inputTokens).toBe(usage.cacheWriteInputTokens);
});

const SCHEMA = { type: "object", properties: { ok: { const: true } }, required: ["ok"], additionalProperties: false };

test.each([
  {
    outputConfig: {
      effort: "low",
      textFormat: { type: "json_schema", structure: { jsonSchema: { schema: JSON.stringify(SCHEMA) } } },
    },
  },
  { additionalModelRequestFields: { output_config: { format: { type: "json_schema", schema: SCHEMA } } } },
])("structured output follows the schema in %j", async (settings) => {
  const { send } = await serveSimulator();
  const { content } = (await send(PATH, { messages: [HI], ...settings })).body.output.message;
  expect(JSON.parse(content.find(({ text }) => text).text)).toEqual({ ok: true });
});

const TOOLS = { toolConfig: { tools: [tool("search")] } };
const CALL = assistant({ toolUse: { toolUseId: "a", name: "search", input: {} } });
const answerWith = (result: object) => ({ ...TOOLS, messages: [HI, CALL, user({ toolResult: { toolUseId: "a", ...result } })] });
const REASONING = { reasoningContent: { reasoningText: { text: "", signature: "c2ln" } } };

test.each([
  ["must start with a user message", { messages: [assistant({ text: "Hi" }), HI] }],
  ["Message object at messages.0 is empty", { messages: [user()] }],
  ["at messages.0.content.1 is blank", { messages: [user({ text: "Hi" }, { text: "\n" })] }],
  ["must set one of the following keys", { messages: [user({ type: "tool_result", tool_use_id: "a" })] }],
  ["after reasoning block", { messages: [HI, assistant(REASONING, CACHE_POINT), HI] }],
  ["toolConfig field must be defined", { ...answerWith({ content: [] }), toolConfig: undefined }],
  ["cannot be empty when status value is error", answerWith({ content: [], status: "error" })],
  ["toolResult.content.0.json is invalid", answerWith({ content: [{ json: [1] }] })],
  ["toolResult.content' failed", answerWith({ content: "Found." })],
  ["toolResult.toolUseId' failed", answerWith({ content: [], toolUseId: "a b" })],
  ["toolUse.input is invalid", { ...TOOLS, messages: [HI, assistant({ toolUse: { toolUseId: "a", name: "b", input: "{}" } })] }],
  ["text block must be included", { messages: [user(document("YQ=="))] }],
  ["duplicate document names", { messages: [user({ text: "Hi" }, document("YQ=="), document("Yg=="))] }],
  ["'toolConfig.tools' failed", { toolConfig: { tools: [] } }],
  ["toolSpec.name' failed", { toolConfig: { tools: [tool("a.b")] } }],
  ["toolSpec.description' failed", { toolConfig: { tools: [tool("a", { description: "" })] } }],
  ["'system.0.text' failed", { system: [{ text: "" }] }],
  ["maxTokens' failed", { inferenceConfig: { maxTokens: 0 } }],
  ["JSON Pointers", { additionalModelResponseFieldPaths: ["stop_sequence"] }],
  ["less than or equal to 10", { additionalModelResponseFieldPaths: Array(11).fill("/id") }],
  [
    "compaction is not supported",
    { additionalModelRequestFields: { context_management: { edits: [{ type: "compact_20260112" }] } } },
  ],
])("Converse refuses a request with: %s", async (message, body) => {
  const { send, readLog } = await converseTwice({}, {});
  const response = await send(PATH, { messages: [HI], ...body });
  expect(response).toMatchObject({ status: 400, body: { message: expect.stringContaining(message) } });
  expect(response.body.message).not.toContain("The model returned");
  expect((await readLog()).report.status).not.toBe("healthy");
});

test.each([
  ["two user messages in a row", { messages: [HI, HI] }],
  ["an empty tool result", answerWith({ content: [] })],
  ["a block with a stray type", { ...TOOLS, messages: [user({ type: "text", text: "Hi" })] }],
])("Converse accepts %s", async (_, body) => {
  const { send, calls } = await serveSimulator();
  expect((await send(PATH, body)).status).toBe(200);
  expect(calls[0].request.messages[0].content).toEqual([{ type: "text", text: "Hi" }]);
});
