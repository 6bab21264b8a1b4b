import type { RewriteReason } from "@/lib/model/cost-figures";
import type { Usage } from "@/lib/model/usage";
import type { Effort } from "@/lib/model/vocabulary";

/** What pricing needs to know of a request. `Finding` is whatever a loss is charged to. */
export interface MeteredRequest<Finding = unknown> {
  isTurn: boolean;
  model: string | null;
  /** Prices every attempt at `model`, whichever model really ran it. */
  repriced: boolean;
  effort: Effort;
  startedAt: number | null;
  usage: Usage | null;
  parent: MeteredRequest<Finding> | null;
  /** Non-empty where a block became unreadable here for the first time, or would have if the check were enforced. */
  paidFor: Finding[];
  atRiskFor: Finding[];
  /** The edit or loss that changed the cached prompt here. */
  cacheBrokenBy: { finding: Finding; reason: RewriteReason } | null;
  /** Something changed that costs cache and no thinking. */
  cacheOnlyChange: { finding: Finding | null } | null;
}

/** A sum in which unpriced parts add nothing, and which stays null until one part has a price. */
export function addUsd(sum: number | null, usd: number | null): number | null {
  return usd === null ? sum : (sum ?? 0) + usd;
}
