import { formatCount } from "@/lib/base/words";
import type { JsonNode } from "@/lib/json/node";
import { mayBeClaude } from "@/lib/model/api-route";

/**
 * Explains why a file gave no requests. A lookalike is a log that people expect to work but that lacks the requests, such as an
 * SDK's debug output. Each lookalike has a message that says what the file is and how to get a usable log.
 */

const CAPTURE = "Log the request bodies as they are sent, or capture them with `prefixscope record`.";
const RAW_BODIES =
  "Run Claude Code with OTEL_LOG_RAW_API_BODIES=file:DIR and import that folder, or capture it with `prefixscope record`.";

export const EXPLANATIONS = {
  openai: `These calls went to other vendors' models, so they were not kept. If a gateway's alias stands for Claude, put \`claude\` in its name, or log the gateway's calls to Claude with \`prefixscope record\`.`,
  responsesApi:
    "Calls to Claude through OpenAI's Responses API cannot be read, and one of them may have broken. Log the gateway's calls to Claude, by pointing its address for Claude at `prefixscope record`, and import that log in place of this one.",
  transcript: `This Claude Code transcript holds no requests. Claude Code writes them from version 2.1.302 on, so update it and import a later session. Otherwise: ${RAW_BODIES}`,
  inlineOtlp:
    "These are Claude Code's OpenTelemetry events, in which bodies are cut at 60 KB. Import the project's folder from ~/.claude/projects, whose transcripts have them whole.",
  messagesInLogs:
    "The messages of calls to Claude came as OpenTelemetry log records, which are not read. Have the instrumentation put them on its spans: with OpenTelemetry's own, set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY; with OpenLLMetry, leave use_attributes on. Otherwise capture the calls with `prefixscope record`.",
  otherSignal:
    "This file holds OpenTelemetry logs or metrics, and no spans. Save what the exporter sends to /v1/traces, or put the collector's file exporter in the traces pipeline.",
  spans:
    "These spans are not in OTLP's form, which begins with `resourceSpans`. Export them to /v1/traces on this server, or save them with the collector's file exporter.",
  langfuse: `These Langfuse records have neither a whole request nor the messages that Langfuse's LangChain handler logs. If a mask function hides the input, let it through. Otherwise: ${CAPTURE}`,
  langsmith: `These LangSmith runs hold no request to Claude. Wrap the client with wrap_anthropic in Python or wrapAnthropic in JavaScript, leave LANGSMITH_HIDE_INPUTS off, and export the runs of type llm. Otherwise: ${CAPTURE}`,
  sdkDebug: `This is the TypeScript SDK's debug output, which prints \`messages: [Array]\` in place of the messages. ${CAPTURE}`,
  pythonDebug: `This is the Python SDK's debug output, which prints Python values, not JSON. ${CAPTURE}`,
  litellmBodyless:
    "These LiteLLM rows hold no request bodies. Set store_prompts_in_spend_logs and leave turn_off_message_logging off, or capture the traffic with `prefixscope record`.",
  html: `This is a web page, not a log. If a tracing tool wrote it, import the .jsonl file beside it. Otherwise: ${CAPTURE}`,
};

export type Lookalike = keyof typeof EXPLANATIONS;

/**
 * Whether the lookalike contains calls to Claude that cannot be analysed, and so leaves a gap. Other vendors' calls, web
 * pages, and ordinary logs and metrics do not.
 */
export function hasUnreadableCalls(lookalike: Lookalike | null): boolean {
  return lookalike !== null && !["openai", "html", "otherSignal"].includes(lookalike);
}

/** For a batch of OpenTelemetry's logs or metrics. Only log records can hold a call's messages. */
function classifyOtherSignal(batch: JsonNode): Lookalike {
  const records = batch.get("resourceLogs").text() ?? "";
  if (/api_request_body|claude[_-]code/.test(records)) return "inlineOtlp";
  return records.includes("gen_ai.") && /claude|anthropic/i.test(records) ? "messagesInLogs" : "otherSignal";
}

export function detectRecordLookalike(node: JsonNode): Lookalike | null {
  if (node.has("type") && node.any("sessionId", "leafUuid", "parentUuid").exists) return "transcript";
  if (node.any("resourceLogs", "resourceMetrics").exists) return classifyOtherSignal(node);
  if (node.get("attributes", "event.name").string()?.includes("api_request_body")) return "inlineOtlp";
  const attributes = [...node.get("attributes").members().keys()];
  if (node.any("resourceSpans", "scopeSpans", "spanId").exists || attributes.some((key) => key.startsWith("gen_ai.")))
    return "spans";
  if (node.has("observations") || node.get("trace").has("projectId") || node.has("traceId", "input")) return "langfuse";
  if (node.any("run_type", "dotted_order").exists) return "langsmith";
  const isResponsesBody = node.has("model", "input") || node.get("object").string() === "response";
  if (isResponsesBody && mayBeClaude(node.get("model").string() ?? "")) return "responsesApi";
  return node.has("choices") ? "openai" : null;
}

export function detectTextLookalike(line: string): Lookalike | null {
  if (/messages: \[(?:Array| ?\[Object)\]|^\[log_\w+\] sending request/.test(line)) return "sdkDebug";
  if (line.includes("Request options: {'")) return "pythonDebug";
  return /^<(?:!doctype html|html)/i.test(line) ? "html" : null;
}

type EmptySource = { lookalike: Lookalike | null; passedOver: number; problems: number; format: string | null };

/**
 * Explains why a file gave no request. Returns null if a problem already says why, or if the file is in a known format and other
 * files of the import did give requests.
 */
export function explainEmpty({ lookalike, passedOver, problems, format }: EmptySource, othersUsable: boolean): string | null {
  if (lookalike === "openai" && (problems > 0 || othersUsable)) return null;
  if (lookalike) return EXPLANATIONS[lookalike];
  if (problems > 0 || (othersUsable && format !== null)) return null;
  if (format === "otlp")
    return `These spans hold no call to Claude. Calls to Claude are traced by a separate instrumentation, such as OpenInference's, OpenLLMetry's, Logfire's, Langfuse's or the AI SDK's. Add one. Otherwise: ${CAPTURE}`;
  if (passedOver === 0)
    return `No records were found in this file. Logs must be JSON Lines, JSON, a HAR file or a test cassette, and spans must be OTLP, as JSON or protobuf. ${CAPTURE}`;
  return `This file holds ${formatCount(passedOver, "record")}, but no call to Claude. ${CAPTURE}`;
}
