import { asArray, asNumber, asObject, asString, type JsonObject } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildObjectText } from "@/lib/json/text";
import { CHAT_SHAPE_FORMAT } from "@/lib/log/format-traits";
import { NOT_LOGGED } from "@/lib/log/masks";
import { mayBeClaude } from "@/lib/model/api-route";
import { collectObjects } from "@/lib/model/blocks";
import { rebuildErrorResponse } from "../api/failure";
import { readTime } from "../api/times";
import type { HttpCall, RawResponse } from "../call";
import { EXPLANATIONS } from "../explanations";
import { hideDeferral } from "../translations/hidden-deferral";
import { translateLangChainPrompt, translateMessageContent } from "../translations/langchain";
import { type LoggedJson, parseLoggedJson, toPlainValue } from "../translations/logged-json";
import { readPythonHeaders } from "../translations/python-arguments";
import { buildCall, buildReply, buildUsage, CUT_MESSAGES, type RebuiltPrompt } from "../translations/rebuilt";
import { buildChatReply, buildChatUsage, hasChatMessages } from "../translations/traced-chat";
import type { Format, FormatFacts, SpanFormat } from "./format";
import { readHttpCall } from "./http-call";
import { isCompleteRequest, readLoggedReply } from "./trace-rows";

/** One model call, as Langfuse's LangChain handler or its wrapper of OpenAI's client records it. Langfuse sends it as a span, and exports it as a row. */
interface Generation {
  model: string | null;
  input: LoggedJson;
  output: LoggedJson;
  usage: JsonNode;
  error: string | null;
  isPython: boolean;
}

/** Langfuse subtracts each detail, such as cache reads, from the count that includes it. This adds the details back. */
function readUsageDetails(details: JsonObject): JsonObject | undefined {
  const sum = (pattern: RegExp): number =>
    sumBy(Object.entries(details), ([key, count]) => (pattern.test(key) && asNumber(count)) || 0);
  if (asNumber(details.output) === null) return undefined;
  const read = sum(/cache_read/);
  const writtenForHour = sum(/ephemeral_1h/);
  const writtenInAll = sum(/cache_creation(?:_input_tokens)?$/);
  const written = Math.max(writtenInAll, sum(/ephemeral/));
  const output = sum(/^output/);
  // Where LangChain gives the cache writes both in all and by lifetime, Langfuse has subtracted them twice.
  const isSubtractedTwice = sum(/^input_cache_creation$/) > 0 && sum(/^input_ephemeral/) > 0 && "total" in details;
  const prompt = isSubtractedTwice ? sum(/^total$/) - output : sum(/^input$/) + read + written;
  return buildUsage({ prompt, output, read, written, writtenForHour });
}

function readResponse({ output, usage, error, isPython }: Generation, json: JsonContext): RawResponse | null {
  if (error !== null) return rebuildErrorResponse(error, null, json);
  const content =
    output.node.has("content") && !output.cut ? translateMessageContent(asObject(toPlainValue(output.node)), isPython) : null;
  return buildReply({ content, usage: readUsageDetails(asObject(toPlainValue(usage))) }, json);
}

/**
 * The handler does not log `thread`. But the API accepts results without their calls only in a thread's continuation, which has no
 * system prompt or tools either.
 */
function continuesThread({ system, tools, messages }: RebuiltPrompt): boolean {
  const opensWithResult = asObject(asArray(messages[0]?.content)[0]).type === "tool_result";
  return opensWithResult && !system?.length && !tools?.length && messages.every(({ role }) => role !== "assistant");
}

/**
 * Python's handler leaves out `defer_loading`. Tools are deferred so that a search can load them, so a call that has neither a
 * search tool nor a loaded tool is taken to defer none.
 */
function mayDeferTools(tools: JsonObject[], messages: JsonObject[]): boolean {
  if (tools.some(({ name }) => asString(name)?.includes("tool_search"))) return true;
  return collectObjects(messages).some(({ type }) => type === "tool_reference");
}

