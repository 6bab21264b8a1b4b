import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { asObject } from "@/lib/base/json";

const isText = ({ read }: ChangedContent): boolean => typeof asObject(read()).text === "string";
const joinTexts = (contents: ChangedContent[]): string => contents.map(({ read }) => asObject(read()).text).join("\n");
const removeWhitespace = (text: string): string => text.replace(/\s/g, "");

/**
 * Splits a change that did two things into two consecutive changes, by constructing the text between them. With a new date and
 * a new rule, "May 1" → "May 2\nBe brief." becomes "May 1" → "May 2" and "May 2" → "May 2\nBe brief."
 *
 * `applyFirstEdit` returns an old block's text with only the first edit made. If that is the whole change, or none of it, the
 * change is returned as it is.
 */
export function splitChange(
  change: Change,
  applyFirstEdit: (before: string, after: string) => string,
): [first: Change, ...second: Change[]] {
  if (change.after.length === 0 || ![...change.before, ...change.after].every(isText)) return [change];
  const after = joinTexts(change.after);
  const halfway = change.before.flatMap((old): ChangedContent[] => {
    const text = applyFirstEdit(joinTexts([old]), after);
    return text === "" ? [] : [{ role: old.role, type: old.type, read: () => ({ ...asObject(old.read()), text }) }];
  });
  const equalsHalfway = (contents: ChangedContent[]): boolean =>
    removeWhitespace(joinTexts(halfway)) === removeWhitespace(joinTexts(contents));
  if (halfway.length === 0 || equalsHalfway(change.before) || equalsHalfway(change.after)) return [change];
  return [
    { ...change, after: halfway },
    { ...change, before: halfway, act: undefined },
  ];
}
