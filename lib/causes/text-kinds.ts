import { commonEnds } from "@/lib/analysis/diff/change";

export type TextChange =
  | "line_ends"
  | "whitespace"
  | "unicode"
  | "date"
  | "clock"
  | "id"
  | "counter"
  | "reordered"
  | "cleared"
  | "shortened"
  | "extended"
  | "reworded";

const WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}";
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const DAY = "\\d\\d?(?:st|nd|rd|th)?";
const DATE = new RegExp(
  `(?:\\b${WEEKDAY},? )?(?:\\d{4}[-/]\\d\\d?[-/]\\d\\d?|\\d\\d?[./]\\d\\d?[./]\\d{4}|${MONTH} ${DAY}(?:,? \\d{4})?|${DAY} ${MONTH}(?:,? \\d{4})?)`,
  "g",
);
const CLOCK = /\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?: ?[AP]M)?|\b1[5-9]\d{8}(?:\d{3}|\.\d{1,9})?\b/gi;
const ID =
  /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![a-z0-9])(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])[a-z0-9]{6,64}(?![a-z0-9])/gi;

/** Each makes two texts equal if they differ in that way only. The first that does names the change. */
const BLINDERS: [TextChange, (text: string) => string][] = [
  ["line_ends", (text) => text.replace(/\r\n?/g, "\n")],
  ["whitespace", (text) => text.replace(/\s/g, "")],
  ["unicode", (text) => text.normalize()],
  ["date", (text) => text.replace(DATE, "#")],
  ["clock", (text) => text.replace(DATE, "#").replace(CLOCK, "#")],
  ["id", (text) => text.replace(ID, "#")],
  ["counter", (text) => text.replace(/\d[\d,.]*/g, "#")],
  ["reordered", (text) => text.split("\n").sort().join("\n")],
];

/** The lines of each text that hold their differences, or as much of a very long line as lies near them. */
export function changedLines(before: string, after: string): [string, string] {
  const { head, tail } = commonEnds(before, after);
  const linesOf = (text: string): string => {
    const start = head === 0 ? 0 : text.lastIndexOf("\n", head - 1) + 1;
    const end = text.indexOf("\n", text.length - tail);
    return text.slice(Math.max(start, head - 120), Math.min(end < 0 ? text.length : end + 1, text.length - tail + 120));
  };
  return [linesOf(before), linesOf(after)];
}

export function kindOfTextChange(before: string, after: string): TextChange {
  const [old, current] = changedLines(before, after);
  const blind = BLINDERS.find(([, blinder]) => blinder(old) === blinder(current));
  if (blind) return blind[0];
  const { head, tail } = commonEnds(before, after);
  if (head + tail === before.length) return "extended";
  if (head + tail === after.length) return after === "" ? "cleared" : "shortened";
  if (after.length > before.length * 0.8) return "reworded";
  if (head + tail >= Math.min(40, after.length / 2)) return "shortened";
  return after.length <= 120 ? "cleared" : "reworded";
}
