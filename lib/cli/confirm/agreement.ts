import { asNumber, asObject } from "@/lib/base/json";
import { SYNTHETIC_REQUEST_ID } from "@/lib/log/log";
import { type ApiErrorKind, type ErrorExplanation, explainApiError } from "@/lib/model/api-error";
import type { CountRequest } from "./plan";
import type { NoAnswer, UpstreamAnswer } from "./upstream";

/**
 * Decides what an answer says about a prediction.
 *
 * A 400 alone confirms nothing. Say that `messages.3.content.0` is predicted to fail for an edit:
 *
 *     400  messages.3.content.0: … bound to a different conversation    agrees
 *     400  messages.5.content.0: … bound to a different conversation    disagrees: the predicted block passed
 *     400  messages.3.content.0: Invalid `signature` …, and no more     unsettled: this API never signed the block
 *     400  prompt is too long                                           unsettled
 *     200  {"input_tokens": 812}                                        disagrees
 *
 * Invariant: `agrees` needs the predicted block and the predicted reason. `disagrees` needs an answer that contradicts the prediction,
 * because a reader takes it as leave to ignore the break. All else is `unsettled`.
 */

export interface AnswerMeaning {
  outcome: "agrees" | "disagrees" | "unsettled";
  /** What happened, and what to do. It holds no text from the log or the answer. */
  reason: string;
  /** Further requests would fail in the same way, so none is sent. */
  stopsRun?: boolean;
}

const DAMAGE_ERRORS: ApiErrorKind[] = ["signature_invalid", "signature_missing"];
const NEVER_SIGNED =
  "It may never have signed this log, as when the log comes from a mock or from another run of the simulator, or its signatures were scrubbed.";

const agree = (reason: string): AnswerMeaning => ({ outcome: "agrees", reason });
const disagree = (reason: string): AnswerMeaning => ({ outcome: "disagrees", reason });
const leaveOpen = (reason: string, stopsRun = false): AnswerMeaning => ({ outcome: "unsettled", reason, stopsRun });

export const isFromSimulator = ({ requestId }: UpstreamAnswer): boolean => requestId?.startsWith(SYNTHETIC_REQUEST_ID) ?? false;

/** Negative if the block at `a` comes before the block at `b`. */
const comparePaths = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });

function isTokenCount(text: string): boolean {
  try {
    return asNumber(asObject(JSON.parse(text)).input_tokens) !== null;
  } catch {
    return false;
  }
}

function judgeAcceptance({ refusal }: CountRequest, { text }: UpstreamAnswer): AnswerMeaning {
  if (!isTokenCount(text)) return leaveOpen("The answer is no token count. Check that --upstream is the API's address.", true);
  const account = refusal.isTiedToAccount ? " The API also skips this model's thinking if the key is another account's." : "";
  return disagree(
    `The API accepted the request. Either the prediction is wrong, or this upstream does not check thinking, as with a gateway that counts tokens itself.${account}`,
  );
}

/** The API says that it cannot read a signature at all. */
function judgeDamage({ refusal, isSynthetic }: CountRequest, answer: UpstreamAnswer, path: string): AnswerMeaning {
  if (path !== refusal.errorPath || refusal.verdict !== "bad_signature")
    return leaveOpen(`The API does not know a signature in the request, so the predicted break was not tested. ${NEVER_SIGNED}`);
  // A simulator knows only its own run's signatures, and refuses any other first block in these same words.
  const mayBeStranger = !refusal.followsIntactBlock && (isSynthetic || isFromSimulator(answer));
  if (mayBeStranger && !refusal.hasEmptySignature)
    return leaveOpen(`The API refuses the predicted block, but nothing shows that it would take the intact one. ${NEVER_SIGNED}`);
  return agree("The API refuses the predicted block for its damaged signature.");
}

/** The API says that a block is bound to a different conversation. It names the first such block. */
function judgeMismatch({ refusal }: CountRequest, path: string): AnswerMeaning {
  const order = comparePaths(path, refusal.errorPath);
  if (order > 0) return disagree("The API accepted the predicted block, and refuses a later one. The request is still broken.");
  if (order < 0 && refusal.unknownErrorPaths.includes(path))
    return leaveOpen("The API refuses an earlier block, which the log cannot judge, and so never got to the predicted one.");
  if (order < 0)
    return disagree(
      "The API refuses an earlier block, which was predicted to pass. The request is broken by an edit that the log does not show.",
    );
  if (refusal.verdict === "bad_signature")
    return disagree("The API can read the signature that was taken for damaged. It refuses the block for an edit instead.");
  return agree("The API refuses the predicted block as bound to a different conversation.");
}

function judgeRefusal(request: CountRequest, answer: UpstreamAnswer, { kind, path }: ErrorExplanation): AnswerMeaning {
  if (kind !== "prefix_mismatch" && !DAMAGE_ERRORS.includes(kind))
    return leaveOpen("The API refused the request for another reason, so the predicted break was not tested.");
  if (path === null) return leaveOpen("The API refuses some thinking block, but the answer does not say which.");
  return kind === "prefix_mismatch" ? judgeMismatch(request, path) : judgeDamage(request, answer, path);
}

function judgeOtherStatus({ status, text }: UpstreamAnswer): AnswerMeaning {
  if (status >= 300 && status < 400)
    return leaveOpen("The upstream redirects, which is never followed. Give --upstream the final address.", true);
  if (status === 401 || status === 403) return leaveOpen("The upstream did not allow the call. Check ANTHROPIC_API_KEY.", true);
  if (status === 407)
    return leaveOpen("The proxy did not allow the call. Check the user name and password in HTTPS_PROXY.", true);
  if (status === 404 && /"model: /.test(text)) return leaveOpen("The upstream does not serve the request's model.");
  if (status === 404 || status === 405)
    return leaveOpen("The upstream has no token counting there. Give --upstream the base address, without /v1.", true);
  if (status === 429 || status >= 500) return leaveOpen("The upstream is busy or failing. Try again later.", true);
  return leaveOpen("The upstream turned the request away, so the predicted break was not tested.");
}

export function judgeAnswer(request: CountRequest, answer: UpstreamAnswer | NoAnswer): AnswerMeaning {
  if ("failure" in answer) return leaveOpen(`The upstream gave no answer (${answer.failure}).`, true);
  if (answer.status === 200) return judgeAcceptance(request, answer);
  return answer.status === 400 ? judgeRefusal(request, answer, explainApiError(answer.text)) : judgeOtherStatus(answer);
}