/** The input is `{messages, tools}`, or only the list of messages if the call has no tools. Returns null for any other input. */
function rebuildGeneration(generation: Generation, json: JsonContext): Omit<HttpCall, "format"> | null {
  const { node, cut, openList } = generation.input;
  const messages = node.isArray ? node : node.get("messages");
  if (!messages.isArray) return null;
  const prompt = translateLangChainPrompt(
    asArray(toPlainValue(messages)).map(asObject),
    asArray(toPlainValue(node.get("tools"))),
    generation.isPython,
  );
  const isContinuation = generation.error === null && continuesThread(prompt);
  const hidesDeferral = generation.isPython && mayDeferTools(prompt.tools, prompt.messages);
  const tools = hidesDeferral ? hideDeferral(prompt.tools, prompt.messages) : prompt.tools;
  const lacksToolFields = hidesDeferral || tools.some(({ type }) => type === NOT_LOGGED);
  const lacksMessages = cut && (node.isArray || openList === "messages");
  return buildCall(
    {
      model: generation.model,
      settings: isContinuation ? { thread: { type: "continue" } } : undefined,
      system: lacksMessages && prompt.messages.length === 0 ? null : prompt.system,
      tools: cut ? null : tools,
      messages: lacksMessages ? [...prompt.messages, CUT_MESSAGES] : prompt.messages,
      caveats: ["translated", "settings", cut && "length_limit", (lacksToolFields || isContinuation) && "lossy"],
      response: readResponse(generation, json),
    },
    json,
  );
}

/** Langfuse's wrapper of OpenAI's client gives a generation this name by default, and in Python always logs this parameter. */
const isOfOpenAiClient = (name: string | null, parameters: JsonNode): boolean =>
  Boolean(name?.startsWith("OpenAI")) || parameters.has("frequency_penalty");

/** A span has OpenAI's own usage, and an exported row has Langfuse's. */
function readChatUsage(usage: JsonNode): JsonObject {
  if (usage.has("prompt_tokens")) return asObject(toPlainValue(usage));
  const read = usage.get("input_cached_tokens").number() ?? 0;
  const input = usage.get("input").number();
  const output = usage.get("output").number();
  const reasoning = usage.get("output_reasoning_tokens").number() ?? 0;
  return buildChatUsage({
    prompt: input === null ? null : input + read,
    output: output === null ? null : output + reasoning,
    read,
  });
}

/**
 * The wrapper logs the messages and tools as they were sent, and of a reply only its text and tool calls. Returns null if the input
 * is not whole. The call need not be to Claude.
 */
function rebuildChatCall({ model, input, output, usage, error }: Generation, json: JsonContext): HttpCall | null {
  const messages = input.node.isArray ? input.node : input.node.get("messages");
  if (input.cut || !hasChatMessages(messages)) return null;
  const body = buildObjectText({
    model: JSON.stringify(model),
    messages: messages.text(),
    tools: input.node.get("tools").text(),
  });
  const message = output.node.has("role") && !output.cut ? toPlainValue(output.node) : undefined;
  return {
    format: CHAT_SHAPE_FORMAT,
    body: parseJson(body, json),
    caveats: ["sketched_reply"],
    response: error === null ? buildChatReply(message, readChatUsage(usage), json) : rebuildErrorResponse(error, null, json),
  };
}

const FACTS: FormatFacts = {
  id: "langfuse",
  name: "Langfuse",
  cannotProve: [
    "Langfuse's handler for LangChain leaves out what the API reported, and the error flags of tool results. In JavaScript it leaves out their ids too, so they are paired with tool calls by their order. In Python it keeps only a tool's name, description and schema, so a change to a field such as `strict` or `defer_loading` cannot be seen.",
  ],
  omissions: [
    {
      mark: "lossy",
      language: "python",
      advice:
        "Langfuse's `CallbackHandler` logs a built-in tool by its name alone, and no tool's `defer_loading`. It has no setting for that. Log with Python's `capture()`, or add OpenInference's `AnthropicInstrumentor`.",
    },
  ],
};

