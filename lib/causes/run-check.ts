import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { addOccurrence, blameRefusal, type Finding, type Occurrence, raise } from "@/lib/analysis/blame/findings";
import { succeeded } from "@/lib/analysis/judge/judgement";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { remembered } from "@/lib/base/maps";
import type { ModelTable } from "@/lib/model/models";
import type { Check, CheckHit, Subject } from "./rule";

/** Errors that no setting of ours explains, whatever else is wrong with the request. */
const ABOUT_NO_SETTING = /too (long|large)|exceed|credit balance|usage limit|max_tokens|\bimage\b/i;

/** What a conversation has shown of one fault, such as `top_k` on Opus 5.5. Its occurrences share the object. */
interface FaultRecord {
  accepted: boolean;
}

/** Whether the API answered this occurrence's fault with a 200 somewhere in the conversation, and did not refuse it here. */
export function wasAccepted({ detail }: Subject): boolean {
  return (detail as { record: FaultRecord }).record.accepted;
}

/** Whether the logged answer came from the model that the request is judged for. After a fallback, that is the model asked for. */
function wentToJudgedModel({ exchange, judgement, hypothetical }: AnalysedRequest): boolean {
  return !hypothetical || judgement.model === (exchange.fellBack ? exchange.requestedModel : exchange.model);
}

/** Equal for the same fault on the same model and platform, wherever in the request it stands. */
function faultKeyOf({ exchange, judgement, hypothetical }: AnalysedRequest, { path, tolerated, ...detail }: CheckHit): string {
  return JSON.stringify([
    hypothetical ? judgement.model : (exchange.requestedModel ?? exchange.model),
    exchange.platform,
    detail,
  ]);
}

/**
 * Gives the function that runs a check on the next request of one conversation. It is told whether a finding stands for the
 * request's refusal already, and tells whether this one now does.
 */
export function followCheck<Cause>(
  finding: Finding<Cause>,
  check: Check<unknown>,
  models: ModelTable,
): (request: AnalysedRequest, answered: boolean) => boolean {
  const detect = "detect" in check ? check.detect : check.follow();
  const occurrences = new Map<Exchange | null, Occurrence<Cause>>();
  const records = new Map<string, FaultRecord>();
  return (request, answered) => {
    const { exchange, hypothetical, repeats } = request;
    const error = exchange.refused ? exchange.error : null;
    const open = error !== null && !answered;
    const named = error !== null && check.refusal?.test(error.message) === true;
    // The edit that left this shape behind is the finding.
    if (named && request.refusalBlamed && error.kind === "message_shape") return false;
    const found = detect(request, { models, refused: open && named });
    if (!found) return false;

    const record = remembered(records, faultKeyOf(request, found), () => ({ accepted: false }));
    record.accepted ||= succeeded(exchange) && wentToJudgedModel(request);
    const occurrence = occurrences.get(repeats) ?? addOccurrence(finding, { exchange, path: found.path }, { record, ...found });
    occurrences.set(exchange, occurrence);
    // Once the API has accepted a fault, only an error that names the fault is held against it.
    const certain = check.refusal !== undefined && !found.tolerated && (named || !record.accepted);
    const refused = open && certain && (named || (error.kind === "other" && !ABOUT_NO_SETTING.test(error.message)));
    // After an overload or a rate limit on the target itself, the retry shows what the target does.
    const awaitsRetry = exchange.error !== null && !exchange.refused && wentToJudgedModel(request);
    const predicted = hypothetical && certain && !awaitsRetry;
    if (refused) {
      blameRefusal(occurrence, exchange);
      // This 400 stands, whatever the API accepts on other requests.
      occurrence.detail = { record: { accepted: false }, ...found };
    } else if (predicted) {
      raise(occurrence, "break");
      finding.foreseen.add(exchange);
    }
    request.breaks ||= refused || predicted;
    request.mayBeRefused ||= certain && exchange.logged.response === null;
    return refused;
  };
}
