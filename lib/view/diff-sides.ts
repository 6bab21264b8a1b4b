import { isCacheFault } from "@/lib/model/cache-faults";
import type { FindingView, RequestDiff, Segment, ShownChange } from "@/lib/protocol/results";
import type { SessionDigest } from "@/lib/protocol/session-digest";

/**
 * The changes of an edit's diff that belong to the finding. The diff also lists the request's other edits. A cache fault's diff is
 * between two conversations, and all of it is the fault's.
 */
export function listOwnChanges({ cause }: Pick<FindingView, "cause">, diff: RequestDiff | null): ShownChange[] {
  return diff?.changes.filter((change) => isCacheFault(cause) || change.cause === cause) ?? [];
}

export function findDigestChanges(digest: SessionDigest, findingIndex: number): ShownChange[] {
  return digest.changes.find((entry) => entry.findingIndex === findingIndex)?.changes ?? [];
}

/**
 * Picks the segments for one side of a side-by-side diff. A `cut` segment (text left out) goes with the segment before it, or on
 * both sides if it ends the diff.
 */
export function pickSideSegments(segments: Segment[], side: "removed" | "added"): Segment[] {
  const otherSide = side === "removed" ? "added" : "removed";
  return segments.filter((segment, index) => {
    const shortensPrevious = segment.kind === "cut" && index < segments.length - 1;
    return (shortensPrevious ? segments[index - 1]?.kind : segment.kind) !== otherSide;
  });
}

/** A piece of text. For an invisible character, `sign` is what to draw in its place, such as "↵" or "‹U+200B›". */
export interface RevealedText {
  text: string;
  sign: string | null;
}

const SIGNS: Record<string, string> = { " ": "·", "\t": "→", "\n": "↵" };
const HIDDEN = String.raw`(?![ \t\n])[\p{Z}\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]`;
/** Matches all whitespace except a single space between two words, and a combining mark with no letter before it. */
const BLANK = String.raw`(?<!\S) | (?!\S)|[\t\n]|^\p{M}`;

/** Which characters get a sign. Each level includes the one before it; `spelling` adds every character outside ASCII. */
const SIGN_PATTERNS = {
  hidden: new RegExp(`(${HIDDEN})`, "u"),
  blanks: new RegExp(`(${BLANK}|${HIDDEN})`, "u"),
  spelling: new RegExp(`(${BLANK}|[^ -~])`, "u"),
};
export type SignLevel = keyof typeof SIGN_PATTERNS;

/** The rest of a passage is shown without signs after this many. So long a passage did not change only in its whitespace. */
const MAX_SIGNS = 300;

/** Splits text so that invisible characters can be drawn: "a\tb" gives "a", a tab with the sign "→", and "b". */
export function splitAtInvisibles(text: string, level: SignLevel): RevealedText[] {
  const parts = text.split(SIGN_PATTERNS[level], 2 * MAX_SIGNS);
  const pieces = parts.map((part, index): RevealedText => {
    const code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    return { text: part, sign: index % 2 === 0 ? null : (SIGNS[part] ?? `‹${code}›`) };
  });
  return [...pieces, { text: text.slice(parts.join("").length), sign: null }].filter((part) => part.text !== "");
}

/** A changed passage longer than this gets no signs for whitespace, unless whitespace is all that changed. */
const MAX_WITH_BLANKS = 80;

/**
 * Chooses the fewest signs that still make a segment's change visible. For example, "é" replaced by "e" plus a combining accent
 * looks unchanged, so both sides get `spelling`.
 */
export function chooseSignLevel({ kind, segments }: Pick<ShownChange, "kind" | "segments">, segment: Segment): SignLevel {
  if (segment.kind !== "removed" && segment.kind !== "added") return "hidden";
  if (kind === "added" || kind === "removed") return "hidden";

  // Removed text is followed by the text that replaces it: in the next segment, or three further on if a cut splits both.
  const direction = segment.kind === "removed" ? 1 : -1;
  const oppositeKind = segment.kind === "removed" ? "added" : "removed";
  const counterparts = [1, 3].flatMap((distance) => {
    const other = segments[segments.indexOf(segment) + direction * distance];
    return other?.kind === oppositeKind && "text" in other && other.text !== segment.text ? other.text : [];
  });
  const isEqualAfter = (normalise: (text: string) => string): boolean =>
    counterparts.some((text) => normalise(text).slice(0, MAX_WITH_BLANKS) === normalise(segment.text).slice(0, MAX_WITH_BLANKS));
  if (isEqualAfter((text) => text.normalize("NFKD"))) return "spelling";
  const stripWhitespace = (text: string): string => text.replace(/\s/g, "");
  return stripWhitespace(segment.text).length <= MAX_WITH_BLANKS || isEqualAfter(stripWhitespace) ? "blanks" : "hidden";
}
