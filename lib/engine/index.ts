/**
 * The door to the engine. Reports, commands and the server import the analysis, the causes and the costs only through this file.
 *
 * `examine` returns an `Examination`, which hides how the analysis works (see `lib/examination/examination.ts`). The other
 * functions take an examination and return plain data, in which requests and conversations are named by their indexes.
 * Export nothing here whose type leads to an exchange, a judgement, a history or an occurrence.
 */

// TEMPORARY
// Deciding which requests form one session, which the server does when it stores an upload.
export { findGapOwners, linkKeysOfClues } from "@/lib/analysis/link/gap-owners";
export { type Grouping, groupRequests } from "@/lib/analysis/link/grouping";
// Findings and their causes.
export { CAUSE_NAMES, findRecipeTopics, isCause, LINT_CHECKS } from "@/lib/causes/causes";
// Comparing two runs.
export { type ComparedCause, type FixOutcome, fixOutcome } from "@/lib/compare/fix-outcome";
export { collectEvidence } from "@/lib/compare/run-evidence";
// Examining a log.
export type { Examination } from "@/lib/examination/examination";
export { Examiner, examine, withMask } from "@/lib/examination/examine";
// Requests and conversations.
export {
  type ConversationFacts,
  describeConversationEnd,
  listConversations,
  listGaps,
  priceConversations,
} from "@/lib/examination/facts/conversations";
export { countBlocks, type FindingDetail, inspectFinding } from "@/lib/examination/facts/findings";
export {
  type BlockVerdict,
  isRefusedAsNewAccount,
  judgedRecords,
  listRequests,
  listSentBlocks,
  type RequestFacts,
  repairRequestAt,
} from "@/lib/examination/facts/requests";
// The session screen's timeline and panes.
export {
  type Anchors,
  buildBlockRows,
  buildEditMarks,
  buildRequestColumns,
} from "@/lib/examination/facts/timeline";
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
export { type DescribedFinding, describeFindingAt, describeFindings, rankUrgency } from "@/lib/examination/findings/describe";
export { toDoubts } from "@/lib/examination/health/doubts";
export { listSituations } from "@/lib/examination/health/situations";
export {
  assessHealth,
  assessRequests,
  decideHealth,
  type HealthFacts,
  listHealthFacts,
  pickWorstStatus,
} from "@/lib/examination/health/status";
export { LogParts, requireExaminable, type ViewOptions } from "@/lib/examination/large-logs/log-parts";
export { answerQuery } from "@/lib/examination/panes/answer-query";
export { type DetachedMeters, detachMeters, priceDetachedMeters } from "@/lib/examination/pricing/detached-meters";
export { NO_MASK, type SecretMask } from "@/lib/examination/secrets/secret-mask";
export { makeConversationTitle, makeSessionTitle } from "@/lib/examination/title";
export { repairRequest } from "@/lib/repair/repair-request";
export { CAUSES } from "./cause-table";
export { resultStamp } from "./version";
