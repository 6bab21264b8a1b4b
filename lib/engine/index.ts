/**
 * The door to the engine. Reports, commands and the server import the analysis, the causes and the costs only through this file.
 *
 * `examine` returns an `Examination`, which hides how the analysis works (see `lib/examination/examination.ts`). The other
 * functions take an examination and return plain data, in which requests and conversations are named by their indexes.
 * Export nothing here whose type leads to an exchange, a judgement, a history or an occurrence.
 */

// Examining a log.

export type { Examination } from "@/lib/examination/examination";
export { Examiner, examine, replaceMask } from "@/lib/examination/examine";
export { LogParts, requireExaminable, type ViewOptions } from "@/lib/examination/large-logs/log-parts";
export { NO_MASK, type SecretMask } from "@/lib/examination/secrets/secret-mask";
export { computeResultStamp } from "./version";

// Requests and conversations.

export {
  type ConversationFacts,
  describeConversationEnd,
  listConversations,
  listGaps,
  priceConversations,
} from "@/lib/examination/facts/conversations";
export {
  type BlockVerdict,
  listJudgedRecords,
  listRequests,
  listSentBlocks,
  type RequestFacts,
  repairRequestAt,
} from "@/lib/examination/facts/requests";
export { makeConversationTitle, makeSessionTitle } from "@/lib/examination/title";

// Findings and their causes.

export { CAUSE_NAMES, findRecipeTopics, isClientEdit, LINT_CHECKS } from "@/lib/causes/causes";
export type { EditedValues } from "@/lib/examination/facts/edited-values";
export { checkAllowed, countBlocks, type FindingDetail, inspectFinding } from "@/lib/examination/facts/findings";
export { type Allowance, type AllowanceResult, parseAllowance } from "@/lib/examination/findings/allowances";
export { type DescribedFinding, describeFindingAt, describeFindings, rankUrgency } from "@/lib/examination/findings/describe";
export { CAUSES } from "./cause-table";

// The log as a whole.

export {
  type AccountSigns,
  addTallies,
  findAccountSigns,
  getAgreement,
  isSyntheticLog,
  type Tally,
  tallyLog,
} from "@/lib/examination/facts/totals";
export { groupIntoDoubts } from "@/lib/examination/health/doubts";
export { listSituations } from "@/lib/examination/health/situations";
export {
  assessHealth,
  assessRequests,
  decideHealth,
  type HealthFacts,
  listHealthFacts,
  pickWorstStatus,
} from "@/lib/examination/health/status";
export type { CacheContext } from "@/lib/examination/pricing/cache-context";
export {
  type DetachedMeters,
  detachAsCacheContext,
  detachMeters,
  priceDetachedMeters,
} from "@/lib/examination/pricing/detached-meters";
export { REWRITE_REASON_LABELS } from "@/lib/examination/pricing/prompt-changes";

// The session screen's timeline and panes.

export {
  type Anchors,
  buildBlockRows,
  buildEditMarks,
  buildRequestColumns,
} from "@/lib/examination/facts/timeline";
export { answerQuery } from "@/lib/examination/panes/answer-query";

// Comparing two runs.

export { type ComparedCause, compareRuns, type FixOutcome } from "@/lib/compare/fix-outcome";
export { collectEvidence } from "@/lib/compare/run-evidence";

// Asking the API about a break.

export { listPredictedBreaks, type PredictedBreak } from "@/lib/examination/predictions/predicted-refusals";

// Deciding which requests form one session, which the server does when it stores an upload.

export { findGapOwners, listClueKeys } from "@/lib/analysis/link/gap-owners";
export { type Grouping, groupRequests } from "@/lib/analysis/link/grouping";
