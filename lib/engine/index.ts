/** The one door to `lib/analysis`, `lib/causes` and `lib/cost`. `types.ts` beside it has the answers that reach a browser. */

export type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
export { gatewayDiff } from "@/lib/analysis/diff/gateway-diff";
export { replayedBlocks } from "@/lib/analysis/judge/fate";
export { turnsOf } from "@/lib/analysis/judge/judgement";
export { findGapOwners, linkKeysOfClues } from "@/lib/analysis/link/gap-owners";
export { type Grouping, groupRequests } from "@/lib/analysis/link/grouping";
export type { Block } from "@/lib/analysis/link/reply";
export { isSynthetic } from "@/lib/analysis/read/answerer";
export { messagesUpTo } from "@/lib/analysis/read/history";
export type { Message } from "@/lib/analysis/read/message";
export { CAUSE_NAMES, CAUSES, isCause } from "@/lib/causes/causes";
export { type ComparedCause, type FixOutcome, fixOutcome } from "@/lib/compare/fix-outcome";
export { evidenceOf } from "@/lib/compare/run-evidence";
export type { BlockTrack } from "@/lib/examination/block-tracks";
export { compareBlock, compareEdit, compareRequests, compareSides, hiddenParts } from "@/lib/examination/diffs/request-diffs";
export { type Examination, Examiner, editsOf, examine, judgedRecords, withMask } from "@/lib/examination/examine";
export {
  type DescribedFinding,
  describeFinding,
  describeFindings,
  rankFindings,
  urgencyOf,
} from "@/lib/examination/findings/describe";
export { planFix } from "@/lib/examination/findings/fix-plan";
export { toDoubts } from "@/lib/examination/health/doubts";
export { situationsOf } from "@/lib/examination/health/situations";
export {
  healthOf,
  judgeHealth,
  type Standing,
  standingOf,
  statusOf,
  statusOfRequest,
  worstStatus,
} from "@/lib/examination/health/status";
export { LogParts, requireExaminable, type Viewing } from "@/lib/examination/large-logs/log-parts";
export { detachMeters, type LastingMeters, priceConversations } from "@/lib/examination/pricing/lasting-meters";
export { NO_MASK, type SecretMask } from "@/lib/examination/secrets/secret-mask";
export { sessionTitle, titleOf } from "@/lib/examination/title";
export { repairRequest } from "@/lib/repair/repair-request";
export { explainNoRepair, lastRequest, stuckRequest } from "@/lib/repair/stuck-request";
export { resultStamp } from "./version";