export const langfuseSpans: SpanFormat = {
  ...FACTS,
  recognises: (span) => span.string("langfuse.observation.type") === "generation",
  // A gateway can give Claude any name, so a chat call is passed on whatever its model.
  modelKeys: [],
  read(span) {
    const input = span.json("langfuse.observation.input");
    const output = span.json("langfuse.observation.output");
    const failed = span.failed || span.string("langfuse.observation.level") === "ERROR";
    const generation = {
      model: span.string("langfuse.observation.model.name"),
      input,
      output,
      usage: span.json("langfuse.observation.usage_details").node,
      error: failed ? (span.string("langfuse.observation.status_message") ?? "") : null,
      isPython: span.isFromPython,
    };
    const isFromLangChain = [...span.attributes].some(
      ([key, value]) => key.startsWith("langfuse.observation.metadata") && JSON.stringify([key, value]).includes("ls_"),
    );
    const isChat = !isFromLangChain && isOfOpenAiClient(span.name, span.json("langfuse.observation.model.parameters").node);
    const chatCall = isChat && rebuildChatCall(generation, span.context);
    if (chatCall) return chatCall;
    const names = [generation.model, span.string("langfuse.observation.metadata.ls_provider")].filter((name) => name !== null);
    if (names.length > 0 && !names.some(mayBeClaude)) return null;
    if (!input.cut && isCompleteRequest(input.node))
      return { body: input.node, response: failed ? readResponse(generation, span.context) : readLoggedReply(output.node) };
    return (isFromLangChain && rebuildGeneration(generation, span.context)) || { problem: EXPLANATIONS.langfuse };
  },
};

const isRowFromLangChain = (row: JsonNode): boolean => row.get("metadata").unquoted().any("ls_provider", "ls_model_name").exists;
const isChatRow = (row: JsonNode): boolean =>
  !isRowFromLangChain(row) &&
  isOfOpenAiClient(row.get("name").string(), row.any("modelParameters", "model_parameters").unquoted());

export const langfuseRows: Format = {
  ...FACTS,
  recognises: ({ node }) =>
    node.get("type").string() === "GENERATION" && node.has("input") && (isRowFromLangChain(node) || isChatRow(node)),
  open: (reading) => ({
    read(found) {
      const { node } = found;
      const { json } = reading.collector;
      const readJsonField = (key: string): LoggedJson =>
        parseLoggedJson(node.get(key).string() ?? node.get(key).text() ?? null, json);
      const generation = {
        model: node.any("model", "providedModelName", "provided_model_name").string(),
        input: readJsonField("input"),
        output: readJsonField("output"),
        usage: node.any("usageDetails", "usage_details").unquoted(),
        error: node.get("level").string() === "ERROR" ? (node.any("statusMessage", "status_message").string() ?? "") : null,
        isPython:
          node.get("metadata").unquoted().get("resourceAttributes").unquoted().get("telemetry.sdk.language").string() ===
          "python",
      };
      const isClaude = mayBeClaude(generation.model ?? "claude");
      const call = isChatRow(node) ? rebuildChatCall(generation, json) : isClaude && rebuildGeneration(generation, json);
      if (!call && !isClaude) return reading.collector.passOver(found, null);
      if (!call) return reading.collector.passOverCall(found, "langfuse", node.text() ?? "");
      const startedAt = readTime(node.any("startTime", "start_time"));
      const sessionHint = node.any("sessionId", "session_id").string();
      const headers = generation.isPython ? readPythonHeaders(ABSENT) : undefined;
      readHttpCall(found, { format: FACTS.id, ...call, headers, startedAt, sessionHint, repeat: 0 }, reading);
    },
  }),
};
