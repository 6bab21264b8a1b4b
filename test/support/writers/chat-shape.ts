import { jsonLines } from "../read";
import { blocksOf, type Call } from "../traces";
import type { Writer } from "./writer";

/** Synthetic calls as a gateway's client has them in OpenAI's chat shape. */

export type Gateway = "litellm" | "openrouter";

export const CHAT_URLS = {
  litellm: "http://gateway.example:4000/v1/chat/completions",
  openrouter: "https://openrouter.ai/api/v1/chat/completions",
};

const ofType = (blocks, ...types: string[]) => blocks.filter(({ type }) => types.includes(type));

function toDetail({ type, thinking, signature, data }, index: number) {
  const entry =
    type === "thinking" ? { type: "reasoning.text", text: thinking, signature } : { type: "reasoning.encrypted", data };
  return { ...entry, format: "anthropic-claude-v1", index };
}

function toAssistantMessage(content, gateway: Gateway) {
  const blocks = blocksOf(content);
  const thinking = ofType(blocks, "thinking", "redacted_thinking");
  const calls = ofType(blocks, "tool_use").map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const thoughts = gateway === "litellm" ? { thinking_blocks: thinking } : { reasoning_details: thinking.map(toDetail) };
  const summaries = ofType(blocks, "compaction");
  const texts = ofType(blocks, "text").map(({ text }) => text);
  return {
    role: "assistant",
    content: texts.join("") || null,
    ...(thinking.length > 0 && thoughts),
    ...(summaries.length > 0 && { provider_specific_fields: { compaction_blocks: summaries } }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function toPart(block) {
  if (block.type !== "image") return block;
  const { url, media_type, data } = block.source;
  return { type: "image_url", image_url: { url: url ?? `data:${media_type};base64,${data}` } };
}

const toContent = (content) => (Array.isArray(content) ? content.map(toPart) : content);

function toChatMessages({ role, content }, gateway: Gateway) {
  if (role === "assistant") return [toAssistantMessage(content, gateway)];
  const results = ofType(blocksOf(content), "tool_result");
  const rest = results.length > 0 ? content.filter(({ type }) => type !== "tool_result") : content;
  return [
    ...results.map((result) => ({ role: "tool", tool_call_id: result.tool_use_id, content: toContent(result.content) })),
    ...(results.length > 0 && rest.length === 0 ? [] : [{ role, content: toContent(rest) }]),
  ];
}

export function toChatRequest({ model, max_tokens, system, tools, messages }, gateway: Gateway) {
  return {
    model: gateway === "litellm" ? model : `anthropic/${model.replace(/(\d)-(\d)$/, "$1.$2")}`,
    max_tokens,
    messages: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...messages.flatMap((message) => toChatMessages(message, gateway)),
    ],
    tools: tools?.map(({ input_schema, ...rest }) => ({ type: "function", function: { ...rest, parameters: input_schema } })),
  };
}

export function toChatReply({ n, reply }: Call, gateway: Gateway) {
  const {
    input_tokens,
    output_tokens,
    cache_read_input_tokens: read = 0,
    cache_creation_input_tokens: written = 0,
  } = reply.usage;
  const message = toAssistantMessage(reply.content, gateway);
  // Python's `json.dumps` puts spaces in, which a client that parses the arguments takes out.
  for (const { function: call } of message.tool_calls ?? []) call.arguments = JSON.stringify(JSON.parse(call.arguments), null, 1);
  const writtenKey = gateway === "litellm" ? "cache_creation_tokens" : "cache_write_tokens";
  return {
    id: `chatcmpl-${n}-${reply.id}`,
    object: "chat.completion",
    model: reply.model,
    choices: [{ index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop", message }],
    usage: {
      prompt_tokens: input_tokens + read + written,
      completion_tokens: output_tokens,
      prompt_tokens_details: { cached_tokens: read, [writtenKey]: written },
    },
  };
}

export function toChatError(message: string, gateway: Gateway) {
  const raw = JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } });
  return gateway === "litellm"
    ? { error: { message: `litellm.BadRequestError: AnthropicException - ${raw}. Received Model Group=main`, code: "400" } }
    : { error: { message: "Provider returned error", code: 400, metadata: { raw, provider_name: "Anthropic" } } };
}

const halves = (text: string) => [[...text].slice(0, 3).join(""), [...text].slice(3).join("")];

function splitThought(thought, textKey: string) {
  if (thought.data) return [thought];
  const pieces = halves(thought[textKey]).map((text) => ({ ...thought, [textKey]: text, signature: "" }));
  return [...pieces, { ...thought, [textKey]: "" }];
}

export function toChatChunks({ choices: [{ message, finish_reason }], usage, ...head }) {
  const deltas = [
    { role: "assistant", content: "" },
    ...(message.thinking_blocks ?? [])
      .flatMap((block) => splitThought(block, "thinking"))
      .map((piece) => ({ thinking_blocks: [piece], provider_specific_fields: { thinking_blocks: [piece] } })),
    ...(message.reasoning_details ?? [])
      .flatMap((detail) => splitThought(detail, "text"))
      .map((piece) => ({ reasoning_details: [piece] })),
    ...halves(message.content ?? "").map((content) => ({ content })),
    ...(message.tool_calls ?? []).flatMap(({ id, function: call }, index) => [
      { tool_calls: [{ index, id, type: "function", function: { name: call.name, arguments: "" } }] },
      ...halves(call.arguments).map((piece) => ({ tool_calls: [{ index, id: null, function: { arguments: piece } }] })),
    ]),
  ];
  const chunk = (fields: object) => ({ ...head, object: "chat.completion.chunk", ...fields });
  return [
    ...deltas.map((delta) => chunk({ choices: [{ index: 0, delta, finish_reason: null }] })),
    chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
    chunk({ choices: [], usage }),
  ];
}

export const toChatSse = (chunks: object[], end = "data: [DONE]\n\n") =>
  `: OPENROUTER PROCESSING\n\n${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}${end}`;

/** A call as a line of our own format. */
export function toChatRecord(call: Call, gateway: Gateway) {
  return {
    timestamp: call.time,
    request: { url: CHAT_URLS[gateway], body: toChatRequest(call.body, gateway) },
    response: call.reply
      ? { status: 200, body: toChatReply(call, gateway) }
      : { status: 400, body: toChatError(call.error, gateway) },
  };
}

function toStreamedRecord(call: Call, gateway: Gateway, encode: (chunks: object[]) => unknown) {
  const record = toChatRecord(call, gateway);
  return call.reply ? { ...record, response: { status: 200, body: encode(toChatChunks(toChatReply(call, gateway))) } } : record;
}

export function toLiteLlmRow(call: Call) {
  const { model, messages, ...settings } = toChatRequest(call.body, "litellm");
  const outcome = call.reply
    ? { status: "success", response: toChatReply(call, "litellm") }
    : {
        status: "failure",
        error_str: toChatError(call.error, "litellm").error.message,
        error_information: { error_code: "400" },
      };
  const id = `row-${call.n}`;
  return { id, call_type: "acompletion", startTime: call.ms / 1000, model, messages, model_parameters: settings, ...outcome };
}

function toHarEntry(call: Call) {
  const { request, response } = toChatRecord(call, "openrouter");
  return {
    startedDateTime: call.time,
    request: { method: "POST", url: request.url, postData: { text: JSON.stringify(request.body) } },
    response: { status: response.status, content: { text: JSON.stringify(response.body) } },
  };
}

function toBareBodies(call: Call) {
  const { request, response } = toChatRecord(call, "litellm");
  return [request.body, call.reply ? response.body : { response }];
}

const SHAPES: Record<string, (call: Call) => unknown> = {
  "LiteLLM's client": (call) => toChatRecord(call, "litellm"),
  "LiteLLM's client, as a list of chunks": (call) => toStreamedRecord(call, "litellm", (chunks) => chunks),
  "OpenRouter's client, as server-sent events": (call) => toStreamedRecord(call, "openrouter", toChatSse),
  "OpenRouter's client, as HAR entries": toHarEntry,
  "LiteLLM's own log": toLiteLlmRow,
  "bare bodies": toBareBodies,
};

export const CHAT_SHAPE_WRITERS: Writer[] = Object.entries(SHAPES).map(([shape, toRecords]) => ({
  format: "chat-shape",
  shape,
  isBlind: true,
  write: (calls) => jsonLines(calls.flatMap(toRecords)),
}));
