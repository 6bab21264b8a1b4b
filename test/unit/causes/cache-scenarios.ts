import { toConverseReply } from "@/lib/cli/test/platforms/converse-reply";
import { BETAS } from "@/lib/model/betas";
import { BUILT_IN_MODELS } from "@/lib/model/models";
import { SimulatedApi } from "@/lib/simulator/simulated-api";
import { ADAPTIVE, Agent, text, tool } from "@/test/support/conversation";

/** Builds the traffic of a client that uses the prompt cache, and sends it to the simulator on one of four platforms. */

/** A request that a client will send `atMs` after its first, and what the model will say. */
export interface PlannedCall {
  atMs: number;
  // biome-ignore lint/suspicious/noExplicitAny: scenarios edit requests freely, as clients do.
  body: any;
  content: object[];
}

const MODEL = "claude-fable-5-1";
const START = Date.parse("2026-10-05T09:00:00Z");
const FIRST_BYTE_MS = 2000;
const GAP_MS = 20_000;

/** About `tokens` tokens of text, in lines that all differ. */
export function writeProse(subject: string, tokens: number): string {
  const spellOut = (index: number): string => [...index.toString(10)].map((digit) => "ghijklmnop"[digit]).join("");
  const writeLine = (_, index: number): string => `${subject} ${spellOut(index)}: answer with care, and say what you checked.`;
  return Array.from({ length: tokens / 20 }, writeLine).join("\n");
}

export const mark = (part: object) => Object.assign(part, { cache_control: { type: "ephemeral" } });
export const markNewest = ({ messages }) => mark(messages.at(-1).content.at(-1));

const QUESTIONS = [
  "Why is my refund late?",
  "Can I change the address?",
  "Where is the invoice?",
  "Do you ship to Oslo?",
  "Is gift wrap free?",
];

function createAgent(question: string): Agent {
  const tools = ["read_file", "run_tests", "search", "write_file"].map((name) => tool(name));
  const messages = [{ role: "user", content: [text(question)] }];
  return new Agent({ thinking: ADAPTIVE, system: [text(writeProse("Rule", 2000))], tools, messages });
}

/** One call for each question, with the same tools and system prompt until `shape` changes them. */
export function planCalls(shape: (body, index: number) => unknown, gapMs = GAP_MS): PlannedCall[] {
  return QUESTIONS.map((question, index) => {
    const { body } = createAgent(question);
    shape(body, index);
    const thinking = { type: "thinking", thinking: "", signature: `c2lnbmF0dXJl_call${index}` };
    return { atMs: index * gapMs, body, content: [thinking, text(`Here is the answer to "${question}"`)] };
  });
}

/** A tool loop. `shape` marks a copy of each request, and `notes` says how many text blocks follow each turn's result. */
export function planConversation(shape: (body, index: number) => unknown, notes = [0, 0, 0, 0, 0, 0]): PlannedCall[] {
  const agent = createAgent("Fix the refund bug in checkout.");
  return notes.map((count, index) => {
    const body = structuredClone(agent.body);
    shape(body, index);
    const content = [agent.thinking(), agent.call()];
    const results = agent.turn({ content }).messages.at(-1).content;
    results[0].content = writeProse(`Line of file ${index},`, 800);
    results.push(...Array.from({ length: count }, (_, note) => text(`Note ${note} on turn ${index}.`)));
    return { atMs: index * GAP_MS, body, content };
  });
}

const CONVERSE_BLOCKS = {
  text: ({ text }) => ({ text }),
  thinking: ({ thinking, signature }) => ({ reasoningContent: { reasoningText: { text: thinking, signature } } }),
  tool_use: ({ id, name, input }) => ({ toolUse: { toolUseId: id, name, input } }),
  tool_result: ({ tool_use_id, content }) => ({ toolResult: { toolUseId: tool_use_id, content: [{ text: content }] } }),
  tool: ({ name, description, input_schema }) => ({ toolSpec: { name, description, inputSchema: { json: input_schema } } }),
};

function toConverseRequest({ system, tools, messages, max_tokens, thinking }) {
  const translate = (parts) =>
    parts.flatMap((part) => [
      CONVERSE_BLOCKS[part.type ?? "tool"](part),
      ...(part.cache_control ? [{ cachePoint: { ...part.cache_control, type: "default" } }] : []),
    ]);
  return {
    system: translate(system),
    toolConfig: { tools: translate(tools) },
    messages: messages.map(({ role, content }) => ({ role, content: translate(content) })),
    inferenceConfig: { maxTokens: max_tokens },
    additionalModelRequestFields: { thinking },
  };
}

const BEDROCK = `https://bedrock-runtime.us-east-1.amazonaws.com/model/global.anthropic.${MODEL}`;
const ENDPOINTS = {
  anthropic: { url: "https://api.anthropic.com/v1/messages", platform: "anthropic" },
  gateway: { url: "https://llm.example.com/v1/messages", platform: "other" },
  invokeModel: { url: `${BEDROCK}/invoke`, platform: "bedrock", fields: { anthropic_version: "bedrock-2023-05-31" } },
  converse: { url: `${BEDROCK}/converse`, platform: "bedrock", isConverse: true },
};
export const ENDPOINT_NAMES = Object.keys(ENDPOINTS);

const removeMarkers = (body: object) =>
  JSON.parse(JSON.stringify(body, (key, value) => (key === "cache_control" ? undefined : value)));

/** Returns an agent whose log has the calls, with the simulator's responses. With `dropsMarkers`, the simulator sees no marker. */
export function send(calls: PlannedCall[], { endpoint = "anthropic", dropsMarkers = false } = {}): Agent {
  const { url, fields, ...where } = ENDPOINTS[endpoint];
  const api = new SimulatedApi(BUILT_IN_MODELS);
  const agent = new Agent();
  agent.log.records = calls.map(({ atMs, content, ...planned }, index) => {
    const body = { ...planned.body, ...fields };
    const call = {
      body: dropsMarkers ? removeMarkers(body) : body,
      betas: [BETAS.bindingControls],
      at: atMs,
      firstByteMs: FIRST_BYTE_MS,
      ...where,
    };
    const response = api.respond(call, () => ({ id: `cache${index}`, content, thinkingTokens: 100 }));
    if (response.status !== 200) throw new Error(`Call ${index} was refused: ${response.body.error.message}`);
    const timestamp = new Date(START + atMs).toISOString();
    if (!where.isConverse) return { timestamp, request: { url, body }, response };
    return {
      timestamp,
      request: { url, body: toConverseRequest(body) },
      response: { status: 200, body: toConverseReply(response.body, []) },
    };
  });
  return agent;
}
