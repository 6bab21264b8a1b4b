import type { JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import type { Caveat } from "@/lib/log/log";
import type { HttpCall } from "../call";
import type { TraceSpan } from "../spans/span";
import { buildReply, buildUsage, CUT_MESSAGES, makeTextBlock, parseToolInput } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

/** What OpenInference writes in place of a value that it was told to hide. */
const HIDDEN = "__REDACTED__";
const STREAMED = /^llm\.output_messages\.0\.message\.contents\.(\d+)\./;

const INPUT_HIDDEN: UnreadableCall = {
  problem: "OpenInference hides the input. Turn off OPENINFERENCE_HIDE_INPUTS, or hideInputs in its trace configuration.",
};
const NO_REQUEST: UnreadableCall = {
  problem:
    "The logged input is in a framework's own format, and is not a request to Claude. Add OpenInference's instrumentation of the Anthropic SDK.",
};

type Request = Pick<HttpCall, "unlogged"> & { body: JsonNode; caveats: Caveat[] };
type Response = Pick<HttpCall, "response"> & { caveats: Caveat[] };

/**
 * Reads the request from `input.value`. If a length limit cut it, the complete messages are kept, and the members after the cut
 * are recovered from `llm.invocation_parameters`.
 */
function readRequest(span: TraceSpan): Request {
  const { node, cut, openList } = span.json("input.value");
  if (!cut) return { body: node, caveats: [] };
  const settings = span.json("llm.invocation_parameters");
  const completeMembers = (from: typeof settings): [string, string | undefined][] =>
    [...from.node.memberTexts()].filter(([key]) => key !== from.openList);
  const members = new Map([
    ["model", JSON.stringify(span.string("llm.request.model_name", "llm.model_name"))],
    ...completeMembers(settings),
  ]);
  for (const [key, text] of completeMembers({ node, cut, openList })) members.set(key, text);
  if (!members.has("messages")) {
    const kept = node.get("messages").items();
    members.set("messages", buildArrayText([...kept.map((message) => message.text()), JSON.stringify(CUT_MESSAGES)]));
  }
  const areSettingsLost = settings.cut || !settings.node.isObject;
  return {
    body: parseJson(buildObjectText(members), span.context),
    unlogged: (["system", "tools"] as const).filter((part) => areSettingsLost && !members.has(part)),
    caveats: areSettingsLost && !members.has("thinking") ? ["length_limit", "settings"] : ["length_limit"],
  };
}

function readStreamedBlock(field: (name: string) => string | null): JsonObject | null {
  const type = field("message_content.type");
  const text = field("message_content.text");
  const data = field("message_content.data");
  if (type === "text") return makeTextBlock(text ?? "");
  if (type === "reasoning" && data) return { type: "redacted_thinking", data };
  if (type === "reasoning")
    return { type: "thinking", thinking: text ?? "", signature: field("message_content.signature") ?? "" };
  if (type !== "tool_use") return null;
  const input = parseToolInput(field("tool_call.function.arguments") ?? "");
  return { type, id: field("tool_call.id"), name: field("tool_call.function.name"), input };
}

/** Rebuilds a streamed reply, whose blocks are logged as numbered attributes. Server tool blocks and citations are not logged. */
function rebuildStreamedReply(span: TraceSpan, request: Request): Response {
  const indexes = [...new Set([...span.attributes.keys()].flatMap((key) => STREAMED.exec(key)?.[1] ?? []))].map(Number);
  const texts: (string | null)[] = [];
  const blocks = indexes
    .sort((a, b) => a - b)
    .map((index) =>
      readStreamedBlock((name) => {
        texts.push(span.string(`llm.output_messages.0.message.contents.${index}.${name}`));
        return texts.at(-1) ?? null;
      }),
    );
  const usage = buildUsage({
    prompt: span.number("llm.token_count.prompt"),
    output: span.number("llm.token_count.completion"),
    read: span.number("llm.token_count.prompt_details.cache_read"),
    written: span.number("llm.token_count.prompt_details.cache_write"),
  });
  // If a length limit cut another attribute, any text of that length may be cut too, and a cut signature would look damaged.
  const cutLengths = ["input.value", "output.value"].map((key) =>
    span.json(key).cut ? (span.string(key)?.length ?? 0) : Infinity,
  );
  const isUnreliable =
    span.hasLostAttributes || texts.some((text) => text === HIDDEN || (text?.length ?? 0) >= Math.min(...cutLengths));
  const content = isUnreliable || blocks.length === 0 ? null : blocks.filter((block) => block !== null);
  const mayCite = /"citations":\{|"search_result"|"web_(?:search|fetch)_/.test(request.body.text() ?? "");
  const isComplete = content?.length === (indexes.at(-1) ?? 0) + 1 && !mayCite;
  const fields = { model: span.string("llm.response.model_name"), stop_reason: span.string("llm.finish_reason") };
  return {
    response: buildReply({ ...fields, content, usage }, span.context),
    caveats: content && !isComplete ? ["sketched_reply"] : [],
  };
}

function readResponse(span: TraceSpan, request: Request): Response {
  if (span.failed) return { response: span.readFailure(), caveats: [] };
  const { node, cut } = span.json("output.value");
  const isMessage = !cut && node.get("content").isArray && node.has("role", "usage");
  return isMessage ? { response: { status: 200, body: node }, caveats: [] } : rebuildStreamedReply(span, request);
}

export const openinference: SpanFormat = {
  id: "openinference",
  name: "OpenInference spans",
  cannotProve: [
    "OpenInference logs a call's arguments, so an edit by a gateway cannot be seen. For a streamed reply, it leaves out what the API reported.",
  ],
  recognises: (span) => span.string("openinference.span.kind") === "LLM",
  modelKeys: ["llm.model_name", "llm.provider", "llm.system"],
  read(span) {
    if ((span.string("input.value") ?? HIDDEN) === HIDDEN) return INPUT_HIDDEN;
    const request = readRequest(span);
    if (!request.body.has("model") || !request.body.get("messages").first().has("role")) return NO_REQUEST;
    const { response, caveats } = readResponse(span, request);
    return { ...request, response, caveats: [...request.caveats, ...caveats] };
  },
};
