import { align } from "@/lib/analysis/diff/align";
import type { Change } from "@/lib/analysis/diff/change";
import { type ChangedText, createTextReader } from "@/lib/analysis/diff/changed-text";
import { groupBy } from "@/lib/base/maps";
import { splitChange } from "./split-change";

/** Recognises dates and clock times in a prompt. They change on their own, so they can coincide with an unrelated edit. */

const WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}";
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const DATE = new RegExp(
  `(?:\\b${WEEKDAY},? )?(?:\\d{4}[-/]\\d\\d?[-/]\\d\\d?|\\d\\d?[./]\\d\\d?[./]\\d{4}|${MONTH} ${DAY}(?:,? \\d{4})?|${DAY} ${MONTH}(?:,? \\d{4})?)`,
  "g",
);
/** "9:05", "09:05:30.123 PM", or a Unix timestamp in seconds or milliseconds. */
const CLOCK = /\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[AP]M)?|\b1[5-9]\d{8}(?:\d{3}|\.\d{1,9})?\b/gi;

export const blankDates = (text: string): string => text.replace(DATE, "#");
/** Replaces both dates and times with a placeholder. */
export const blankTimes = (text: string): string => blankDates(text).replace(CLOCK, "#");

/** The old text with only its dates and times updated: a line is replaced if a new line differs from it in nothing else. */
function applyTimeUpdates(before: string, after: string): string {
  const lines = before.split("\n");
  const { hunks } = align(lines, after.split("\n"), (line) => line);
  const updated = new Map<string, string>();
  for (const { removed, added } of hunks) {
    // Several lines with the same shape are a list, such as recent commits, and cannot be paired with their updates.
    const removedByShape = groupBy(removed, blankTimes);
    for (const [shape, [line, ...others]] of groupBy(added, blankTimes)) {
      const [old, ...otherOld] = removedByShape.get(shape) ?? [];
      if (old && line && others.length + otherOld.length === 0) updated.set(old, line);
    }
  }
  return lines.map((line) => updated.get(line) ?? line).join("\n");
}

function changesOnlyTimes({ before, after }: ChangedText): boolean {
  return before !== after && blankTimes(before) === blankTimes(after);
}

function addsOrRemovesLines({ before, after }: ChangedText): boolean {
  const countLines = (text: string): number => text.split("\n").filter((line) => line.trim()).length;
  return countLines(before) !== countLines(after);
}

/**
 * Splits a change of date or time from another edit in the same request, so that each becomes a finding. It splits only if lines
 * were added or removed: a date and a branch name that change together come from one template, and are one finding.
 */
export function separateTimes(changes: Change[]): Change[][] {
  if (changes.some(({ act }) => act !== undefined)) return [changes];
  const readText = createTextReader();
  if (!changes.some((change) => addsOrRemovesLines(readText(change)))) return [changes];
  const parts = changes.flatMap((change) => splitChange(change, applyTimeUpdates));
  return [...groupBy(parts, (part) => part.kind === "changed" && changesOnlyTimes(readText(part))).values()];
}
