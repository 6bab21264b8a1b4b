import type { FixStep } from "@/lib/causes/fix-steps";

/** Takes passages out of the text that a fix quotes from the log. */

const LEFT_OUT = "<taken out at another turn>";
/** These keys hold the shape of a step, not quoted text. */
const STRUCTURAL_KEYS = ["do", "type", "role", "name", "clear_at"];

export const quotesText = (step: FixStep): boolean =>
  step.do === "append" || step.do === "add_to_user" || step.do === "add_tools";

export function withoutTexts(step: FixStep, passages: string[]): FixStep {
  if (!quotesText(step) || passages.length === 0) return step;
  // A passage can be part of a longer one, which would no longer match.
  const longestFirst = passages.toSorted((a, b) => b.length - a.length);
  const leaveOut = (text: string): string => longestFirst.reduce((rest, passage) => rest.replaceAll(passage, LEFT_OUT), text);
  return JSON.parse(JSON.stringify(step), (key, value: unknown) =>
    typeof value === "string" && !STRUCTURAL_KEYS.includes(key) ? leaveOut(value) : value,
  );
}
