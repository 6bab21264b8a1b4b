import type { Fate, Reported, Verdict } from "@/lib/base/vocabulary";
import { hasPrefixCheck, isKnownModel } from "@/lib/model/models";
import type { ApiReport, ReportedReason } from "../read/api-report";
import type { Exchange } from "../read/exchange";
import { hasSucceeded, type JudgedBlock, type Judgement, listJudgedBlocks, mayLetThrough } from "./judgement";

/** A request with its verdicts. */
export interface JudgedRequest {
  exchange: Exchange;
  judgement: Judgement;
  /** What the API said about the request's blocks. Empty with a target model, because the API never saw that request. */
  report: ApiReport;
  /** Whether the request was judged for a target model. */
  hypothetical: boolean;
}

/**
 * What became of a block in one request. The verdict says whether the block matches, and the fate says what the API did with it.
 */
export interface BlockOutcome {
  fate: Fate;
  reported: Reported | null;
  /** Whether the API's answer confirms the verdict. Null if the answer says nothing either way. */
  agrees: boolean | null;
}

const predict = (fate: Fate, agrees: boolean | null = null): BlockOutcome => ({ fate, reported: null, agrees });

/**
 * Predicts what the API did with a `prefix_mismatch`, from the request's `prefix_mismatch_behavior` and the response's status.
 */
function predictMismatch({ exchange, judgement, hypothetical }: JudgedRequest): BlockOutcome {
  const isBehaviorUnset = exchange.mismatchBehavior === null;
  if (exchange.behaviorUnknown && hasSucceeded(exchange) && !hypothetical)
    return predict(judgement.letThrough ? "unknown" : "dropped");
  if (judgement.letThrough) return predict("flagged");
  if (exchange.mismatchBehavior === "drop_block" || (isBehaviorUnset && exchange.logged.endpoint === "batch"))
    return predict("dropped");
  if (hypothetical || exchange.kind === "error") return predict("rejected");
  if (!hasSucceeded(exchange)) return predict(isBehaviorUnset ? "dropped" : "rejected");
  // The API answered 200 where a 400 was due. A model that is not in the table may simply let mismatches through.
  return isBehaviorUnset && !isKnownModel(judgement.rules) ? predict("flagged") : predict("unknown", false);
}

/** The verdict that each reason in the API's report confirms. An account mismatch is absent, as no log shows the account. */
const VERDICT_BY_REASON: Partial<Record<ReportedReason, Verdict>> = {
  prefix: "prefix_mismatch",
  model: "model_mismatch",
  signature: "bad_signature",
};

/** A block's fate: what the API reported if it reported anything, and otherwise a prediction from the verdict. */
export function findOutcome({ placed, verdict, skipped }: JudgedBlock, judged: JudgedRequest): BlockOutcome {
  const { exchange, judgement, report, hypothetical } = judged;
  const entry = report.blocks.get(placed.path);
  if (entry) {
    const expected = VERDICT_BY_REASON[entry.reason];
    const canCompare = expected !== undefined && !skipped && verdict !== "unknown";
    return { fate: entry.reported, reported: entry.reported, agrees: canCompare ? verdict === expected : null };
  }
  // The response lists the blocks that failed, and this block is not among them.
  if (report.listed && hasSucceeded(exchange)) {
    const fails = verdict === "prefix_mismatch" || verdict === "model_mismatch" || verdict === "bad_signature";
    if (fails) return predict("kept", false);
    const isConfirmed = verdict === "valid" && !skipped && hasPrefixCheck(judgement.rules);
    return predict("kept", isConfirmed ? true : null);
  }
  switch (verdict) {
    case "prefix_mismatch":
      return predictMismatch(judged);
    case "bad_signature":
      return hasSucceeded(exchange) && !hypothetical ? predict("unknown", false) : predict("rejected");
    case "model_mismatch":
      return predict("dropped");
    case "unknown":
      return predict(exchange.kind === "error" ? "unread" : "unknown");
    case "valid":
    case "unchecked_mismatch":
      return predict(exchange.kind === "error" ? "unread" : "kept");
  }
}

/** A cache key of everything that `findOutcome` depends on besides the block. Null if the API reported blocks by path. */
export function getOutcomeKey({ exchange, judgement, report }: JudgedRequest): string | null {
  const { kind, mismatchBehavior, behaviorUnknown, logged } = exchange;
  const facts = [
    report.listed,
    hasSucceeded(exchange),
    kind,
    mismatchBehavior,
    behaviorUnknown,
    logged.endpoint,
    judgement.model,
  ];
  return report.blocks.size > 0 ? null : facts.join();
}

/**
 * The conversation's requests that have no logged response, if its other requests show that the account lets mismatches through.
 */
export function findPresumedLetThrough(conversation: JudgedRequest[]): Exchange[] {
  const candidates = conversation.filter(({ exchange }) => mayLetThrough(exchange) && exchange.logged.endpoint === "messages");
  const unanswered = candidates.flatMap(({ exchange }) => (exchange.logged.response === null ? exchange : []));
  if (unanswered.length === 0 || candidates.some(({ exchange }) => exchange.error?.kind === "prefix_mismatch")) return [];
  const hasFlaggedBlock = (request: JudgedRequest): boolean =>
    request.judgement.letThrough && listReplayedBlocks(request).some(({ fate }) => fate === "flagged");
  return candidates.some(hasFlaggedBlock) ? unanswered : [];
}

/** The thinking blocks that a request sends, oldest first, with what became of each. */
export function listReplayedBlocks(request: JudgedRequest): (JudgedBlock & BlockOutcome)[] {
  return listJudgedBlocks(request.judgement).map((judged) => Object.assign(findOutcome(judged, request), judged));
}
