import { asObject, isObject, type Json } from "@/lib/base/json";

/**
 * Marks that loggers leave where they hide or cut content. An agent's own "[truncated]" is a real edit, so the list
 * is short on purpose. A mask hides a whole value, and a cut only the middle or the end of a text.
 */

/** What an import writes for a value that its source leaves out, and for messages that a limit cut from either end. */
export const NOT_LOGGED = "(not in the trace)";
export const CUT_BEFORE = "(earlier content is not in the trace)";
export const CUT_AFTER = "(later content is not in the trace)";

/** How our own mask for a secret begins. Four hex digits and a bracket follow. It is only ever shown, and never stored as content. */
export const SECRET_MASK_START = "[secret ";

const MASKS = ["redacted-by-litellm", "<REDACTED>", "[REDACTED]", NOT_LOGGED, CUT_BEFORE, CUT_AFTER];
const CUT =
  /(?:\.\.\. ?)?\((?:litellm_truncated[^)]{0,400}|[^()]{0,100}litellm_truncated)\)?(?: ?\.\.\.)?|litellm_truncated skipped.*/s;
const IN_JSON =
  /\(litellm_truncated|litellm_truncated\)|litellm_truncated skipped|(?<!\\)"(?:redacted-by-litellm|<REDACTED>|\[REDACTED\]|\((?:\w+ content is )?not in the trace\))"/;

export function isMasked(jsonText: string): boolean {
  return ["REDACTED", "litellm", "not in the trace)"].some((word) => jsonText.includes(word)) && IN_JSON.test(jsonText);
}

/** What the logger kept of a text: the whole, or its start and its end. */
export function keptParts(text: string): string[] {
  if (MASKS.includes(text)) return ["", ""];
  return text.includes("litellm_truncated") ? text.split(CUT) : [text];
}

/** A list of blocks that was masked as a string reads as one masked text block. */
function hidesAll(value: Json | undefined): boolean {
  const whole = Array.isArray(value) && value.length === 1 ? asObject(value[0]).text : value;
  return typeof whole === "string" && MASKS.includes(whole);
}

function textsDiffer(a: string, b: string): boolean {
  const [left, right] = [keptParts(a), keptParts(b)];
  if (left.length === 1 && right.length === 1) return a !== b;
  const agreeAt = (index: 0 | -1, holds: "startsWith" | "endsWith"): boolean => {
    const [one = "", other = ""] = [left.at(index), right.at(index)];
    return (right.length > 1 && one[holds](other)) || (left.length > 1 && other[holds](one));
  };
  return !agreeAt(0, "startsWith") || !agreeAt(-1, "endsWith");
}

/** Whether two values differ whatever stood behind their masks and cuts. */
export function visiblyDiffer(a: Json | undefined, b: Json | undefined): boolean {
  if (hidesAll(a) || hidesAll(b)) return false;
  if (typeof a === "string" && typeof b === "string") return textsDiffer(a, b);
  if (Array.isArray(a) && Array.isArray(b)) return a.length !== b.length || a.some((one, at) => visiblyDiffer(one, b[at]));
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).some((key) => visiblyDiffer(a[key], b[key]));
  return a !== b;
}
