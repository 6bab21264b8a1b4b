import type { Effort } from "./api-terms";

/** The request settings that some models reject with a 400. */
export const REFUSALS = [
  "forced_tool_choice",
  "thinking_disabled",
  "thinking_budget",
  "thinking_between_tools",
  "thinking_off_above_high",
  "prefill",
  "sampling",
  "priority_tier",
] as const;
export type RefusedSetting = (typeof REFUSALS)[number];

/** USD per million tokens. */
export interface Price {
  input: number;
  cacheRead: number;
  output: number;
}

/** How one model treats thinking and which features it has. A `PREFIXSCOPE_MODELS` file uses the same field names. */
export interface ModelRules {
  /**
   * What the API does about an edited prefix when `prefix_mismatch_behavior` is unset: always returns a 400, returns a 400 on
   * newer accounts only, or does not verify the prefix at all.
   */
  check: "always" | "newer_accounts" | "none";
  /** The model is old enough that every other model can read its thinking blocks. */
  legacy: boolean;
  /** The model's thinking blocks can be read only by the account that produced them. */
  tiedToAccount: boolean;
  defaultEffort: Effort;
  /** The models whose thinking blocks this model can read, besides its own and the legacy models'. */
  reads: string[];
  /** The model accepts messages with the role "system" in the middle of a conversation. */
  systemMessages: boolean;
  perMessageEffort: "everywhere" | "not_on_bedrock" | "none";
  onDemandCompaction: boolean;
  /** Earlier turns' thinking stays in the prompt when the user gives new input. */
  keepsThinking: boolean;
  /** A cloud platform's regional endpoints cost 10% more. */
  regionalPremium: boolean;
  refuses: RefusedSetting[];
  /** `block_binding` is accepted with adaptive thinking only. */
  bindingNeedsAdaptive: boolean;
  /** Text between tool calls arrives in thinking blocks, which are empty unless `thinking.display` asks for it. */
  progressInThinking: boolean;
  /**
   * The models allowed in `fallbacks`. Null where no list is published, and empty where the model has no server-side fallback.
   */
  fallbackTargets: string[] | null;
  /** The fewest tokens that a cache marker's prefix must have. Null where that is unknown. */
  cacheMinimum: number | null;
  /** The minimum on Bedrock, where it differs. */
  bedrockCacheMinimum: number | null;
  /** Null where the price is unknown. */
  price: Price | null;
  /** The price of a request whose prompt is longer than `aboveTokens`. */
  longPrompt: { aboveTokens: number; price: Price } | null;
  /** A sentence on what is uncertain about this model. It is shown whenever the model serves a request. */
  caveat: string | null;
}

/** The month in which the built-in rules and prices were last updated. */
export const TABLE_DATE = "2026-12";

const toModelIds = (...names: string[]): string[] => names.map((name) => `claude-${name}`);
const price = (input: number, cacheRead: number, output: number): Price => ({ input, cacheRead, output });

export const LEGACY_RULES: ModelRules = {
  check: "none",
  legacy: true,
  tiedToAccount: false,
  defaultEffort: "high",
  reads: [],
  systemMessages: false,
  perMessageEffort: "none",
  onDemandCompaction: false,
  keepsThinking: false,
  regionalPremium: false,
  refuses: [],
  bindingNeedsAdaptive: false,
  progressInThinking: false,
  fallbackTargets: null,
  cacheMinimum: null,
  bedrockCacheMinimum: null,
  price: null,
  longPrompt: null,
  caveat: null,
};

const recentLegacy: ModelRules = { ...LEGACY_RULES, keepsThinking: true, regionalPremium: true };

/**
 * The rules for a model that the table lacks. Such a model is assumed to verify prefixes, so that its edits are still reported.
 */
export const UNKNOWN_RULES: ModelRules = {
  ...recentLegacy,
  check: "always",
  legacy: false,
  systemMessages: true,
  perMessageEffort: "everywhere",
  onDemandCompaction: true,
};

const ADAPTIVE_ONLY: RefusedSetting[] = ["thinking_budget", "thinking_between_tools", "prefill", "sampling"];
const STRICT: RefusedSetting[] = [...ADAPTIVE_ONLY, "thinking_disabled", "forced_tool_choice", "priority_tier"];
/** Sonnet 5.5 turns thinking down with `between_tools`, at `high` effort or below. */
const SONNET_55: RefusedSetting[] = [...STRICT.filter((name) => name !== "thinking_between_tools"), "thinking_off_above_high"];
const OPUS_FALLBACKS = toModelIds("opus-4-8", "opus-5");
const UNCONFIRMED_READS = "Which other models' thinking this model can read is known only from Anthropic's client-side tooling.";

