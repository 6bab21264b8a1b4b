import type { ModelTable } from "@/lib/model/models";
import type { Usage } from "@/lib/model/usage";
import type { Effort } from "@/lib/model/vocabulary";

/** Why cached tokens were written again, and the finding that bears the cost, if one does. */
export interface RewriteReason<Finding> {
  reason: string;
  label: string;
  /** Where no finding says what to do. */
  advice?: string;
  finding?: Finding;
}

/** A way in which a request's prompt differs from its parent's. */
export interface PromptChange<Finding> extends RewriteReason<Finding> {
  /** The index of the first message that it touches. What lies before the messages has a negative one. */
  from: number;
}

/** What pricing needs to know of a request. `Finding` is whatever a loss is charged to. */
export interface MeteredRequest<Finding = unknown> {
  isTurn: boolean;
  models: ModelTable;
  model: string | null;
  /** Prices every attempt at `model`, whichever model really ran it. */
  repriced: boolean;
  /** It went to a regional endpoint of a cloud platform. */
  regional: boolean;
  effort: Effort;
  startedAt: number | null;
  usage: Usage | null;
  parent: MeteredRequest<Finding> | null;
  /** Non-empty where a block became unreadable here for the first time, or would have if the check were enforced. */
  paidFor: Finding[];
  atRiskFor: Finding[];
  /** The number of messages that what it left cached can reach into. */
  cachedMessages: number;
  /** Each model has a cache of its own, so this leaves nothing to any other change. */
  modelChange: RewriteReason<Finding> | null;
  /** The earliest edit or loss of thinking, and the earliest change that costs cache and no thinking. */
  edit: PromptChange<Finding> | null;
  cacheOnlyChange: PromptChange<Finding> | null;
  addsSystemMessage: boolean;
  /** The API's own word for a cache miss. Log text. */
  cacheMissReason: string | null;
}
