import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { addOccurrence, blameRefusal, type Finding, type Occurrence, raiseSeverity } from "@/lib/analysis/blame/findings";
import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getOrCreate } from "@/lib/base/maps";
import { wasChatShaped } from "@/lib/log/format-traits";
import type { ModelTable } from "@/lib/model/models";
import type { Check, CheckHit, Subject } from "./rule";

/**
 * Runs one check over a conversation, and decides how serious each hit is.
 *
 * A detector knows only what the documentation says, such as "this model refuses `top_k`". The log says what the API really did,
 * and that takes precedence. A hit keeps the check's own severity unless one of these makes it a break:
 * - refused: the request got a 400 that names the fault, or a 400 that nothing else explains;
 * - predicted: the request is judged for a target model that would refuse it.
 *
 * Invariant: once the API has accepted a fault in a conversation, only a 400 that names the fault is blamed on it.
 */

/** Errors that are never about a setting, so no check is blamed for them just because it had a hit. */
const UNRELATED_TO_SETTINGS = /too (long|large)|exceed|credit balance|usage limit|max_tokens|\bimage\b/i;

/** Shared by all occurrences of one fault on one model, so that a later 200 also updates the earlier occurrences. */
interface FaultRecord {
  accepted: boolean;
}

/** Whether the API answered this occurrence's fault with a 200 somewhere in the conversation, and did not refuse it here. */
export function wasAccepted({ detail }: Subject): boolean {
  return (detail as { record: FaultRecord }).record.accepted;
}

/** Whether the logged response is evidence about the model being judged. After a fallback, it is about the model asked for. */
function wentToJudgedModel({ exchange, judgement, hypothetical }: AnalysedRequest): boolean {
  return !hypothetical || judgement.model === (exchange.fellBack ? exchange.requestedModel : exchange.model);
}

/** The key is equal for the same fault on the same model and platform, at any path. */
function createFaultKey(
  { exchange, judgement, hypothetical }: AnalysedRequest,
  { path, tolerated, ...detail }: CheckHit,
): string {
  const model = hypothetical ? judgement.model : (exchange.requestedModel ?? exchange.model);
  return JSON.stringify([model, exchange.platform, detail]);
}

/** Checks the next request. `isExplained`: another finding already accounts for its 400. Returns whether this check now does. */
export type CheckRunner = (request: AnalysedRequest, isExplained: boolean) => boolean;

/** Creates the runner for one check in one conversation. The runner adds its occurrences to `finding`. */
export function createCheckRunner<Cause>(finding: Finding<Cause>, check: Check<unknown>, models: ModelTable): CheckRunner {
  const detect = "detect" in check ? check.detect : check.follow();
  const occurrences = new Map<Exchange | null, Occurrence<Cause>>();
  const records = new Map<string, FaultRecord>();
  return (request, isExplained) => {
    const { exchange, hypothetical, repeats } = request;
    const error = exchange.refused ? exchange.error : null;
    const needsExplaining = error !== null && !isExplained;
    const errorNamesFault = error !== null && check.refusal?.test(error.message) === true;
    // An edit left the messages malformed and is already blamed. Reporting the malformed messages too would be a duplicate.
    if (errorNamesFault && request.refusalBlamed && error.kind === "message_shape") return false;
    const hit = detect(request, { models, refused: needsExplaining && errorNamesFault });
    // A gateway translates the chat shape, and may drop or mend what the API would refuse. Only the 400 shows that it did not.
    if (wasChatShaped(exchange) && check.refusal !== undefined && !errorNamesFault) return false;
    if (!hit) return false;

    const record = getOrCreate(records, createFaultKey(request, hit), () => ({ accepted: false }));
    record.accepted ||= hasSucceeded(exchange) && wentToJudgedModel(request);
    // A retry shares the occurrence of the request that it repeats.
    const occurrence = occurrences.get(repeats) ?? addOccurrence(finding, { exchange, path: hit.path }, { record, ...hit });
    occurrences.set(exchange, occurrence);

    const expects400 = check.refusal !== undefined && !hit.tolerated && (errorNamesFault || !record.accepted);
    const refused =
      needsExplaining &&
      expects400 &&
      (errorNamesFault || (error.kind === "other" && !UNRELATED_TO_SETTINGS.test(error.message)));
    // After an overload or a rate limit on the target itself, the retry will show what the target does.
    const awaitsRetry = exchange.error !== null && !exchange.refused && wentToJudgedModel(request);
    const predicted = hypothetical && expects400 && !awaitsRetry;
    if (refused) {
      blameRefusal(occurrence, exchange);
      // A private record, so that a 200 on another request cannot mark this occurrence as accepted.
      occurrence.detail = { record: { accepted: false }, ...hit };
    } else if (predicted) {
      raiseSeverity(occurrence, "break");
      finding.foreseen.add(exchange);
    }
    request.breaks ||= refused || predicted;
    request.mayBeRefused ||= expects400 && exchange.logged.response === null;
    return refused;
  };
}

/**
 * For a check that looks for a habit. The counter takes a conversation's requests in order, and returns how many consecutive
 * requests match, counting this one and then its ancestors. So each branch of a forked conversation has its own streak.
 */
export function createStreakCounter(matches: (request: AnalysedRequest) => boolean): (request: AnalysedRequest) => number {
  const lengths = new Map<Exchange | undefined, number>();
  return (request) => {
    const length = matches(request) ? (lengths.get(request.link?.parent) ?? 0) + 1 : 0;
    lengths.set(request.exchange, length);
    return length;
  };
}