const modern: ModelRules = { ...UNKNOWN_RULES, refuses: STRICT, progressInThinking: true, cacheMinimum: 512 };
const generation55 = toModelIds("opus-5-5", "sonnet-5-5", "haiku-5-5", "opus-5");
const fable52: ModelRules = {
  ...modern,
  tiedToAccount: true,
  reads: [...toModelIds("fable-5-2", "mythos-5-2", "fable-5-1", "mythos-5-1", "fable-5", "mythos-5"), ...generation55],
  price: price(8, 0.2, 40),
};
const fable51: ModelRules = {
  ...modern,
  check: "newer_accounts",
  reads: toModelIds("fable-5-1", "mythos-5-1", "fable-5", "mythos-5", "opus-5-5", "opus-5"),
  price: price(10, 0.25, 50),
};
const fable5: ModelRules = {
  ...modern,
  check: "none",
  perMessageEffort: "none",
  refuses: [...ADAPTIVE_ONLY, "thinking_disabled"],
  reads: toModelIds("fable-5", "mythos-5", "mythos-preview", "opus-5"),
  price: price(10, 1, 50),
};
const generation56: ModelRules = { ...modern, tiedToAccount: true, defaultEffort: "medium", caveat: UNCONFIRMED_READS };
const small55: ModelRules = {
  ...modern,
  check: "newer_accounts",
  tiedToAccount: true,
  perMessageEffort: "not_on_bedrock",
  bindingNeedsAdaptive: true,
};
const opus4: ModelRules = { ...recentLegacy, cacheMinimum: 4096, price: price(5, 0.5, 25) };
const lateOpus4: ModelRules = { ...opus4, onDemandCompaction: true };
const earlyOpus4: ModelRules = { ...LEGACY_RULES, cacheMinimum: 1024, price: price(15, 1.5, 75) };
const sonnet4: ModelRules = { ...LEGACY_RULES, cacheMinimum: 1024, price: price(3, 0.3, 15) };

export const BUILT_IN_RULES: Record<string, ModelRules> = {
  "claude-fable-5-2": { ...fable52, fallbackTargets: OPUS_FALLBACKS },
  "claude-mythos-5-2": fable52,
  "claude-fable-5-1": { ...fable51, fallbackTargets: OPUS_FALLBACKS },
  "claude-mythos-5-1": {
    ...fable51,
    caveat:
      "Anthropic's earlier documentation says that this model does not verify that earlier messages are unchanged, and later pages say that it does. It is judged like Fable 5.1.",
  },
  "claude-opus-5-6": {
    ...generation56,
    reads: [...toModelIds("sonnet-5-6", "fable-5-2", "mythos-5-2"), ...generation55],
    price: price(4, 0.2, 20),
  },
  "claude-sonnet-5-6": { ...generation56, reads: generation55, price: price(2, 0.1, 10) },
  "claude-opus-5-5": {
    ...modern,
    check: "newer_accounts",
    defaultEffort: "medium",
    reads: generation55,
    price: price(4, 0.2, 20),
  },
  "claude-sonnet-5-5": { ...small55, refuses: SONNET_55, reads: toModelIds("haiku-5-5"), price: price(2, 0.1, 10) },
  "claude-haiku-5-5": {
    ...small55,
    defaultEffort: "medium",
    refuses: [...ADAPTIVE_ONLY, "thinking_off_above_high", "priority_tier"],
    progressInThinking: false,
    fallbackTargets: [],
    price: price(0.1, 0.01, 0.5),
    longPrompt: { aboveTokens: 100_000, price: price(0.5, 0.05, 2.5) },
  },
  "claude-fable-5": fable5,
  "claude-mythos-5": { ...fable5, refuses: [...fable5.refuses, "priority_tier"] },
  "claude-mythos-preview": {
    ...recentLegacy,
    legacy: false,
    onDemandCompaction: true,
    refuses: ["priority_tier"],
    cacheMinimum: 2048,
  },
  "claude-opus-5": {
    ...lateOpus4,
    legacy: false,
    systemMessages: true,
    perMessageEffort: "not_on_bedrock",
    refuses: [...ADAPTIVE_ONLY, "thinking_off_above_high", "priority_tier"],
    cacheMinimum: 512,
  },
  "claude-sonnet-5": {
    ...recentLegacy,
    onDemandCompaction: true,
    refuses: [...ADAPTIVE_ONLY, "priority_tier"],
    cacheMinimum: 1024,
    price: price(2, 0.2, 10),
  },
  "claude-opus-4-8": { ...lateOpus4, systemMessages: true, refuses: ADAPTIVE_ONLY, cacheMinimum: 1024 },
  "claude-opus-4-7": { ...lateOpus4, refuses: ADAPTIVE_ONLY, cacheMinimum: 2048, bedrockCacheMinimum: 4096 },
  "claude-opus-4-6": { ...lateOpus4, refuses: ["prefill"] },
  "claude-opus-4-5": opus4,
  "claude-opus-4-1": earlyOpus4,
  "claude-opus-4": earlyOpus4,
  "claude-sonnet-4-6": {
    ...recentLegacy,
    onDemandCompaction: true,
    refuses: ["prefill"],
    cacheMinimum: 1024,
    price: sonnet4.price,
  },
  "claude-sonnet-4-5": { ...sonnet4, regionalPremium: true },
  "claude-sonnet-4": sonnet4,
  "claude-haiku-4-5": { ...LEGACY_RULES, regionalPremium: true, cacheMinimum: 4096, price: price(1, 0.1, 5) },
};
