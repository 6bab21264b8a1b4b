import { SYNTHETIC_FORMAT } from "@/lib/log/log";
import { aiSdkDevtools } from "./ai-sdk-devtools";
import { aiSdkSpans } from "./ai-sdk-spans";
import { anthropicSpans } from "./anthropic-spans";
import { bedrockLog } from "./bedrock-log";
import { braintrust } from "./braintrust";
import { cassette } from "./cassette";
import { cassetteLists } from "./cassette-lists";
import { chatShape } from "./chat-shape";
import { claudeCode } from "./claude-code";
import { claudeTap } from "./claude-tap";
import { claudeTrace } from "./claude-trace";
import { claudeTranscript } from "./claude-transcript";
import type { Format, FormatFacts, SpanFormat } from "./format";
import { gapMarks } from "./gap-marks";
import { genAiSpans } from "./gen-ai-spans";
import { har } from "./har";
import { jsonl } from "./jsonl";
import { langfuseRows, langfuseSpans } from "./langfuse";
import { langsmith } from "./langsmith";
import { litellm } from "./litellm";
import { litellmSpans } from "./litellm-spans";
import { logfire } from "./logfire";
import { messageBatches } from "./message-batches";
import { openinference } from "./openinference";
import { openllmetry } from "./openllmetry";
import { pydanticAi } from "./pydantic-ai";
import { strands } from "./strands";
import { traceRows } from "./trace-rows";

/** The first format that recognises a record reads it. `jsonl` accepts the widest range of shapes, so it comes last. */
export const RECORD_FORMATS: Format[] = [
  har,
  cassette,
  cassetteLists,
  braintrust,
  claudeTranscript,
  aiSdkDevtools,
  langsmith,
  langfuseRows,
  claudeTrace,
  claudeTap,
  claudeCode,
  litellm,
  bedrockLog,
  messageBatches,
  traceRows,
  gapMarks,
  jsonl,
];

/**
 * The first match wins here too. Exporters add their own attributes to the AI SDK's spans, so the more specific format comes
 * first.
 */
export const SPAN_FORMATS: SpanFormat[] = [
  aiSdkSpans,
  anthropicSpans,
  litellmSpans,
  strands,
  pydanticAi,
  logfire,
  openllmetry,
  genAiSpans,
  openinference,
  langfuseSpans,
];

/** The format of a file of spans until its instrumentation is recognised. No request has this id, so it is not a `FormatId`. */
export const OTLP = { id: "otlp", name: "OpenTelemetry spans" };

/** The chat shape is a form of body, which a record or a span of any other format can hold. */
const ALL_READERS = [...RECORD_FORMATS, ...SPAN_FORMATS, chatShape];

/** One entry for each id. Two readers can share an id, as Langfuse's spans and exported rows do. */
export const FORMATS: FormatFacts[] = [...new Map(ALL_READERS.map((format) => [format.id, format])).values()];

/** The display name for a format id, or null if the id is unknown. */
export function getFormatName(id: string | null): string | null {
  if (id === SYNTHETIC_FORMAT) return "Synthetic run of prefixscope test";
  return [...FORMATS, OTLP].find((format) => format.id === id)?.name ?? null;
}
