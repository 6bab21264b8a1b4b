import { asArray, asString, type JsonObject } from "@/lib/base/json";
import type { TraceSpan } from "../spans/span";
import { type GenAiContent, markBeginningCut, readGenAiContent, readReplyFields } from "../translations/gen-ai";
import { buildCall, buildReply } from "../translations/rebuilt";
import type { SpanFormat, UnreadableCall } from "./format";

export const SDK_CONTENT_OFF: UnreadableCall = {
  problem:
    "The Anthropic SDK's spans have no messages by default. Set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content or, to have tools and signatures too, add OpenInference's instrumentation of that SDK.",
  mayBeDuplicate: true,
};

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
    "The Anthropic SDK's spans have no tools, images, documents, reports of dropped thinking or error texts, whatever its settings. OpenInference's instrumentation of the same SDK has the whole request.",
  ],
  omissions: [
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
    const stop_reason = span.string("anthropic.message.stop_reason");
    const answer = span.failed
      ? span.readFailure()
      : buildReply({ ...readReplyFields(span), stop_reason, content: reply }, span.context);
    const call = buildCall(
      {
        model: span.string("gen_ai.request.model"),
        settings: readSettings(span),
        system,
        tools: null,
        messages,
        caveats: ["translated", "settings", "signatures", truncated && "content_limit", logged.cut && "length_limit"],
        response: answer && { ...answer, id: span.string("anthropic.request.id"), partial: reply && stop_reason === null },
      },
      span.context,
    );
    const betas = asArray(span.attributes.get("anthropic.beta")).flatMap((beta) => asString(beta)?.slice(0, 200) ?? []);
    return { ...call, url: span.string("url.full"), betas: betas.length > 0 ? betas : null };
  },
};
