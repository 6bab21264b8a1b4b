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
export type { BlockTrack } from "./block-tracks";
export { compareBlock, compareEdit, compareRequests, compareSides, hiddenParts } from "./comparison";
export { type DescribedFinding, describeFinding, describeFindings, rankFindings, urgencyOf } from "./describe";
export { toDoubts } from "./doubts";
export { evidenceOf } from "./evidence";
export { type Examination, Examiner, editsOf, examine, judgedRecords, withMask } from "./examine";
export { planFix } from "./fix-plan";
export { detachMeters, type LastingMeters, priceConversations } from "./lasting-meters";
export { LogParts, requireExaminable, type Viewing } from "./log-parts";
export { repairRequest } from "./repair";
export { NO_MASK, type SecretMask } from "./secrets/secret-mask";
export { situationsOf } from "./situations";
export { healthOf, judgeHealth, type Standing, standingOf, statusOf, statusOfRequest, worstStatus } from "./status";
export { explainNoRepair, lastRequest, stuckRequest } from "./stuck";
export { sessionTitle, titleOf } from "./title";
export { resultStamp } from "./version";
