import type { JsonNode } from "@/lib/json/node";
import { counted } from "@/lib/model/words";

/** Logs that look useful but cannot answer the question. Each is named, with the way to one that can. */

const CAPTURE = "Log the request bodies as they are sent, or capture them with `prefixscope record`.";
const RAW_BODIES =
  "Run Claude Code with OTEL_LOG_RAW_API_BODIES=file:DIR and import that folder, or capture it with `prefixscope record`.";

const EXPLANATIONS = {
  openai: `This is OpenAI-shaped chat traffic, which does not show the request and the thinking signatures as Claude received them. Log the Messages API requests behind the gateway, or capture them with \`prefixscope record\`.`,
  transcript: `This is a Claude Code transcript. It lacks the system prompt, the tools and the requests as they were sent. ${RAW_BODIES}`,
  inlineOtlp: `These are Claude Code's OpenTelemetry events, in which bodies are cut at 60 KB. ${RAW_BODIES}`,
  spans: `These are OpenTelemetry GenAI spans. They reshape messages and drop thinking signatures. ${CAPTURE}`,
  langfuse: `This is a Langfuse export that holds no signed request as it was sent. ${CAPTURE}`,
  langsmith: `This is a LangSmith export that holds no signed request as it was sent. ${CAPTURE}`,
  sdkDebug: `This is the TypeScript SDK's debug output, which prints \`messages: [Array]\` in place of the messages. ${CAPTURE}`,
  pythonDebug: `This is the Python SDK's debug output, which prints Python values, not JSON. ${CAPTURE}`,
  litellmBodyless:
    "These LiteLLM rows hold no request bodies. Set store_prompts_in_spend_logs and leave turn_off_message_logging off, or capture the traffic with `prefixscope record`.",
  html: `This is a web page, not a log. If a tracing tool wrote it, import the .jsonl file beside it. Otherwise: ${CAPTURE}`,
};

export type Lookalike = keyof typeof EXPLANATIONS;

export function lookalikeOfRecord(node: JsonNode): Lookalike | null {
  if (node.has("type") && node.any("sessionId", "leafUuid", "parentUuid").exists) return "transcript";
  if (node.has("resourceLogs") || node.get("attributes", "event.name").string()?.includes("api_request_body"))
    return "inlineOtlp";
  const attributes = [...node.get("attributes").members().keys()];
  if (node.any("resourceSpans", "scopeSpans", "spanId").exists || attributes.some((key) => key.startsWith("gen_ai.")))
    return "spans";
  if (node.has("observations") || node.get("trace").has("projectId") || node.has("traceId", "input")) return "langfuse";
  if (node.any("run_type", "dotted_order").exists) return "langsmith";
  return node.has("choices") ? "openai" : null;
}

export function lookalikeOfText(line: string): Lookalike | null {
  if (/messages: \[(?:Array| ?\[Object)\]|^\[log_\w+\] sending request/.test(line)) return "sdkDebug";
  if (line.includes("Request options: {'")) return "pythonDebug";
  return /^<(?:!doctype html|html)/i.test(line) ? "html" : null;
}

type Unused = { lookalike: Lookalike | null; passedOver: number; problems: number; format: string | null };

/** Why a file gave no request. Null where that is said already, or where it is only other traffic beside a usable file. */
export function explainEmpty({ lookalike, passedOver, problems, format }: Unused, othersUsable: boolean): string | null {
  if (lookalike) return EXPLANATIONS[lookalike];
  if (problems > 0 || (othersUsable && format !== null)) return null;
  if (passedOver === 0)
    return `No records were found in this file. A log is JSON Lines, JSON, a HAR file or a test cassette. ${CAPTURE}`;
  return `This file holds ${counted(passedOver, "record")}, but no request to the Messages API. ${CAPTURE}`;
}
