import type { Change } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { Field } from "@/lib/analysis/diff/field-diff";
import { findReplacements, hasOnlyLostWords } from "@/lib/analysis/diff/replacements";
import type { Json } from "@/lib/base/json";
import { capitalise, toExcerpt } from "@/lib/base/words";
import { KEEP_DELIBERATE_REMOVAL, keepEdit, resendChangedParts } from "../fixes/shared";
import type { Edit, Kind, Remedy } from "../rule";
import { createMoveKinds, createRewriteKinds, matchEveryChange } from "./content-kinds";
import { MAX_EXCISED } from "./secrets";
import { blankDates, blankTimes } from "./times";

/**
 * Kinds shared by every cause that edits text in place. Most work by elimination: blank one sort of difference in both texts, and
 * see whether they become equal. "Run 41 of 90" and "Run 42 of 90" are equal once numbers are blanked, so the kind is `counter`.
 *
 * The first kind that fits every change names the edit, so the order matters: a date is also a number, and `reworded` fits anything.
 */

/** A UUID, or a run of 6 to 64 letters and digits that has at least one of each. */
const ID =
  /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<![a-z0-9])(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])[a-z0-9]{6,64}(?![a-z0-9])/gi;

type ChangeTest = (text: ChangedText, change: Change) => boolean;

/** Matches a change whose two texts are equal after `normalise`. */
function matchEqualAfter(normalise: (text: string) => string): ChangeTest {
  return ({ oldLines, newLines }) => normalise(oldLines) === normalise(newLines);
}

const isOnlyWhitespace = matchEqualAfter((text) => text.replace(/\s/g, ""));
const isResplit: ChangeTest = (text, change) => change.before.length !== change.after.length && isOnlyWhitespace(text, change);
const isMuchShorter = ({ before, after }: ChangedText): boolean => after.length <= before.length * 0.8;

/** Whether a good part of the new text is the start or the end of the old text. */
const keepsEnds = ({ after, kept }: ChangedText): boolean => kept >= Math.min(40, after.length / 2);

