import type { Change, ChangedContent } from "@/lib/analysis/diff/change";
import { asObject } from "@/lib/base/json";

const isText = ({ read }: ChangedContent): boolean => typeof asObject(read()).text === "string";
const joinTexts = (side: ChangedContent[]): string => side.map(({ read }) => asObject(read()).text).join("\n");

/**
 * Tells two acts in one change of text apart, as two changes in a row. `applyFirstAct` gives an earlier block's text with only
 * the first act done to it. If that is all of the change or none of it, the change stays whole.
 */
export function splitChange(
  change: Change,
  applyFirstAct: (before: string, after: string) => string,
): [first: Change, ...second: Change[]] {
  if (change.after.length === 0 || ![...change.before, ...change.after].every(isText)) return [change];
  const after = joinTexts(change.after);
  const between = change.before.flatMap((old): ChangedContent[] => {
    const text = applyFirstAct(joinTexts([old]), after);
    return text === "" ? [] : [{ role: old.role, type: old.type, read: () => ({ ...asObject(old.read()), text }) }];
  });
  const isBetween = (side: ChangedContent[]): boolean =>
    joinTexts(between).replace(/\s/g, "") === joinTexts(side).replace(/\s/g, "");
  if (between.length === 0 || isBetween(change.before) || isBetween(change.after)) return [change];
  return [
    { ...change, after: between },
    { ...change, before: between, act: undefined },
  ];
}
