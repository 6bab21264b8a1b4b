import type { LoggedRequest } from "@/lib/log/log";
import type { Effort } from "@/lib/model/api-terms";
import type { ModelTable } from "@/lib/model/models";
import type { Usage } from "@/lib/model/usage";
import type { CachePrompt } from "./cache/prompt";

/** Why cached tokens were written again, and the finding that is charged for them, if any. */
export interface RewriteReason<Finding> {
  reason: string;
  label: string;
  /** What to do, for a reason that has no finding. */
  advice?: string;
  finding?: Finding;
}

/** A way in which a request's prompt differs from its parent's. */
export interface PromptChange<Finding> extends RewriteReason<Finding> {
  /** The index of the first changed message. Negative if the change comes before the messages, as in `system` or `tools`. */
  from: number;
  /** The change may have cost nothing, or may lie later than `from`. */
  isDoubtful?: boolean;
}

/** The input to lib/cost: everything that pricing needs to know about a request. Pricing treats `Finding` as an opaque key. */
export interface MeteredRequest<Finding = unknown> {
  logged: LoggedRequest;
  isTurn: boolean;
  /** The request has `max_tokens: 0`, so it only writes or renews the cache. */
  isWarmUp: boolean;
  /** The simulator of `prefixscope test` answered, so the counts and times are made up. */
  isSimulated: boolean;
  /** The request is not the log's own, and only shared its cache. Nothing is charged to it. */
  isContext: boolean;
  models: ModelTable;
  model: string | null;
  /** True under a target model. Every iteration is then priced at `model`, whichever model really ran it. */
  repriced: boolean;
  /** The request went to a regional endpoint of a cloud platform. */
  regional: boolean;
  effort: Effort;
  startedAt: number | null;
  usage: Usage | null;
  parent: MeteredRequest<Finding> | null;
  /** The findings that made the model lose a thinking block for the first time at this request. */
  paidFor: Finding[];
  /** The findings that would have done so if the API had enforced its signatures. */
  atRiskFor: Finding[];
  /** Null if the request does not touch the cache. */
  prompt: CachePrompt | null;
  /** A server tool ran, and `usage` adds up its passes without listing them. */
  isSummed: boolean;
  /** The API's context editing changed the prompt, in ways that the log does not show. */
  isClearedByServer: boolean;
  /** Set if the model differs from the parent's. Each model has its own cache, so no other change then matters. */
  modelChange: RewriteReason<Finding> | null;
  /** The earliest edit or loss of thinking in the prompt. */
  edit: PromptChange<Finding> | null;
  /** The earliest change that invalidates the cache but harms no thinking. */
  cacheOnlyChange: PromptChange<Finding> | null;
  addsSystemMessage: boolean;
  /** The API's `cache_miss_reason`. This is text from the log. */
  cacheMissReason: string | null;
}
