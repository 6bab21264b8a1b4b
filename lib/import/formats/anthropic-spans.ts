import { asArray, asObject, asString, type JsonObject } from "@/lib/base/json";
import { isThinking } from "@/lib/model/blocks";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, markBeginningCut, readGenAiContent, readReplyFields } from "../translations/gen-ai";
import { buildCall, buildReply } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

export const SDK_CONTENT_OFF: UnreadableCall = {
  problem:
    "The Anthropic SDK's spans have no messages by default. Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content or, to have tools and signatures too, add OpenInference's instrumentation of that SDK.",
  mayBeDuplicate: true,
};

const THREAD_ADVICE =
  "In a message thread, the SDK's spans have only the new messages, and can be joined only by their tool calls. The tool runner uses a thread unless you pass `thread: false`. The `fetch` wrapper logs a thread in full.";

/**
 * Marks what the SDK's size limit removed. The SDK drops parts from the front until the rest fits: first the system prompt's,
 * then the messages', then the reply's.
 */
function markTruncatedParts({ system, messages, reply }: GenAiContent): Omit<GenAiContent, "cut"> {
  if (system?.length) return { system: null, messages, reply };
  const first = messages.findIndex(({ content }) => asArray(content).length > 0);
  // The first surviving message may have lost its first parts. An assistant message would then look stripped of its thinking.
  const kept = messages.map((message, index) =>
    index === first && message.role !== "user" ? { ...message, content: [] } : message,
  );
  return { system: null, messages: markBeginningCut(kept), reply: first < 0 ? undefined : reply };
}

/**
 * A span has no `thread` field, and every request of a thread has the beta. A continuation is known by what it lacks: it has no
 * system prompt, and replays no reply. If it opens with a tool's result, it can be nothing else. Otherwise it may also be the
 * first request of an agent that has no system prompt.
 */
function classifyThreadRequest(span: TraceSpan, betas: string[], messages: JsonObject[]): "whole" | "continuation" | "either" {
  const isInThread = betas.some((beta) => beta.startsWith("message-threads-"));
  const replaysReply = messages.some(
    ({ role, content }) =>
      role === "assistant" && asArray(content).some((block) => isThinking(block) || asObject(block).type === "tool_use"),
  );
  if (!isInThread || replaysReply || span.attributes.has("gen_ai.system_instructions")) return "whole";
  return asObject(asArray(messages[0]?.content)[0]).type === "tool_result" ? "continuation" : "either";
}

function readSettings(span: TraceSpan): JsonObject {
  const type = span.string("anthropic.thinking.type");
  const effort = span.string("gen_ai.request.reasoning.level");
  return {
    max_tokens: span.number("gen_ai.request.max_tokens") ?? undefined,
    thinking: type ? { type, budget_tokens: span.number("anthropic.thinking.budget_tokens") ?? undefined } : undefined,
    output_config: effort ? { effort } : undefined,
  };
}

/** The spans that Anthropic's own SDK writes. One span covers a call and all of its retries. */
export const anthropicSpans: SpanFormat = {
  id: "anthropic-spans",
  name: "Anthropic SDK spans",
  cannotProve: [
    "The Anthropic SDK's spans have no tools, images, documents, reports of dropped thinking or error texts, whatever its settings.",
  ],
  omissions: [
    {
      mark: "signatures",
      advice:
        "For signatures and tools, add OpenInference's instrumentation of the Anthropic SDK, or log with the `fetch` wrapper.",
    },
    { mark: "unnamed_thread", advice: THREAD_ADVICE },
    { mark: "unnamed_thread", doubt: "origin_not_logged", advice: THREAD_ADVICE },
    {
      mark: "content_limit",
      advice: "Raise the Anthropic SDK's size limit, `ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES`.",
    },
  ],
  recognises: (span) => span.name === "anthropic.messages.create" && span.attributes.has("gen_ai.operation.name"),
  modelKeys: [],
  read(span) {
    const logged = readGenAiContent(span);
    if (!logged) return SDK_CONTENT_OFF;
    const truncated = span.attributes.get("anthropic.content.truncated") === true;
    const { system, messages, reply } = truncated ? markTruncatedParts(logged) : logged;
    const betas = asArray(span.attributes.get("anthropic.beta")).flatMap((beta) => asString(beta)?.slice(0, 200) ?? []);
    const inThread = classifyThreadRequest(span, betas, messages);
    const stop_reason = span.string("anthropic.message.stop_reason");
    const answer = span.failed
      ? span.readFailure()
      : buildReply({ ...readReplyFields(span), stop_reason, content: reply }, span.context);
    const call = buildCall(
      {
        model: span.string("gen_ai.request.model"),
        settings: { ...readSettings(span), thread: inThread === "continuation" ? { type: "continue" } : undefined },
        system: inThread === "either" ? null : system,
        tools: null,
        messages: inThread === "either" && !truncated ? markBeginningCut(messages) : messages,
        caveats: [
          "translated",
          "settings",
          "signatures",
          truncated && "content_limit",
          logged.cut && "length_limit",
          inThread !== "whole" && "unnamed_thread",
        ],
        response: answer && { ...answer, id: span.string("anthropic.request.id"), partial: reply && stop_reason === null },
      },
      span.context,
    );
    return { ...call, url: span.string("url.full"), betas: betas.length > 0 ? betas : null };
  },
};
