import type { JsonObject } from "@/lib/base/json";
import type { ModelRules, RefusedSetting } from "@/lib/model/model-table";
import { getModelRules, isKnownModel, type ModelTable, toPlainModelId } from "@/lib/model/models";
import { SimulatedApiError } from "@/lib/simulator/refusal";
import { CONTEXT_WINDOW } from "@/lib/simulator/simulated-api";
import { MAX_OUTPUT_TOKENS } from "./converse";

/** The Models API, from the model table. Limits and capabilities are those of the simulator, so that an agent can rely on them. */

const DEFAULT_PAGE_SIZE = 20;
const MAX_PAGE_SIZE = 1000;
/** The API's value for a release date that is not known. */
const EPOCH = "1970-01-01T00:00:00Z";
const SUPPORTED = { supported: true };
const UNSUPPORTED = { supported: false };

function describeCapabilities({ refuses, onDemandCompaction }: ModelRules): JsonObject {
  const unlessRefused = (setting: RefusedSetting): JsonObject => ({ supported: !refuses.includes(setting) });
  return {
    async_tools: UNSUPPORTED,
    batch: UNSUPPORTED,
    citations: SUPPORTED,
    code_execution: UNSUPPORTED,
    context_management: {
      ...SUPPORTED,
      clear_thinking_20251015: SUPPORTED,
      clear_tool_uses_20250919: SUPPORTED,
      compact_20260112: { supported: onDemandCompaction },
    },
    effort: { ...SUPPORTED, low: SUPPORTED, medium: SUPPORTED, high: SUPPORTED, xhigh: SUPPORTED, max: SUPPORTED },
    image_input: SUPPORTED,
    pdf_input: SUPPORTED,
    server_tools: { ...UNSUPPORTED, code_execution: UNSUPPORTED, web_search: UNSUPPORTED },
    structured_outputs: SUPPORTED,
    thinking: {
      ...SUPPORTED,
      types: {
        adaptive: SUPPORTED,
        between_tools: unlessRefused("thinking_between_tools"),
        disabled: unlessRefused("thinking_disabled"),
        enabled: unlessRefused("thinking_budget"),
      },
    },
  };
}

/** `claude-fable-5-1` becomes `Claude Fable 5.1`. */
function toDisplayName(id: string): string {
  const words = id.replace(/(?<=\d)-(?=\d)/g, ".").split("-");
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(" ");
}

/** Takes any spelling of a model, such as a dated id. */
export function describeModel(models: ModelTable, spelling: string): JsonObject {
  const id = toPlainModelId(models, spelling);
  const rules = getModelRules(models, id);
  if (!isKnownModel(rules))
    throw new SimulatedApiError("This model is not in the model table. Add it with PREFIXSCOPE_MODELS.", { status: 404 });
  return {
    type: "model",
    id,
    display_name: toDisplayName(id),
    line: /haiku|sonnet|opus|fable|mythos/.exec(id)?.[0] ?? null,
    created_at: EPOCH,
    lifecycle: "active",
    deprecated_at: null,
    retires_at: null,
    max_input_tokens: CONTEXT_WINDOW,
    max_tokens: MAX_OUTPUT_TOKENS,
    capabilities: describeCapabilities(rules),
  };
}

function findCursor(ids: string[], query: URLSearchParams, name: string): number | null {
  const id = query.get(name);
  if (id !== null && !ids.includes(id)) throw new SimulatedApiError(`${name}: no model has this id.`);
  return id === null ? null : ids.indexOf(id);
}

/** Returns one page. With `before_id` the pages run backwards, and `has_more` is about the models before the page. */
export function listModels(models: ModelTable, query: URLSearchParams): JsonObject {
  const limit = Number(query.get("limit") ?? DEFAULT_PAGE_SIZE);
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE_SIZE)
    throw new SimulatedApiError(`limit: Input should be a whole number from 1 to ${MAX_PAGE_SIZE}`);
  const lifecycles = [...query].flatMap(([name, value]) => (name.startsWith("lifecycle") ? value.split(",") : []));
  const ids = lifecycles.length === 0 || lifecycles.includes("active") ? [...models.rules.keys()] : [];
  const before = findCursor(ids, query, "before_id");
  const after = findCursor(ids, query, "after_id");
  const candidates = ids.slice((after ?? -1) + 1, before ?? undefined);
  const page = before === null ? candidates.slice(0, limit) : candidates.slice(-limit);
  return {
    data: page.map((id) => describeModel(models, id)),
    has_more: candidates.length > limit,
    first_id: page[0] ?? null,
    last_id: page.at(-1) ?? null,
  };
}
