import { SYNTHETIC_FORMAT } from "@/lib/log/log";
import type { SpanFormat } from "../spans/span-format";
import { aiSdkDevtools } from "./ai-sdk-devtools";
import { aiSdkSpans } from "./ai-sdk-spans";
import { anthropicSpans } from "./anthropic-spans";
import { bedrockLog } from "./bedrock-log";
import { braintrust } from "./braintrust";
import { cassette } from "./cassette";
import { cassetteLists } from "./cassette-lists";
import { claudeCode } from "./claude-code";
import { claudeTap } from "./claude-tap";
import { claudeTrace } from "./claude-trace";
import { claudeTranscript } from "./claude-transcript";
import type { Format, FormatFacts } from "./format";
import { gapMarks } from "./gap-marks";
import { genAiSpans } from "./gen-ai-spans";
import { har } from "./har";
import { jsonl } from "./jsonl";
import { langfuseRows, langfuseSpans } from "./langfuse";
import { langsmith } from "./langsmith";
import { litellm } from "./litellm";
import { messageBatches } from "./message-batches";
import { openinference } from "./openinference";
import { traceRows } from "./trace-rows";

/** The first that recognises a record reads it. Our own takes the most shapes, so it comes last. */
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

/** Exporters add their own attributes to the AI SDK's spans, so the more particular writer comes first. */
export const SPAN_FORMATS: SpanFormat[] = [aiSdkSpans, anthropicSpans, genAiSpans, openinference, langfuseSpans];

/** Stands for a file of spans until a writer is known. */
export const OTLP: FormatFacts = { id: "otlp", name: "OpenTelemetry spans", cannotProve: [] };

export const FORMATS: FormatFacts[] = [...new Map([...RECORD_FORMATS, ...SPAN_FORMATS].map((one) => [one.id, one])).values()];

export function formatName(id: string | null): string | null {
  if (id === SYNTHETIC_FORMAT) return "Synthetic run of prefixscope test";
  return [...FORMATS, OTLP].find((format) => format.id === id)?.name ?? null;
}
