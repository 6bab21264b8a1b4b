import { align } from "@/lib/analysis/diff/align";
import type { Change } from "@/lib/analysis/diff/change";
import { type ChangedText, textReader } from "@/lib/analysis/diff/changed-text";
import { groupBy } from "@/lib/base/maps";
import { splitChange } from "./split-change";

/** Dates and clock times in a prompt. They change by themselves, and can fall on the same request as another edit. */

const WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}";
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const DATE = new RegExp(
  `(?:\\b${WEEKDAY},? )?(?:\\d{4}[-/]\\d\\d?[-/]\\d\\d?|\\d\\d?[./]\\d\\d?[./]\\d{4}|${MONTH} ${DAY}(?:,? \\d{4})?|${DAY} ${MONTH}(?:,? \\d{4})?)`,
  "g",
);
const CLOCK = /\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[AP]M)?|\b1[5-9]\d{8}(?:\d{3}|\.\d{1,9})?\b/gi;

export const withoutDates = (text: string): string => text.replace(DATE, "#");
export const withoutTimes = (text: string): string => withoutDates(text).replace(CLOCK, "#");

/** The earlier text with only those lines changed that differ in a date or a time alone. */
function withTimesUpdated(before: string, after: string): string {
  const lines = before.split("\n");
  const { hunks } = align(lines, after.split("\n"), (line) => line);
  const updated = new Map<string, string>();
  for (const { removed, added } of hunks) {
    // Several lines of one form are a list, such as recent commits, in which no line is another's update.
    const removedByForm = groupBy(removed, withoutTimes);
    for (const [form, [line, ...others]] of groupBy(added, withoutTimes)) {
      const [old, ...otherOld] = removedByForm.get(form) ?? [];
      if (old && line && others.length + otherOld.length === 0) updated.set(old, line);
    }
  }
  return lines.map((line) => updated.get(line) ?? line).join("\n");
}

function changesOnlyTimes({ before, after }: ChangedText): boolean {
  return before !== after && withoutTimes(before) === withoutTimes(after);
}

function addsOrRemovesLines({ before, after }: ChangedText): boolean {
  const countLines = (text: string): number => text.split("\n").filter((line) => line.trim()).length;
  return countLines(before) !== countLines(after);
}

/** A new date beside a new instruction is two acts. A date and a branch that are rendered anew together are one. */
export function separateTimes(changes: Change[]): Change[][] {
  if (changes.some(({ act }) => act !== undefined)) return [changes];
  const textOf = textReader();
  if (!changes.some((change) => addsOrRemovesLines(textOf(change)))) return [changes];
  const parts = changes.flatMap((change) => splitChange(change, withTimesUpdated));
  return [...groupBy(parts, (part) => part.kind === "changed" && changesOnlyTimes(textOf(part))).values()];
}
