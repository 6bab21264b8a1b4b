import { asObject, isObject, type Json } from "@/lib/base/json";

/**
 * Recognises the placeholders that loggers leave where they hide or truncate content, so that a placeholder is not reported as
 * an edit. A mask hides a whole value, and a cut removes the middle or the end of a text.
 *
 * The list is short on purpose: a "[truncated]" that the agent itself wrote was sent to the API, and is a real edit.
 */

/**
 * The importer's own placeholders: for a value that a trace omits, and for messages that a size limit removed from either end.
 * They are stored as content, so never reword them.
 */
export const NOT_LOGGED = "(not in the trace)";
export const CUT_BEFORE = "(earlier content is not in the trace)";
export const CUT_AFTER = "(later content is not in the trace)";

/** The start of the mask that replaces a secret in output, as in "[secret 3fa9]". It is never stored as content. */
export const SECRET_MASK_START = "[secret ";

const MASKS = ["redacted-by-litellm", "<REDACTED>", "[REDACTED]", NOT_LOGGED, CUT_BEFORE, CUT_AFTER];
const CUT =
  /(?:\.\.\. ?)?\((?:litellm_truncated[^)]{0,400}|[^()]{0,100}litellm_truncated)\)?(?: ?\.\.\.)?|litellm_truncated skipped.*/s;
const MASK_OR_CUT_IN_JSON =
  /\(litellm_truncated|litellm_truncated\)|litellm_truncated skipped|(?<!\\)"(?:redacted-by-litellm|<REDACTED>|\[REDACTED\]|\((?:\w+ content is )?not in the trace\))"/;

/** Logfire's scrubber replaces a whole value, as in "[Scrubbed due to 'auth']", in the spans of any instrumentation. */
const SCRUBBED_START = "[Scrubbed due to ";

const isMask = (text: string): boolean => MASKS.includes(text) || (text.startsWith(SCRUBBED_START) && text.endsWith("]"));

/** Whether JSON text contains a mask or a cut. The `includes` test is a quick filter before the regular expression. */
export function isMasked(jsonText: string): boolean {
  if (jsonText.includes(SCRUBBED_START) && /(?<!\\)"\[Scrubbed due to /.test(jsonText)) return true;
  return (
    ["REDACTED", "litellm", "not in the trace)"].some((word) => jsonText.includes(word)) && MASK_OR_CUT_IN_JSON.test(jsonText)
  );
}

/** Splits a text at its cuts: `[whole]` if it is intact, `[start, end]` if it was cut, and `["", ""]` if it was masked. */
export function splitAtCuts(text: string): string[] {
  if (isMask(text)) return ["", ""];
  return text.includes("litellm_truncated") ? text.split(CUT) : [text];
}

/**
 * Whether the whole value is a mask. Masked `content` arrives here as a list of one text block, because strings become blocks.
 */
function isFullyMasked(value: Json | undefined): boolean {
  const text = Array.isArray(value) && value.length === 1 ? asObject(value[0]).text : value;
  return typeof text === "string" && isMask(text);
}

/** A cut text can be compared only by the start and the end that survive. */
function areTextsDifferent(a: string, b: string): boolean {
  const partsA = splitAtCuts(a);
  const partsB = splitAtCuts(b);
  const isCutA = partsA.length > 1;
  const isCutB = partsB.length > 1;
  if (!isCutA && !isCutB) return a !== b;
  const agreeAt = (index: 0 | -1, test: "startsWith" | "endsWith"): boolean => {
    const partA = partsA.at(index) ?? "";
    const partB = partsB.at(index) ?? "";
    return (isCutB && partA[test](partB)) || (isCutA && partB[test](partA));
  };
  return !agreeAt(0, "startsWith") || !agreeAt(-1, "endsWith");
}

/** Whether two values are certain to differ, whatever their masks and cuts hide. */
export function areVisiblyDifferent(a: Json | undefined, b: Json | undefined): boolean {
  if (isFullyMasked(a) || isFullyMasked(b)) return false;
  if (typeof a === "string" && typeof b === "string") return areTextsDifferent(a, b);
  if (Array.isArray(a) && Array.isArray(b))
    return a.length !== b.length || a.some((item, index) => areVisiblyDifferent(item, b[index]));
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).some((key) => areVisiblyDifferent(a[key], b[key]));
  return a !== b;
}

/**
 * Whether a scrubber replaced the value, as in `<REQUEST_ID>` or `[FILTERED]`. Such a value is equal on every request, so it is
 * no id.
 */
export function isScrubbed(value: string): boolean {
  return /^\W*$|^[<[].*[>\]]$|\*\*\*|redacted|scrubbed|filtered/i.test(value);
}

/** Returns the first value that is neither empty nor scrubbed. */
export function findRealValue(values: (string | null | undefined)[]): string | null {
  return values.find((value) => value && !isScrubbed(value)) ?? null;
}
