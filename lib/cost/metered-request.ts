import type { ModelTable } from "@/lib/model/models";
import type { Usage } from "@/lib/model/usage";
import type { Effort } from "@/lib/model/vocabulary";

/** Why cached tokens were written again, and the finding that bears the cost, if one does. */
export interface RewriteReason<Finding> {
  reason: string;
  label: string;
  finding: Finding | null;
}

/** What pricing needs to know of a request. `Finding` is whatever a loss is charged to. */
export interface MeteredRequest<Finding = unknown> {
  isTurn: boolean;
  models: ModelTable;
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
  cacheBrokenBy: RewriteReason<Finding> | null;
  /** Something changed that costs cache and no thinking. */
  cacheOnlyChange: RewriteReason<Finding> | null;
}
