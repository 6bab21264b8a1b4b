import { type ErrorExplanation, explainApiError, findApiError } from "./api-error";
import { keepBothEnds } from "./error-passages";

/** What was found in text that a person pasted or passed to `check`, which can be an API error rather than a log. */
export interface PastedText {
  /** Null if the text has no API error. */
  explanation: ErrorExplanation | null;
  /** The text has a request's `messages`, so it may be a log. */
  holdsRequest: boolean;
}

/** Text up to this length may be a bare error message, with no "Error:" or status code before it. */
const MAX_BARE_LENGTH = 2000;

/**
 * The errors for a damaged signature and for an edit start with the same words. These match a message that is cut off within
 * them.
 */
const STOPS_EARLY = [
  /(content\.\d+: Invalid signature( in?)?|Invalid signature in t[a-z]{0,7}( b[a-z]{0,3})?) ?(\.\.\.|…)?["'}\] ]*$/i,
  /Invalid signature in thinking block( ?(\.\.\.|…)|\. ?(T|Th|The)? ?(\.\.\.|…|$))/i,
  /\{[^{}]*Invalid signature in thinking block$/i,
];

const CUT_SHORT: Partial<ErrorExplanation> = {
  kind: "other",
  title: "The message is cut short",
  meaning:
    "Two different errors begin with these words, and the rest of the message is needed to tell them apart. If “The block is bound to a different conversation” follows, something before the block was changed. If nothing follows, the signature is damaged.",
  remedy: "Paste the whole message, or import a log with this request and the ones before it.",
};

function isCutShort(text: string): boolean {
  const at = text.lastIndexOf("Invalid");
  const around = text.slice(Math.max(0, at - 200), at + 200).replaceAll("`", "");
  return at >= 0 && STOPS_EARLY.some((pattern) => pattern.test(around.replace(/\s+/g, " ").trim()));
}

export function readPastedText(pasted: string): PastedText {
  const text = keepBothEnds(pasted);
  const holdsRequest = /\bmessages\\{0,7}["']?\s*[:=]\s*\[/.test(text);
  const isBare = !holdsRequest && text.length <= MAX_BARE_LENGTH;
  const found = findApiError(text) ?? (isBare ? explainApiError(text) : null);
  const kind = found?.kind ?? "other";
  if ((kind === "signature_invalid" || (kind === "other" && !holdsRequest)) && isCutShort(text)) {
    return { explanation: { ...(found ?? explainApiError("")), ...CUT_SHORT }, holdsRequest };
  }
  if (kind !== "other") return { explanation: found, holdsRequest };
  const isError = !holdsRequest && /error|exception|\b400\b/i.test(text);
  return { explanation: isError ? explainApiError("") : null, holdsRequest };
}

/** Advice, by heading, for someone who has only the error message and no log. */
export function getAdviceWithoutLog({ kind }: ErrorExplanation): Record<string, string> {
  if (kind === "signature_invalid")
    return {
      "If it was cut":
        "If the full message continues with “The block is bound to a different conversation”, the cause is an edit, not a damaged signature.",
    };
  return kind === "prefix_mismatch" ? { "Find the edit": "Use a log with this request and the ones before it." } : {};
}
