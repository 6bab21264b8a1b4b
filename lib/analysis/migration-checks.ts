import { BETAS, missingBetas } from "@/lib/model/betas";
import { effortIn } from "@/lib/model/blocks";
import type { LintCause } from "@/lib/model/causes";
import { asArray, asObject, asString, isObject } from "@/lib/model/json";
import type { Refusal } from "@/lib/model/model-table";
import { plainModelId, rulesOf } from "@/lib/model/models";
import type { Exchange } from "./read/exchange";
import type { History } from "./read/history";
import type { MessageTraits } from "./read/message-traits";

/** Checks that need one request only. Each says where it found something, and what. */

export interface Lint {
  cause: LintCause;
  path: string | null;
  detail?: string;
}

/** Settings that the model answers with a 400. */
function* refusedSettings({ params, history, kind }: Exchange, model: string | null): Generator<Lint> {
  const refuses = (refusal: Refusal): boolean => rulesOf(model).refuses.includes(refusal);
  const choice = asObject(params.tool_choice).type;
  const thinking = asObject(params.thinking).type;
  if ((choice === "any" || choice === "tool") && refuses("forced_tool_choice"))
    yield { cause: "forced_tool_choice", path: "tool_choice" };
  if ((thinking === "disabled" && refuses("thinking_disabled")) || (thinking === "enabled" && refuses("thinking_budget"))) {
    yield { cause: "thinking_config_refused", path: "thinking.type", detail: thinking };
  }
  if (kind !== "count_tokens" && !isObject(params.compaction) && isPrefill(history) && refuses("prefill")) {
    yield { cause: "prefill", path: `messages.${history.length - 1}` };
  }
  // The default temperature is accepted when it is spelled out.
  const sampling = ["temperature", "top_p", "top_k"].find(
    (name) => typeof params[name] === "number" && (name === "top_k" || params[name] !== 1),
  );
  if (sampling && refuses("sampling")) yield { cause: "sampling_parameters", path: sampling, detail: sampling };
}

/** A paused server-tool turn or a summary is sent back as the last message too, and is no prefill. */
function isPrefill({ message }: History): boolean {
  return (
    message?.role === "assistant" &&
    message.blocks.length > 0 &&
    message.blocks.every((block) => block.kind === "content" && block.type === "text")
  );
}

function* blockBinding({ params, logged, error }: Exchange, model: string | null): Generator<Lint> {
  const thinking = asObject(params.thinking);
  const misuse = (detail: string): Lint => ({ cause: "block_binding_misused", path: "thinking.block_binding", detail });
  if (isObject(thinking.block_binding)) {
    const accepted = thinking.type === "adaptive" || (thinking.type === "enabled" && !rulesOf(model).bindingNeedsAdaptive);
    if (!accepted) yield misuse("without adaptive thinking");
    if (logged.betas && !logged.betas.includes(BETAS.bindingControls)) yield misuse("without its beta header");
  }
  if (error?.kind === "block_binding_refused") yield misuse("and the API refused it");
}

function* fallbacks({ params, platform }: Exchange, model: string | null): Generator<Lint> {
  if (params.fallbacks === undefined || params.fallbacks === null) return;
  if (platform === "bedrock" || platform === "vertex" || platform === "foundry")
    yield { cause: "fallback_not_allowed", path: "fallbacks" };
  const allowed = rulesOf(model).fallbackTargets;
  for (const [index, entry] of asArray(params.fallbacks).entries()) {
    const target = plainModelId(asString(asObject(entry).model ?? entry) ?? "");
    if (allowed && !allowed.includes(target)) yield { cause: "fallback_not_allowed", path: `fallbacks.${index}`, detail: target };
  }
}

function* answers({ stopReason, refusalCategory, error }: Exchange): Generator<Lint> {
  if (stopReason === "refusal") yield { cause: "refusal", path: null, detail: refusalCategory ?? "none given" };
  if (error?.kind === "data_retention") yield { cause: "data_retention", path: null };
  if (error?.kind === "thinking_modified") yield { cause: "request_refused", path: error.path };
}

export function* requestLints(exchange: Exchange, model: string | null, traits: MessageTraits): Generator<Lint> {
  const { params, tools, history, usage } = exchange;
  yield* refusedSettings(exchange, model);
  yield* blockBinding(exchange, model);
  yield* fallbacks(exchange, model);
  yield* answers(exchange);

  const missing = missingBetas(exchange, traits)[0];
  if (missing) yield { cause: "beta_header_missing", path: missing.path, detail: missing.header };
  if (traits.scopedToolChange) yield { cause: "clear_at_with_tool_changes", path: traits.scopedToolChange };
  if (traits.systemInToolCall) yield { cause: "system_message_in_tool_call", path: traits.systemInToolCall };
  if (traits.orphanResult) yield { cause: "compaction_in_tool_call", path: traits.orphanResult };
  if (isObject(params.compaction) && traits.awaitsResult)
    yield { cause: "compaction_in_tool_call", path: `messages.${history.length - 1}` };
  if (tools.tools.length > 0 && tools.tools.every((tool) => tool.deferred)) yield { cause: "all_tools_deferred", path: "tools" };
  if ((params.service_tier === "priority" || usage?.priority) && rulesOf(model).refuses.includes("priority_tier")) {
    yield { cause: "priority_tier", path: "service_tier" };
  }
}

/** Checks that compare a request with its parent. */
export function* successionLints(exchange: Exchange, parent: Exchange): Generator<Lint> {
  const level = (request: Exchange): string => effortIn(request.params) ?? rulesOf(request.model).defaultEffort;
  if (
    exchange.kind === "turn" &&
    parent.kind === "turn" &&
    exchange.model === parent.model &&
    level(exchange) !== level(parent)
  ) {
    yield { cause: "effort_changed", path: "output_config.effort", detail: `from ${level(parent)} to ${level(exchange)}` };
  }
}