/** One bracketed line, such as "[cleared]" or "<omitted>". */
const isPlaceholder = ({ after }: ChangedText): boolean => /^[[<(][^\n"]*[\]>)]$/.test(after);

const keepsLine = ({ before, after }: ChangedText): boolean =>
  after.split("\n").some((line) => line.trim() && before.split("\n").includes(line));

/** The text was emptied, or replaced by a short note that keeps nothing of it. */
function isCleared(text: ChangedText): boolean {
  if (text.after === "") return true;
  const isShortNote = text.after.length <= 120 && (isMuchShorter(text) || isPlaceholder(text));
  return isShortNote && !keepsEnds(text) && !keepsLine(text);
}

const isShortened = (text: ChangedText): boolean => text.kept === text.after.length || (isMuchShorter(text) && keepsEnds(text));

/** A few words were cut from the middle, which suggests that someone wanted them gone. A cut at either end is truncation. */
const isExcised = ({ before, after }: ChangedText): boolean =>
  !before.startsWith(after) &&
  !before.endsWith(after) &&
  before.length - after.length <= MAX_EXCISED &&
  hasOnlyLostWords(before, after);

/** The same word was replaced in several places. */
function isReplacedThroughout({ before, after }: ChangedText): boolean {
  const replacements = findReplacements(before, after) ?? [];
  const firstWord = replacements[0]?.from.replace(/\W/g, "");
  return replacements.length > 1 && replacements.every(({ from, to }) => from.replace(/\W/g, "") === firstWord && to !== "");
}

function nameJsonType(value: Json | undefined): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** Whether the field is a named key, and neither an array element nor a block's whole `content`. */
const isNamedKey = ({ keys }: Field): boolean => !/^\d+$/.test(keys.at(-1) ?? "0") && keys.join() !== "content";

/** Matches a change in which only named keys differ, each in the way that `fits` describes. */
function matchKeys(fits: (field: Field) => boolean): ChangeTest {
  return ({ fields }) => fields.length > 0 && fields.every((field) => isNamedKey(field) && fits(field));
}

/**
 * Why the client probably made the edit, which chooses the fix. A kind without a motive gets its cause's fix.
 * - `accident`: the text says nothing new, so the fix is to resend the old text.
 * - `excision`: the removed words may be a secret, so the fix must not bring them back.
 * - `removal` and `size`: a block was removed or cut down. These get their cause's fix unless it passes one in `fixes`.
 */
type Motive = "accident" | "excision" | "removal" | "size";

/** In a label, "%" stands for the place that was edited. */
const KINDS: [id: string, label: string, fits: ChangeTest, motive?: Motive][] = [
  ["added", "A block was added to %", (_, { kind }) => kind === "added"],
  ["removed", "A block of % was removed", (_, { kind }) => kind === "removed", "removal"],
  ["key_added", "% gained a key", matchKeys(({ before }) => before === undefined)],
  ["key_removed", "% lost a key", matchKeys(({ after }) => after === undefined)],
  [
    "retyped",
    "A value in % changed its type",
    matchKeys(({ before, after }) => before !== undefined && after !== undefined && nameJsonType(before) !== nameJsonType(after)),
  ],
  ["call_renamed", "A tool call in % was renamed", (_, { path }) => /^messages\.\d+\.content\.\d+\.name$/.test(path), "accident"],
  ["line_ends", "The line ends in % changed", matchEqualAfter((text) => text.replace(/\r\n?/g, "\n")), "accident"],
  ["resplit", "The text of % was split into other blocks", isResplit, "accident"],
  ["whitespace", "Whitespace inside % changed", isOnlyWhitespace, "accident"],
  ["unicode", "The Unicode form of % changed", matchEqualAfter((text) => text.normalize()), "accident"],
  [
    "invisible",
    "Invisible characters in % changed",
    matchEqualAfter((text) => text.replace(/[\p{Cf}\p{Cc}\p{Cs}\uFFFD\s]/gu, "")),
    "accident",
  ],
  ["date", "The date in % changed", matchEqualAfter(blankDates)],
  ["clock", "The time in % changed", matchEqualAfter(blankTimes)],
  ["id", "An id in % changed", matchEqualAfter((text) => text.replace(ID, "#"))],
  ["counter", "A counter or other number in % changed", matchEqualAfter((text) => text.replace(/\d[\d,.]*/g, "#"))],
  ["reordered", "The lines of % changed order", matchEqualAfter((text) => text.split("\n").sort().join("\n")), "accident"],
  ["extended", "Text was added to %", ({ kept, before }) => kept === before.length],
  ["excised", "Text was taken out of %", isExcised, "excision"],
  ["replaced_throughout", "A few characters were substituted throughout %", isReplacedThroughout],
  ["cleared", "% was replaced by a short text", isCleared, "size"],
  ["shortened", "% was shortened", (text) => isShortened(text) || isCleared(text), "size"],
  ["reworded", "% changed", () => true],
];

/** Kinds for a value that the client regenerates for each request. Each new value supersedes the one before. */
export const STAMP_KINDS = ["date", "clock", "id", "counter"];

/** Up to three of the keys that differ, as "`path`, `limit`". A block's own `content` or `text` key says nothing, and is skipped. */
function listChangedKeys({ change, readText }: Edit): string {
  const paths = readText(change).fields.map(({ keys }) => (keys[0] === "input" ? keys.slice(1) : keys).join("."));
  const named = paths.filter((path) => !/^(content(\.\d+)?(\.text)?|text|)$/.test(path));
  const shown = named.slice(0, 3).map((path) => `\`${toExcerpt(path.replaceAll("`", "'"), 60)}\``);
  if (named.length > 3) shown.push(`and ${named.length - 3} more`);
  return shown.join(", ");
}

/** The end of a label, such as " (`limit`, from string to number)". Empty if there is nothing to add. */
function describeFields(id: string, edit: Edit): string {
  const [field] = edit.readText(edit.change).fields;
  const types = id === "retyped" && field ? `from ${nameJsonType(field.before)} to ${nameJsonType(field.after)}` : "";
  const description = [listChangedKeys(edit), types].filter(Boolean).join(", ");
  return description && ` (${description})`;
}

type FixesByMotive = Partial<Record<Motive, (edit: Edit) => Remedy>>;

interface TextKindOptions {
  /** Fixes for a cause whose content is removed or cut down to make room. Those kinds then have `makesRoom`. */
  fixes?: FixesByMotive;
  /** Replacement labels, by kind id. */
  labels?: Record<string, string>;
  /** A more exact name for the place that one edit changed. */
  narrowPlace?(edit: Edit): string | null;
}

const DEFAULT_FIXES: FixesByMotive = {
  accident: (edit) =>
    resendChangedParts(
      edit,
      "Store the text exactly as it was first sent and send that copy: do not render or normalise it again.",
    ),
  excision: (edit) => keepEdit(edit, `${KEEP_DELIBERATE_REMOVAL} Otherwise, store the text as it was sent and resend that copy.`),
};

/** All kinds for a cause that edits text. `place` names that text in labels, such as "the system prompt". */
export function createTextKinds(place: string, { fixes = {}, labels = {}, narrowPlace }: TextKindOptions = {}): Kind<Edit>[] {
  const textKinds = KINDS.map(([id, template, fits, motive]): Kind<Edit> => {
    const fillLabel = (name: string): string => labels[id] ?? capitalise(template.replace("%", name));
    return {
      id,
      is: matchEveryChange((change, { readText }) => fits(readText(change), change)),
      label: fillLabel(place),
      // The same truncation reads as `cleared` or as `shortened`, depending on how long the text was.
      absorbs: motive === "size" ? ["cleared", "shortened"] : undefined,
      makesRoom: motive && fixes[motive] && "clears_content",
      say: (edit) => fillLabel(narrowPlace?.(edit) ?? place) + describeFields(id, edit),
      fix: motive && (fixes[motive] ?? DEFAULT_FIXES[motive]),
    };
  });
  return [...createMoveKinds(place), ...createRewriteKinds(place), ...textKinds];
}
