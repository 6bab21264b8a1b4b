import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import { capitalised } from "@/lib/model/words";
import type { Edit, Kind, Remedy } from "./rule";

/** The kinds that all edits in place share. */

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

/** The two texts are equal once `blind` has been over them, so they differ in that way only. */
function only(blind: (text: string) => string): (edit: Edit) => boolean {
  return ({ texts }) => blind(texts().oldLines) === blind(texts().newLines);
}

const inWhitespace = only((text) => text.replace(/\s/g, ""));
const isResplit = (edit: Edit): boolean => edit.change.before.length !== edit.change.after.length && inWhitespace(edit);
const muchShorter = ({ before, after }: ChangedText): boolean => after.length <= before.length * 0.8;
const keepsEnds = ({ after, kept }: ChangedText): boolean => kept >= Math.min(40, after.length / 2);
const isCleared = (text: ChangedText): boolean =>
  text.after === "" || (muchShorter(text) && !keepsEnds(text) && text.after.length <= 120);
const isShortened = (text: ChangedText): boolean => text.kept === text.after.length || (muchShorter(text) && keepsEnds(text));

/** The first that fits names the change. An accident says nothing new, so there is nothing to tell the model. */
const KINDS: [id: string, label: string, is: (edit: Edit) => boolean, accident?: "accident"][] = [
  ["added", "A block was added to %", ({ change }) => change.kind === "added"],
  ["moved", "A block of % moved", ({ change }) => change.kind === "moved"],
  ["removed", "A block of % was removed", ({ change }) => change.kind === "removed"],
  ["line_ends", "The line ends in % changed", only((text) => text.replace(/\r\n?/g, "\n")), "accident"],
  ["resplit", "The text of % was split into other blocks", isResplit, "accident"],
  ["whitespace", "Whitespace inside % changed", inWhitespace, "accident"],
  ["unicode", "The Unicode form of % changed", only((text) => text.normalize()), "accident"],
  ["date", "The date in % changed", only((text) => text.replace(DATE, "#"))],
  ["clock", "The time in % changed", only((text) => text.replace(DATE, "#").replace(CLOCK, "#"))],
  ["id", "An id in % changed", only((text) => text.replace(ID, "#"))],
  ["counter", "A counter or other number in % changed", only((text) => text.replace(/\d[\d,.]*/g, "#"))],
  ["reordered", "The lines of % changed order", only((text) => text.split("\n").sort().join("\n")), "accident"],
  ["extended", "Text was added to %", ({ texts }) => texts().kept === texts().before.length],
  ["cleared", "% was replaced by a short text", ({ texts }) => isCleared(texts())],
  ["shortened", "% was shortened", ({ texts }) => isShortened(texts())],
  ["reworded", "% changed", () => true],
];

export const STORE_AS_SENT: Remedy = {
  advice: "Store the text exactly as it was first sent and send that copy: do not render or normalise it again.",
};

/** `what` names the text that was edited. `labels` replaces some kinds' sentences. */
export function textKinds(what: string, own: { accidentFix?: Remedy; labels?: Record<string, string> } = {}): Kind<Edit>[] {
  return KINDS.map(([id, label, is, accident]) => ({
    id,
    is,
    label: own.labels?.[id] ?? capitalised(label.replace("%", what)),
    fix: accident && own.accidentFix,
  }));
}
