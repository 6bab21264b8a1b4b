import { isListed, runsCheck } from "@/lib/model/models";
import type { Fate, Reported } from "@/lib/model/vocabulary";
import type { ApiReport } from "../read/api-report";
import type { Exchange } from "../read/exchange";
import { blocksIn, type JudgedBlock, type Judgement, mayLetThrough, succeeded } from "./judgement";

/** A request as judged. Under a target model its report is empty, as the API never saw that request. */
export interface JudgedRequest {
  exchange: Exchange;
  judgement: Judgement;
  report: ApiReport;
  hypothetical: boolean;
}

export interface BlockOutcome {
  fate: Fate;
  reported: Reported | null;
  /** Whether the API's answer bears the verdict out; null where it says nothing either way. */
  agrees: boolean | null;
}

const predict = (fate: Fate, agrees: boolean | null = null): BlockOutcome => ({ fate, reported: null, agrees });

/** What the API does with a block that fails the prefix check. */
function predictMismatch({ exchange, judgement, hypothetical }: JudgedRequest): BlockOutcome {
  const unset = exchange.mismatchBehavior === null;
  if (exchange.behaviorUnknown && succeeded(exchange) && !hypothetical)
    return predict(judgement.letThrough ? "unknown" : "dropped");
  if (judgement.letThrough) return predict("flagged");
  if (exchange.mismatchBehavior === "drop_block" || (unset && exchange.logged.endpoint === "batch")) return predict("dropped");
  if (hypothetical || exchange.kind === "error") return predict("rejected");
  if (!succeeded(exchange)) return predict(unset ? "dropped" : "rejected");
  // A 200 where a 400 was due.
  return unset && !isListed(judgement.rules) ? predict("flagged") : predict("unknown", false);
}

export function outcomeOf({ placed, verdict, skipped }: JudgedBlock, judged: JudgedRequest): BlockOutcome {
  const { exchange, judgement, report, hypothetical } = judged;
  const named = report.blocks.get(placed.path);
  if (named) {
    // No log shows whose account a request was on, so such a drop says nothing of the verdict.
    const testable = !skipped && verdict !== "unknown" && ["prefix", "model", "signature"].includes(named.reason);
    const expected =
      named.reason === "model" ? "model_mismatch" : named.reason === "signature" ? "bad_signature" : "prefix_mismatch";
    return { fate: named.reported, reported: named.reported, agrees: testable ? verdict === expected : null };
  }
  if (report.listed && succeeded(exchange)) {
    const fails = verdict === "prefix_mismatch" || verdict === "model_mismatch" || verdict === "bad_signature";
    const confirmed = verdict === "valid" && !skipped && runsCheck(judgement.rules);
    return predict("kept", fails ? false : confirmed || null);
  }
  switch (verdict) {
    case "prefix_mismatch":
      return predictMismatch(judged);
    case "bad_signature":
      return succeeded(exchange) && !hypothetical ? predict("unknown", false) : predict("rejected");
    case "model_mismatch":
      return predict("dropped");
    case "unknown":
      return predict(exchange.kind === "error" ? "unread" : "unknown");
    case "valid":
    case "unchecked_mismatch":
      return predict(exchange.kind === "error" ? "unread" : "kept");
  }
}

/** All that a block's outcome depends on beside its verdict; null where the API named blocks. */
export function circumstancesOf({ exchange, judgement, report }: JudgedRequest): string | null {
  const { kind, mismatchBehavior, behaviorUnknown, logged } = exchange;
  const facts = [report.listed, succeeded(exchange), kind, mismatchBehavior, behaviorUnknown, logged.endpoint, judgement.model];
  return report.blocks.size > 0 ? null : facts.join();
}

/** The requests of a conversation that have no logged response, if its replies show an account that lets mismatches through. */
export function findPresumedLetThrough(conversation: JudgedRequest[]): Exchange[] {
  const open = conversation.filter(({ exchange }) => mayLetThrough(exchange) && exchange.logged.endpoint === "messages");
  const unanswered = open.flatMap(({ exchange }) => (exchange.logged.response === null ? exchange : []));
  if (unanswered.length === 0 || open.some(({ exchange }) => exchange.error?.kind === "prefix_mismatch")) return [];
  const passes = (request: JudgedRequest): boolean =>
    request.judgement.letThrough && replayedBlocks(request).some(({ fate }) => fate === "flagged");
  return open.some(passes) ? unanswered : [];
}

/** The thinking blocks that a request sends, oldest first, with what became of each. */
export function replayedBlocks(request: JudgedRequest): (JudgedBlock & BlockOutcome)[] {
  return blocksIn(request.judgement).map((judged) => Object.assign(outcomeOf(judged, request), judged));
}
