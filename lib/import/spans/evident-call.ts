import { mayBeClaude } from "@/lib/model/api-route";
import type { UnreadableCall } from "../formats/format";
import type { TraceSpan } from "./span";

/** Tells whether a span that no format recognises is a call to Claude all the same, so that skipping it loses a call. */

export const UNKNOWN_WRITER: UnreadableCall = {
  problem:
    "The spans name a Claude model, but their instrumentation writes them in a form that this version does not read. Add one that it reads, such as OpenInference's for the Anthropic SDK, or capture the calls with `prefixscope record`.",
};

/** Where the conventions put the model. If a span has none of these, any attribute that is named like a model's will do. */
const MODEL_KEYS = ["gen_ai.request.model", "gen_ai.response.model", "llm.model_name"];
const MODEL_KEY = /(?:^|[._])model(?:[._]?(?:name|id))?$/i;
const USAGE_KEY = /(?:input|output|prompt|completion|total)[._]?tokens|token_count|(?:^|\.)usage(?:$|[._])/i;

/** The attributes in which tracers say what a span stands for. */
const KIND_KEYS = [
  "gen_ai.operation.name",
  "gen_ai.span.kind",
  "openinference.span.kind",
  "traceloop.span.kind",
  "langsmith.span.kind",
  "langfuse.observation.type",
  "mlflow.spanType",
];
const KIND_OF_NO_CALL =
  /agent|chain|workflow|task|tool|step|cycle|handoff|retriev|embed|rerank|guardrail|evaluat|memory|parser|count|^(?:span|event|prompt)$/i;
/** Marks of a span of no stated kind that sums up the calls within it: a run, an agent, a tool or a request that was served. */
const KEYS_OF_NO_CALL = ["ai.operationId", "gen_ai.agent.name", "agent_name", "gen_ai.tool.name", "http.route"];

export function namesClaude(span: TraceSpan): boolean {
  const hasStandardKey = span.string(...MODEL_KEYS) !== null;
  const keys = hasStandardKey ? MODEL_KEYS : [...span.attributes.keys()].filter((key) => MODEL_KEY.test(key));
  // An ARN may stand for any model, so it is no evidence unless the rest of it names Claude.
  return keys.some((key) => mayBeClaude(span.string(key)?.replace(/^arn:/, "") ?? ""));
}

/** The span must name Claude, and either state an operation that is not known to be something else, or count tokens. A limit may have dropped both. */
export function isEvidentCallToClaude(span: TraceSpan): boolean {
  if (!namesClaude(span)) return false;
  const kind = span.string(...KIND_KEYS);
  if (kind !== null) return !KIND_OF_NO_CALL.test(kind);
  if (KEYS_OF_NO_CALL.some((key) => span.attributes.has(key))) return false;
  return span.failed || span.hasLostAttributes || [...span.attributes.keys()].some((key) => USAGE_KEY.test(key));
}
