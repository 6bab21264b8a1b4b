import type { JsonObject } from "@/lib/base/json";
import { type JsonNode, parseJson } from "@/lib/json/node";
import { arrayText, objectText } from "@/lib/json/text";
import type { Caveat } from "@/lib/log/log";
import type { HttpCall } from "../call";
import type { TraceSpan } from "../spans/span";
import { CUT_MESSAGES, replyOf, textBlock, toolInput, usageOf } from "../translations/rebuilt";
import type { SpanFormat } from "./format";

const HIDDEN = "__REDACTED__";
const STREAMED = /^llm\.output_messages\.0\.message\.contents\.(\d+)\./;

type Request = Pick<HttpCall, "unlogged"> & { body: JsonNode; caveats: Caveat[] };
type Response = Pick<HttpCall, "response"> & { caveats: Caveat[] };

/** What a limit on length leaves of the request. The members after the cut are also in `llm.invocation_parameters`. */
function requestOf(span: TraceSpan): Request {
  const { node, cut, openList } = span.json("input.value");
  if (!cut) return { body: node, caveats: [] };
  const settings = span.json("llm.invocation_parameters");
  const whole = (from: typeof settings): [string, string | undefined][] =>
    [...from.node.memberTexts()].filter(([key]) => key !== from.openList);
  const members = new Map([
    ["model", JSON.stringify(span.string("llm.request.model_name", "llm.model_name"))],
    ...whole(settings),
  ]);
  for (const [key, text] of whole({ node, cut, openList })) members.set(key, text);
  if (!members.has("messages")) {
    const kept = node.get("messages").items();
    members.set("messages", arrayText([...kept.map((message) => message.text()), JSON.stringify(CUT_MESSAGES)]));
  }
  const isLost = settings.cut || !settings.node.isObject;
  return {
    body: parseJson(objectText(members), span.context),
    unlogged: (["system", "tools"] as const).filter((part) => isLost && !members.has(part)),
    caveats: isLost && !members.has("thinking") ? ["length_limit", "settings"] : ["length_limit"],
  };
}

function streamedBlock(field: (name: string) => string | null): JsonObject | null {
  const [type, text, data] = ["type", "text", "data"].map((name) => field(`message_content.${name}`));
  if (type === "text") return textBlock(text ?? "");
  if (type === "reasoning" && data) return { type: "redacted_thinking", data };
  if (type === "reasoning")
    return { type: "thinking", thinking: text ?? "", signature: field("message_content.signature") ?? "" };
  const [id, name, input] = ["id", "function.name", "function.arguments"].map((key) => field(`tool_call.${key}`));
  return type === "tool_use" ? { type, id, name, input: toolInput(input ?? "") } : null;
}

/** A stream's blocks are attributes. Those of a server tool are not among them, nor are citations. */
function streamedReply(span: TraceSpan, request: Request): Response {
  const indexes = [...new Set([...span.attributes.keys()].flatMap((key) => STREAMED.exec(key)?.[1] ?? []))].map(Number);
  const texts: (string | null)[] = [];
  const blocks = indexes
    .sort((a, b) => a - b)
    .map((index) =>
      streamedBlock((name) => {
        texts.push(span.string(`llm.output_messages.0.message.contents.${index}.${name}`));
        return texts.at(-1) ?? null;
      }),
    );
  const usage = usageOf({
    prompt: span.number("llm.token_count.prompt"),
    output: span.number("llm.token_count.completion"),
    read: span.number("llm.token_count.prompt_details.cache_read"),
    written: span.number("llm.token_count.prompt_details.cache_write"),
  });
  // Any text that is as long as one that the limit cut may be cut too, and a cut signature would look damaged.
  const limit = ["input.value", "output.value"].map((key) => (span.json(key).cut ? (span.string(key)?.length ?? 0) : Infinity));
  const unsound = span.lostAttributes || texts.some((text) => text === HIDDEN || (text?.length ?? 0) >= Math.min(...limit));
  const content = unsound || blocks.length === 0 ? null : blocks.filter((block) => block !== null);
  const mayCite = /"citations":\{|"search_result"|"web_(?:search|fetch)_/.test(request.body.text() ?? "");
  const isWhole = content?.length === (indexes.at(-1) ?? 0) + 1 && !mayCite;
  const fields = { model: span.string("llm.response.model_name"), stop_reason: span.string("llm.finish_reason") };
  return {
    response: replyOf({ ...fields, content, usage }, span.context),
    caveats: content && !isWhole ? ["sketched_reply"] : [],
  };
}

function responseOf(span: TraceSpan, request: Request): Response {
  if (span.failed) return { response: span.failure(), caveats: [] };
  const { node, cut } = span.json("output.value");
  const isMessage = !cut && node.get("content").isArray && node.has("role", "usage");
  return isMessage ? { response: { status: 200, body: node }, caveats: [] } : streamedReply(span, request);
}

export const openinference: SpanFormat = {
  id: "openinference",
  name: "OpenInference spans",
  cannotProve: [
    "OpenInference logs a call's arguments, so an edit by a gateway cannot be seen. Of a streamed reply it leaves out what the API reported.",
  ],
  recognises: (span) => span.string("openinference.span.kind") === "LLM",
  modelKeys: ["llm.model_name", "llm.provider", "llm.system"],
  read(span) {
    if ((span.string("input.value") ?? HIDDEN) === HIDDEN) return "openinferenceHidden";
    const request = requestOf(span);
    if (!request.body.has("model") || !request.body.get("messages").first().has("role")) return "openinferenceOther";
    const { response, caveats } = responseOf(span, request);
    return { ...request, response, caveats: [...request.caveats, ...caveats] };
  },
};
