import { expect, test } from "vitest";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS, detectPlatform } from "@/lib/model/models";
import { serveSimulator } from "@/test/support/served-simulator";

const PROMPT = { max_tokens: 2000, messages: [{ role: "user", content: "Hi" }] };
const INVOKE = { ...PROMPT, anthropic_version: "bedrock-2023-05-31" };
const VERTEX = { ...PROMPT, anthropic_version: "vertex-2023-10-16" };
const ARN = "arn:aws:bedrock:us-east-1:123456789012";
const PUBLISHER = "/publishers/anthropic/models";
const OLD = "claude-sonnet-4-5";
const DROP_BLOCK = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };

test.each([
  [
    "/gateway/model/x/model/global.anthropic.claude-opus-5-5-v1%3A0/invoke",
    INVOKE,
    "bedrock",
    "global.anthropic.claude-opus-5-5-v1:0",
  ],
  [`/model/${ARN}:inference-profile/eu.anthropic.${OLD}/invoke`, INVOKE, "bedrock", "eu.anthropic.claude-fable-5-1"],
  [`/model/${ARN}:provisioned-model%2Fa1b2c3/invoke`, INVOKE, "bedrock", "anthropic.claude-fable-5-1"],
  [`/model/anthropic.${OLD}/invoke`, { ...INVOKE, model: OLD }, "bedrock", "anthropic.claude-fable-5-1"],
  ["/bedrock/model/smart/invoke", INVOKE, "bedrock", "anthropic.claude-fable-5-1"],
  ["/bedrock/model/team.alias/invoke", INVOKE, "bedrock", "team.alias"],
  [`/v1/projects/p/locations/eu${PUBLISHER}/claude-opus-5-5%40default%3ArawPredict`, VERTEX, "vertex", "claude-opus-5-5@default"],
  [`/vertex${PUBLISHER}/${OLD}@20250929:rawPredict`, VERTEX, "vertex", "claude-fable-5-1"],
  [`${PUBLISHER}/team.alias:rawPredict`, VERTEX, "vertex", "team.alias"],
  ["/anthropic/v1/messages", { ...PROMPT, model: `anthropic.${OLD}` }, "bedrock", "claude-fable-5-1"],
  ["/messages", { ...PROMPT, model: OLD }, "other", "claude-fable-5-1"],
])("%s is logged with its platform and the model that answered", async (path, body, platform, model) => {
  const models = { ...BUILT_IN_MODELS, aliases: new Map([["team.alias", "claude-opus-5-5"]]) };
  const { send, listLogged, calls } = await serveSimulator({ models });
  const response = await send(path, body);
  const [{ request, prefixscope }] = listLogged();
  expect([response.status, detectPlatform(request.url, null), prefixscope.model]).toEqual([200, platform, model]);
  expect(calls).toMatchObject([{ request: PROMPT, reply: { content: response.body.content } }]);
});

test.each([
  [{ host: "bedrock-mantle.example" }, "bedrock"],
  [{ "user-agent": "AsyncAnthropicFoundry/Python 1.4.0" }, "foundry"],
  [{ "api-key": "dummy" }, "foundry"],
  [{ host: "gateway.example" }, "other"],
])("Messages with %j is logged as %s", async (headers, platform) => {
  const { send, listLogged } = await serveSimulator();
  await send("/anthropic/v1/messages", { ...PROMPT, model: OLD }, { headers });
  expect(detectPlatform(listLogged()[0].request.url, null)).toBe(platform);
});

test("Bedrock takes betas from the body alone, and Vertex from the header too", async () => {
  const { send, listLogged } = await serveSimulator();
  const headers = { "anthropic-beta": BETAS.bindingControls };
  const invoke = (more, options?) =>
    send("/model/anthropic.claude-opus-5-5/invoke", { ...INVOKE, thinking: DROP_BLOCK, ...more }, options);
  const responses = [
    await invoke({ anthropic_beta: [BETAS.bindingControls] }),
    await invoke({}, { headers }),
    await send(`${PUBLISHER}/claude-opus-5-5:rawPredict`, { ...VERTEX, thinking: DROP_BLOCK }, { headers }),
  ];
  expect(responses.map(({ status }) => status)).toEqual([200, 400, 200]);
  expect(listLogged().map(({ prefixscope }) => prefixscope.betas.length)).toEqual([1, 0, 1]);
});

test.each([
  [PROMPT, "anthropic_version: Field required"],
  [{ ...INVOKE, anthropic_version: OLD }, `Invalid API version: ${OLD}`],
  [{ ...INVOKE, stream: true }, "stream: Extra inputs are not permitted"],
  [{ ...INVOKE, anthropic_version: "2026-10-21", top_k: 5 }, "top_k: Extra inputs are not permitted"],
])("InvokeModel refuses %j in AWS's shape, before any stream", async (body, message) => {
  const { send, listLogged, calls } = await serveSimulator();
  const response = await send("/model/anthropic.claude-opus-5-5/invoke-with-response-stream", body);
  expect(response).toMatchObject({ status: 400, headers: { "x-amzn-errortype": "ValidationException" }, body: { message } });
  expect(listLogged()).toMatchObject([{ response: { status: 400, body: { message } } }]);
  expect(calls).toMatchObject([{ reply: null }]);
});

test("Vertex requires its version", async () => {
  const { send } = await serveSimulator();
  const { body } = await send(`${PUBLISHER}/claude-opus-5-5:rawPredict`, PROMPT);
  expect(body.error).toEqual({ type: "invalid_request_error", message: "anthropic_version: Field required" });
});
