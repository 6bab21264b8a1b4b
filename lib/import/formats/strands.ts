import { asArray, asObject, asString, type Json, type JsonObject } from "@/lib/base/json";
import type { SpanRecord, TraceSpan } from "../spans/span";
import { markBeginningCut } from "../translations/gen-ai";
import { toPlainValue } from "../translations/logged-json";
import { buildCall, buildReply, buildUsage, CUT_MESSAGES } from "../translations/rebuilt";
import { fillBlankTexts, toConverseBlock, translateStrandsBlocks } from "../translations/strands";
import type { SpanFormat, UnreadableCall } from "./format";

/**
 * Reads the `chat` spans of Strands Agents for Python, which has two layouts:
 *
 *     by default                        an event for each message: `gen_ai.user.message`, `gen_ai.choice` and so on
 *     with gen_ai_latest_experimental   `gen_ai.input.messages` and its relatives, on events or on the span itself
 */

const CONTENT_REDACTED: UnreadableCall = {
  problem:
    "Strands hides the messages. Take `gen_ai_unredacted_attributes` out of OTEL_SEMCONV_STABILITY_OPT_IN, and have no span processor remove span events.",
};

const ROLES_BY_EVENT = new Map([
  ["gen_ai.user.message", "user"],
  ["gen_ai.tool.message", "user"],
  ["gen_ai.assistant.message", "assistant"],
]);

/** A call's content, in Strands' own blocks. */
interface StrandsContent {
  /** Null if it is not logged whole. A span without a system prompt proves nothing, because older versions never log it. */
  system: Json[] | null;
  /** The complete messages, up to the first one that a length limit cut. */
  messages: { role: string; blocks: Json[] }[];
  areMessagesCut: boolean;
  /** The limit on a span's events removed the first messages. */
  isBeginningLost: boolean;
  reply: Json[] | null;
  stopReason: string | null;
}

/** Returns null if the list is missing, redacted or cut. */
function readWholeList(record: SpanRecord | undefined, key: string): Json[] | null {
  const logged = record?.json(key);
  return logged?.node.isArray && !logged.cut ? asArray(toPlainValue(logged.node)) : null;
}

function readMessageEvents(span: TraceSpan, events: SpanRecord[]): StrandsContent | null {
  const findEvent = (name: string): SpanRecord | undefined => events.find((event) => event.name === name);
  const messageEvents = events.filter(({ name }) => ROLES_BY_EVENT.has(name));
  if (!messageEvents[0]?.json("content").node.isArray) return null;
  const messages: StrandsContent["messages"] = [];
  for (const event of messageEvents) {
    const blocks = readWholeList(event, "content");
    if (!blocks) break;
    messages.push({ role: ROLES_BY_EVENT.get(event.name) ?? "user", blocks });
  }
  const choice = findEvent("gen_ai.choice");
  return {
    system: readWholeList(findEvent("gen_ai.system.message"), "content"),
    messages,
    areMessagesCut: messages.length < messageEvents.length,
    isBeginningLost: span.hasLostEvents,
    reply: readWholeList(choice, "message"),
    stopReason: choice?.string("finish_reason") ?? null,
  };
}

function readMessageLists(records: SpanRecord[]): StrandsContent | null {
  const findHolder = (key: string): SpanRecord | undefined => records.find(({ attributes }) => attributes.has(key));
  const readList = (key: string): Json[] | null => readWholeList(findHolder(key), key);
  const readBlocks = (message: Json | undefined): Json[] => asArray(asObject(message).parts).map(toConverseBlock);
  const input = findHolder("gen_ai.input.messages")?.json("gen_ai.input.messages");
  if (!input?.node.isArray) return null;
  const [reply] = readList("gen_ai.output.messages") ?? [];
  return {
    system: readList("gen_ai.system_instructions")?.map(toConverseBlock) ?? null,
    messages: asArray(toPlainValue(input.node)).map((message) => ({
      role: asString(asObject(message).role) ?? "user",
      blocks: readBlocks(message),
    })),
    areMessagesCut: input.cut,
    isBeginningLost: false,
    reply: reply === undefined ? null : readBlocks(reply),
    stopReason: asString(asObject(reply).finish_reason),
  };
}

function translateMessages({ messages, areMessagesCut, isBeginningLost }: StrandsContent): JsonObject[] {
  const translated = messages.map(({ role, blocks }) => ({
    role,
    content: translateStrandsBlocks(role === "assistant" ? fillBlankTexts(blocks) : blocks),
  }));
  const kept = isBeginningLost ? markBeginningCut(translated) : translated;
  return areMessagesCut ? [...kept, CUT_MESSAGES] : kept;
}

/** Versions that give the cached tokens their standard names count them among the input tokens. Earlier ones do not. */
function readUsage(span: TraceSpan): JsonObject | undefined {
  const standardRead = span.number("gen_ai.usage.cache_read.input_tokens");
  const standardWritten = span.number("gen_ai.usage.cache_creation.input_tokens");
  const read = standardRead ?? span.number("gen_ai.usage.cache_read_input_tokens");
  const written = standardWritten ?? span.number("gen_ai.usage.cache_write_input_tokens");
  const uncounted = standardRead === null && standardWritten === null ? (read ?? 0) + (written ?? 0) : 0;
  const input = span.number("gen_ai.usage.input_tokens");
  return buildUsage({
    prompt: input === null ? null : input + uncounted,
    output: span.number("gen_ai.usage.output_tokens"),
    read,
    written,
  });
}

export const strands: SpanFormat = {
  id: "strands",
  name: "Strands spans",
  cannotProve: [
    "Strands logs a request before its `BeforeModelCallEvent` hooks run, so an edit by such a hook shows one request late. It logs a reply as it has stored it, so a block that it discarded on arrival cannot be seen.",
  ],
  omissions: [
    {
      mark: "tools",
      advice:
        "Strands leaves the tools, and the bytes of images and redacted thinking, out of a model call's span, whatever its settings. To log whole requests, call `prefixscope_capture.capture()` in the agent.",
    },
    {
      mark: "content_limit",
      advice: "Strands writes an event for each message, and a span keeps its last 128. Raise `OTEL_SPAN_EVENT_COUNT_LIMIT`.",
    },
    { mark: "length_limit", advice: "Raise the limit on the length of Strands' messages, `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT`." },
  ],
  recognises: (span) => span.scope.startsWith("strands.") && span.string("gen_ai.operation.name") === "chat",
  modelKeys: ["gen_ai.request.model"],
  read(span) {
    const events = span.listEvents();
    const content = readMessageLists([...events, span]) ?? readMessageEvents(span, events);
    if (!content) return CONTENT_REDACTED;
    const { system, reply, stopReason, areMessagesCut, isBeginningLost } = content;
    const replyFields = { content: reply && translateStrandsBlocks(reply), stop_reason: stopReason, usage: readUsage(span) };
    return buildCall(
      {
        model: span.string("gen_ai.request.model"),
        system: system && translateStrandsBlocks(system),
        tools: null,
        messages: translateMessages(content),
        caveats: ["translated", "settings", isBeginningLost && "content_limit", areMessagesCut && "length_limit"],
        response: span.failed ? span.readFailure() : buildReply(replyFields, span.context),
      },
      span.context,
    );
  },
};
