import { SYNTHETIC_FORMAT } from "@/lib/model/log";
import { bedrockLog } from "./bedrock-log";
import { cassette } from "./cassette";
import { claudeCode } from "./claude-code";
import { claudeTap } from "./claude-tap";
import { claudeTrace } from "./claude-trace";
import type { Format } from "./format";
import { har } from "./har";
import { jsonl } from "./jsonl";
import { litellm } from "./litellm";
import { messageBatches } from "./message-batches";
import { traceRows } from "./trace-rows";

/** The first that recognises a record reads it. Our own takes the most shapes, so it comes last. */
export const FORMATS: Format[] = [
  har,
  cassette,
  claudeTrace,
  claudeTap,
  claudeCode,
  litellm,
  bedrockLog,
  messageBatches,
  traceRows,
  jsonl,
];

export function formatName(id: string | null): string | null {
  if (id === SYNTHETIC_FORMAT) return "Synthetic run of prefixscope test";
  return FORMATS.find((format) => format.id === id)?.name ?? null;
}
