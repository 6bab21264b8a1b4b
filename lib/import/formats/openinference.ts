import { asObject, type JsonObject } from "@/lib/base/json";
import { ABSENT, type JsonNode, parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import type { Caveat } from "@/lib/log/log";
import { mayBeClaude } from "@/lib/model/api-route";
import type { HttpCall } from "../call";
import type { TraceSpan } from "../spans/span";
import { type LoggedJson, toPlainValue } from "../translations/logged-json";
import { HIDDEN, NumberedAttributes, readTokenCounts } from "../translations/openinference-attributes";
import {
  hasUnreadObjects,
  readPythonHeaders,
  restorePythonArguments,
  restorePythonReply,
} from "../translations/python-arguments";
import { buildCall, buildReply, buildUsage, CUT_MESSAGES } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";
import { isChatSpan, isOfLiteLlm, readChatCall } from "./openinference-chat";

/**
 * OpenInference's instrumentation of the Anthropic SDK logs a call twice: whole, as JSON in `input.value` and `output.value`, and
 * in part, as numbered attributes. The whole form is read where it survives, and the numbered attributes make up for what a
 * limit, a setting or a stream took from it.
 */

const PYTHON_ANTHROPIC_SCOPE = "openinference.instrumentation.anthropic";

const MODEL_KEYS = ["llm.model_name", "llm.provider", "llm.system"];
/** LiteLLM's other arguments are its own, and can hold a provider's credentials. */
const LITELLM_SETTINGS = ["model", "max_tokens", "tools", "tool_choice", "thinking", "output_config", "context_management"];

const ATTRIBUTE_LIMIT_ADVICE =
  "OpenInference writes several attributes for each block, and OpenTelemetry keeps 128 by default. Raise `OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT`, for example to 10000.";
const INPUT_DROPPED: UnreadableCall = {
  problem: "OpenTelemetry's limit on the number of attributes dropped the input. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT.",
};
const INPUT_CUT: UnreadableCall = {
  problem: "OpenTelemetry's limit on an attribute's length cut the input. Raise OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT.",
};

type Call = Omit<HttpCall, "format">;
type Request = Pick<HttpCall, "unlogged"> & { body: JsonNode; caveats: Caveat[] };
type Response = Pick<HttpCall, "response"> & { caveats: Caveat[] };

const isOfFramework = (span: TraceSpan): boolean => /langchain|llama_index/.test(span.scope);

function explainMissingInput(span: TraceSpan): UnreadableCall {
  if (span.hasLostAttributes && span.string("input.value") !== HIDDEN) return INPUT_DROPPED;
  const setting = span.isFromPython ? "hide_inputs in its TraceConfig" : "hideInputs in its trace configuration";
  return { problem: `OpenInference hides the input. Turn off OPENINFERENCE_HIDE_INPUTS, or ${setting}.` };
}

function explainFrameworkInput(span: TraceSpan): UnreadableCall {
  const name = span.isFromPython ? "AnthropicInstrumentor" : "AnthropicInstrumentation";
  return {
    problem: `The logged input is in a framework's own format, and is not a request to Claude. Add OpenInference's instrumentation of the Anthropic SDK, ${name}.`,
    // These frameworks call Anthropic through its SDK, so each call has a second span once that advice is followed.
    mayBeDuplicate: isOfFramework(span) && span.string("llm.provider") === "anthropic",
  };
}

function listCompleteMembers({ node, openList }: LoggedJson): [string, string | undefined][] {
  return [...node.memberTexts()].filter(([key]) => key !== openList);
}

/** In a streamed call, the model's name is among the oldest attributes. */
function readModel(span: TraceSpan): string | null {
  return span.string("llm.request.model_name", "llm.model_name") ?? span.json("output.value").node.get("model").string();
}

/**
 * Reads a request that a length limit cut. The complete messages are kept, and the members after the cut are recovered from other
 * attributes. JavaScript has them all in `llm.invocation_parameters`, and Python numbers the system prompt and the tools.
 */
function readCutRequest(span: TraceSpan, input: LoggedJson): Request {
  const settings = span.json("llm.invocation_parameters");
  const members = new Map([
    ["model", JSON.stringify(readModel(span))],
    ...listCompleteMembers(settings),
    ...listCompleteMembers(input),
  ]);
  if (!members.has("messages")) {
    const kept = input.node.get("messages").items();
    members.set("messages", buildArrayText([...kept.map((message) => message.text()), JSON.stringify(CUT_MESSAGES)]));
  }
  const areSettingsLost = settings.cut || !settings.node.isObject;
  let unlogged = (["system", "tools"] as const).filter((part) => !members.has(part));
  if (span.scope === PYTHON_ANTHROPIC_SCOPE) {
    const numbered = new NumberedAttributes(span);
    const recovered = { system: numbered.readSystem(), tools: numbered.readTools() };
    for (const part of unlogged) if (recovered[part]?.length) members.set(part, JSON.stringify(recovered[part]));
    unlogged = unlogged.filter((part) => recovered[part] === null);
  } else if (!areSettingsLost && !span.isFromPython) unlogged = [];
  return {
    body: parseJson(buildObjectText(members), span.context),
    unlogged,
    caveats: areSettingsLost && !members.has("thinking") ? ["length_limit", "settings"] : ["length_limit"],
  };
}

/** For LiteLLM's `anthropic.messages.create`, `input.value` has only the messages and the system prompt. */
function readLiteLlmRequest(span: TraceSpan, input: LoggedJson): Request {
  const { node, cut } = span.json("llm.invocation_parameters");
  const settings = cut ? [] : LITELLM_SETTINGS.map((key) => [key, node.members().get(key)?.text()] as const);
  return { body: parseJson(buildObjectText([...settings, ...input.node.memberTexts()]), span.context), caveats: [] };
}

function readRequest(span: TraceSpan, input: LoggedJson): Request {
  let request: Request = { body: input.node, caveats: [] };
  if (input.cut) request = readCutRequest(span, input);
  else if (isOfLiteLlm(span)) request = readLiteLlmRequest(span, input);
  const body = span.isFromPython ? restorePythonArguments(request.body, span.context) : request.body;
  if (body === request.body) return request;
  return { ...request, body, unlogged: hasUnreadObjects(body) ? [...(request.unlogged ?? []), "messages"] : request.unlogged };
}

function readReplyFields(span: TraceSpan): JsonObject {
  const usage = buildUsage(readTokenCounts(span));
  return { model: span.string("llm.response.model_name"), stop_reason: span.string("llm.finish_reason"), usage };
}

/** Rebuilds a reply that is logged only as numbered attributes, as JavaScript's streams are. */
function rebuildReply(span: TraceSpan, request: Request): Response {
  const blocks = span.hasLostAttributes ? null : new NumberedAttributes(span).readExactReply();
  const content = blocks?.length ? blocks.filter((block) => block !== null) : null;
  const mayCite = /"citations": ?\{|"search_result"|"web_(?:search|fetch)_/.test(request.body.text() ?? "");
  const isComplete = content?.length === blocks?.length && !mayCite;
  return {
    response: buildReply({ ...readReplyFields(span), content }, span.context),
    caveats: content && !isComplete ? ["sketched_reply"] : [],
  };
}

function readWholeReply(span: TraceSpan): JsonNode {
  const { node, cut } = span.json("output.value");
  return !cut && node.get("content").isArray && node.has("role", "usage") ? node : ABSENT;
}

/** A stream that the program left early is logged as far as it was read. */
const isAbandoned = (span: TraceSpan, reply: JsonNode): boolean =>
  span.isFromPython && reply.members().get("stop_reason")?.text() === "null";

function readResponse(span: TraceSpan, request: Request): Response {
  if (span.failed) return { response: span.readFailure(), caveats: [] };
  const reply = readWholeReply(span);
  if (!reply.exists) return rebuildReply(span, request);
  return {
    response: { status: 200, body: restorePythonReply(reply, span.context), partial: isAbandoned(span, reply) },
    caveats: [],
  };
}

function readWholeCall(span: TraceSpan, input: LoggedJson): Call | UnreadableCall {
  const request = readRequest(span, input);
  const messages = request.body.get("messages");
  // A thread's continuation after a paused turn has no messages at all.
  const hasMessages = messages.first().has("role") || (messages.isArray && request.body.has("thread"));
  if (!request.body.has("model") || !hasMessages) return input.cut ? INPUT_CUT : explainFrameworkInput(span);
  const { response, caveats } = readResponse(span, request);
  const headers = span.isFromPython ? readPythonHeaders(request.body) : undefined;
  return { ...request, headers, response, caveats: [...request.caveats, ...caveats] };
}

/** Reads a call whose `input.value` is lost or cut. The reply is read from numbered attributes too, so that it equals its replay. */
function readNumberedCall(span: TraceSpan, numbered: NumberedAttributes): Call {
  const settings = span.json("llm.invocation_parameters");
  const reply = readWholeReply(span);
  const fields = reply.exists ? asObject(toPlainValue(reply)) : readReplyFields(span);
  const answer = { ...buildReply({ ...fields, content: numbered.readReply() }, span.context), partial: isAbandoned(span, reply) };
  const call = buildCall(
    {
      model: readModel(span),
      settings: settings.cut ? {} : asObject(toPlainValue(restorePythonArguments(settings.node, span.context))),
      ...numbered.readPrompt(),
      caveats: [
        "translated",
        "flattened",
        "lossy",
        numbered.isCut && "length_limit",
        (settings.cut || !settings.node.isObject) && "settings",
      ],
      response: span.failed ? span.readFailure() : answer,
    },
    span.context,
  );
  const unlogged = [...(call.unlogged ?? []), ...(numbered.hasMaskedText ? ["messages" as const] : [])];
  return { ...call, unlogged, headers: readPythonHeaders(ABSENT) };
}

function readCall(span: TraceSpan): Call | UnreadableCall {
  if (isOfFramework(span)) return explainFrameworkInput(span);
  const logged = span.string("input.value");
  if (logged === HIDDEN) return explainMissingInput(span);
  const input = span.json("input.value");
  if (input.cut && (isOfLiteLlm(span) || isChatSpan(span))) return INPUT_CUT;
  const hasAllMessages = input.node.get("messages").isArray && input.openList !== "messages";
  if (!hasAllMessages && span.scope === PYTHON_ANTHROPIC_SCOPE) {
    const numbered = new NumberedAttributes(span);
    if (numbered.hasInput || span.hasLostAttributes) return readNumberedCall(span, numbered);
  }
  return logged === null ? explainMissingInput(span) : readWholeCall(span, input);
}

/** Some versions give a token count the same kind of span as a call for a reply. */
function markTokenCount(span: TraceSpan, call: Call): Call {
  const output = span.json("output.value").node;
  const isCount = output.has("input_tokens") && !output.has("content");
  if (!isCount && !/count_?tokens/i.test(span.name)) return call;
  const response = span.failed ? call.response : { status: 200, body: isCount ? output : ABSENT };
  return { ...call, endpoint: "count_tokens", response };
}

export const openinference: SpanFormat = {
  id: "openinference",
  name: "OpenInference spans",
  cannotProve: [
    "OpenInference logs a call's arguments, so an edit by a gateway cannot be seen. In JavaScript, it leaves out what the API reported for a streamed reply. In Python, a refused `messages.stream()` leaves no span.",
  ],
  omissions: [
    { mark: "attribute_limit", advice: ATTRIBUTE_LIMIT_ADVICE },
    { mark: "attribute_limit", doubt: "origin_not_logged", advice: ATTRIBUTE_LIMIT_ADVICE },
  ],
  recognises: (span) => span.string("openinference.span.kind") === "LLM",
  // A gateway can give Claude any name, so a chat call is passed on whatever its model.
  modelKeys: [],
  read(span) {
    const chatCall = readChatCall(span);
    if (chatCall) return chatCall;
    const names = MODEL_KEYS.flatMap((key) => span.string(key) ?? []);
    if (names.length > 0 && !names.some(mayBeClaude)) return null;
    const call = readCall(span);
    return "problem" in call ? call : markTokenCount(span, call);
  },
};
