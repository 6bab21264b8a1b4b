import { expect } from "vitest";

/** Replies of a gateway in OpenAI's chat shape, and calls that show each way in which it can hide or reveal Claude. */

export const THINKING = { thinking_blocks: [{ type: "thinking", thinking: "Hm.", signature: "c2lnbmF0dXJlLTE=" }] };

export const toChatBody = (model: string, question = "Hi.", assistant?: object) => ({
  model,
  messages: [
    { role: "user", content: question },
    ...(assistant
      ? [
          { role: "assistant", content: "Hello.", ...assistant },
          { role: "user", content: "More." },
        ]
      : []),
  ],
});

export const toCompletion = (model: string, message: object = {}) => ({
  id: "chatcmpl-1",
  object: "chat.completion",
  model,
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "Hello.", ...message } }],
});

export const toChunk = (model: string, delta: object) =>
  `data: ${JSON.stringify({ id: "gen-1", object: "chat.completion.chunk", model, choices: [{ index: 0, delta }] })}\n\n`;

export interface GatewayCall {
  path: string;
  body: object;
  status: number;
  reply: object;
}

const chat = (body: object, reply: object, status = 200): GatewayCall => ({ path: "/v1/chat/completions", body, status, reply });
const answered = (model: string, name: string, replied = model, message = {}) =>
  chat(toChatBody(model, name), toCompletion(replied, message));
const refused = (model: string, name: string, message = "No.") => chat(toChatBody(model, name), { error: { message } }, 400);
const at = (path: string, body: object, reply = {}): GatewayCall => ({ path, body, status: 200, reply });
const DETAILS = { reasoning_details: [{ type: "reasoning.text", format: "anthropic-claude-v1", signature: "c2ln" }] };

/** A call that must be logged asks "keep". One that must leave no trace asks "private". `warning` is said once, however many gaps. */
export const GATEWAY_CASES: { name: string; calls: GatewayCall[]; others?: number; gaps?: number; warning?: string }[] = [
  { name: "Claude by name", calls: [answered("anthropic/claude-fable-5-1", "keep"), refused("claude-fable-5-1", "keep")] },
  {
    name: "another vendor",
    calls: [answered("gpt-5", "private", "gpt-5", { thinking_blocks: [] }), refused("gpt-5", "private")],
    others: 2,
  },
  { name: "an alias that shows nothing", calls: [answered("cheap", "private"), answered("claude-fable-5-1", "keep")], others: 1 },
  {
    name: "an alias that shows Claude in the midst of its calls",
    calls: [
      refused("smart", "keep 1"),
      answered("smart", "keep 2"),
      answered("smart", "keep 3", "smart", THINKING),
      refused("smart", "keep 4"),
      answered("smart", "keep 5"),
    ],
  },
  { name: "an alias with OpenRouter's thinking", calls: [answered("smart", "keep", "smart", DETAILS)] },
  { name: "an alias that replays thinking", calls: [chat(toChatBody("smart", "keep", THINKING), { error: {} }, 400)] },
  {
    name: "an alias with Anthropic's error",
    calls: [refused("smart", "keep", "litellm.BadRequestError: AnthropicException - No.")],
  },
  { name: "an alias with Claude's tool ids", calls: [answered("smart", "keep", "smart", { tool_calls: [{ id: "toolu_01" }] })] },
  {
    name: "a router that changes vendor",
    calls: [
      answered("auto", "private", "acme/one"),
      answered("auto", "keep 1", "anthropic/claude-fable-5.1"),
      answered("auto", "private", "acme/one"),
      refused("auto", "keep 2"),
    ],
    others: 2,
  },
  {
    name: "a fallback that gets Claude's thinking",
    calls: [chat(toChatBody("gpt-5", "private", THINKING), toCompletion("gpt-5"))],
    others: 1,
  },
  {
    name: "another vendor that fell back to Claude once",
    calls: [answered("gpt-5", "private"), answered("gpt-5", "keep", "claude-fable-5-1"), answered("gpt-5", "private")],
    others: 2,
  },
  {
    name: "Gemini's thinking blocks",
    calls: [
      answered("gemini-3-pro", "private", "gemini-3-pro", THINKING),
      chat(toChatBody("deep", "private", THINKING), { ...toCompletion("deep", THINKING), vertex_ai_safety_results: [] }),
    ],
    others: 2,
  },
  {
    name: "Claude under another vendor's name",
    calls: [answered("gpt-4", "private"), answered("gpt-4", "keep 1", "gpt-4", THINKING), answered("gpt-4", "keep 2")],
    gaps: 1,
    warning: "alias turned out to be Claude",
  },
  {
    name: "the Responses API",
    calls: [
      at("/v1/responses", { model: "claude-fable-5-1", input: "private" }),
      at("/responses", { model: "smart", input: "private" }, { model: "claude-fable-5-1" }),
      at("/v1/responses", { model: "gpt-5", input: "private" }),
    ],
    others: 1,
    gaps: 2,
    warning: "Responses API",
  },
  {
    name: "legacy completions",
    calls: ["/v1/complete", "/v1/completions"].map((path) => at(path, { model: "claude-2.1", prompt: "private" })),
    gaps: 2,
    warning: "legacy completions",
  },
  {
    name: "an unknown path",
    calls: [
      at("/ask", { model: "claude-fable-5-1", prompt: "private" }),
      at("/v1beta/models/claude-fable-5-1:generateContent", { contents: ["private"] }),
    ],
    gaps: 2,
    warning: "path of no known API",
  },
  {
    name: "other vendors on other paths",
    calls: [
      at("/api/chat", { ...toChatBody("llama3", "private"), max_tokens: 9 }),
      at("/model/amazon.nova-pro/converse", { messages: ["private"] }),
    ],
    others: 2,
  },
  {
    name: "traffic to no model",
    calls: [
      at("/events", { model: "claude-fable-5-1", event: "private" }),
      at("/logs", { model: "claude-fable-5-1", input: "private", output: "private" }),
      at("/utils/token_counter", { model: "claude-fable-5-1", prompt: "private" }),
      at("/surveys/7/responses", { answer: "private" }),
    ],
  },
];

/** Answers the calls in their order. */
export function answerInTurn(calls: GatewayCall[]) {
  const remaining = [...calls];
  return (_request, response) => {
    const { status, reply } = remaining.shift();
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  };
}

export function expectOutcome({ calls, others = 0, gaps = 0, warning }: (typeof GATEWAY_CASES)[number]) {
  const logged = calls.filter(({ body }) => JSON.stringify(body).includes("keep")).map(({ path: _, ...call }) => call);
  return { logged, gaps, leaks: false, warnings: warning ? [expect.stringContaining(warning)] : [], others };
}

/** What a log of one case holds, in the form of `expectOutcome`. */
export function readOutcome(log: string, warnings: string[], others: number) {
  const lines = log.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  return {
    logged: lines.flatMap(({ request, response }) =>
      request ? { body: request.body, status: response.status, reply: response.body } : [],
    ),
    gaps: lines.reduce((sum, line) => sum + (line.prefixscope?.gap?.count ?? 0), 0),
    leaks: log.includes("private"),
    warnings,
    others,
  };
}
