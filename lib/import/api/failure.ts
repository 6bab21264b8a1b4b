import { ABSENT, parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { explainApiError } from "@/lib/model/api-error";
import type { RawResponse } from "../call";

/** Rebuilds the API's error response from an exception's text, which is all that many loggers keep of a failed call. */

const STATUS_WORDS: [RegExp, number][] = [
  [/overloaded/i, 529],
  [/rate.?limit/i, 429],
  [/invalid_request|bad.?request|prompt is too long|^(?:messages|system|tools|max_tokens)[.:]/i, 400],
];

/**
 * "Error code: 429 - rate limited" becomes a 429 response with that message. The status is `loggedStatus`, or else is read or
 * inferred from the text. Returns null if nothing shows that the API answered at all, as after a timeout.
 */
export function rebuildErrorResponse(exceptionText: string, loggedStatus: number | null, json: JsonContext): RawResponse | null {
  const [firstParagraph = ""] = exceptionText.slice(0, 20_000).split(/\n\s*(?:\n|at )/);
  const message = firstParagraph.replace(/ \(request_id: [^)]*\)$/, "");
  const statedStatus = /^(?:[\w.]*Error[:(] ?['"]?)?(?:Error code: )?([45]\d\d)\b/.exec(message)?.[1];
  const impliedStatus =
    explainApiError(message).kind !== "other" ? 400 : STATUS_WORDS.find(([pattern]) => pattern.test(message))?.[1];
  const status = loggedStatus ?? (statedStatus ? Number(statedStatus) : impliedStatus);
  if (status === undefined) return null;
  const id = /request_id["']?: ["']?(req_[\w-]+)/.exec(exceptionText)?.[1];
  // The status was 200, so a stream failed part of the way through. The exception is not its body.
  if (status < 400) return { status, body: ABSENT, id };
  return { status, body: message ? parseJson(JSON.stringify({ type: "error", error: { message } }), json) : ABSENT, id };
}
