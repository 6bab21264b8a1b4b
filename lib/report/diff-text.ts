import { sumBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import type { Segment, ShownChange } from "@/lib/protocol/results";
import { chooseSignLevel, type SignLevel, splitAtInvisibles } from "@/lib/view/diff-sides";

/**
 * Formats a diff as plain lines, for a terminal and for Markdown. The marks go beneath the text, so that a mark cannot be mistaken
 * for part of the text:
 *
 *     Today is 2026-10-04.
 *                      ^^
 *
 * A change's segments become `Piece`s, nearby pieces are grouped into `Hunk`s, and each hunk gives one line for each side.
 */

export interface DiffLine {
  side: "removed" | "added" | "same";
  /** One line without control codes. */
  text: string;
  /** A `^` beneath each changed character. Empty if the whole line changed, or none of it. */
  marks: string;
}

/** A stretch of text that is unchanged, removed or added, or that is the JSON key of what follows. */
interface Piece {
  kind: Exclude<Segment["kind"], "folded" | "cut">;
  text: string;
  /** Which invisible characters are spelled out with a sign. */
  signed: SignLevel;
}

/** Changes that are close together, with their JSON key and the unchanged text before and after them. */
interface Hunk {
  key: string;
  lead: string;
  pieces: Piece[];
  trail: string;
}

// All lengths are in characters.
const LEAD_LENGTH = 36;
const TRAIL_LENGTH = 20;
/** Two changes share a hunk if no more than this lies between them. */
const MAX_LENGTH_BETWEEN = 30;
const MIN_PIECE_LENGTH = 24;
const ELLIPSIS = "…";

// A cut must not leave half of a surrogate pair.
const trimBrokenEnd = (text: string): string => text.replace(/\p{Cs}$/u, "");
const trimBrokenStart = (text: string): string => text.replace(/^\p{Cs}/u, "");

function keepStart(text: string, length: number): string {
  return text.length > length + 1 ? `${trimBrokenEnd(text.slice(0, length))}${ELLIPSIS}` : text;
}

function keepEnd(text: string, length: number): string {
  return text.length > length + 1 ? `${ELLIPSIS}${trimBrokenStart(text.slice(-length))}` : text;
}

const sumLengths = (pieces: Piece[]): number => sumBy(pieces, ({ text }) => text.length);

/** Stands for unchanged text that the diff left out. The line break keeps the changes on either side in separate hunks. */
const FOLD = `${ELLIPSIS}\n${ELLIPSIS}`;

function toPiece(segment: Segment, change: ShownChange, previous: Piece | undefined): Piece {
  if ("text" in segment) return { ...segment, signed: chooseSignLevel(change, segment) };
  const continuesPrevious = segment.kind === "cut" && previous && previous.kind !== "key";
  return continuesPrevious
    ? { kind: previous.kind, text: ELLIPSIS, signed: "hidden" }
    : { kind: "same", text: FOLD, signed: "hidden" };
}

/** Converts a change's segments to pieces. Omitted text becomes an ellipsis, and neighbours of one kind are joined. */
function listPieces(change: ShownChange): Piece[] {
  const pieces: Piece[] = [];
  for (const segment of change.segments) {
    const previous = pieces.at(-1);
    const piece = toPiece(segment, change, previous);
    if (previous?.kind === piece.kind && piece.kind !== "key") previous.text += piece.text;
    else pieces.push(piece);
  }
  return pieces;
}

/** Whether unchanged text is short enough to stay inside a hunk, between the hunk's last change and the next change. */
function canBridge(hunk: Hunk, { text }: Piece, next: Piece | undefined, width: number): boolean {
  const isChangeNext = next?.kind === "removed" || next?.kind === "added";
  return isChangeNext && text.length <= MAX_LENGTH_BETWEEN && !text.includes("\n") && sumLengths(hunk.pieces) < width / 2;
}

function groupIntoHunks(pieces: Piece[], width: number): Hunk[] {
  const hunks: Hunk[] = [];
  let key = "";
  let lead = "";
  let openHunk: Hunk | null = null;
  for (const [index, piece] of pieces.entries()) {
    if (piece.kind === "key") {
      key = piece.text.trimStart();
      lead = "";
      openHunk = null;
    } else if (piece.kind !== "same") {
      if (!openHunk) {
        openHunk = { key, lead, pieces: [], trail: "" };
        hunks.push(openHunk);
      }
      openHunk.pieces.push(piece);
    } else if (openHunk && canBridge(openHunk, piece, pieces[index + 1], width)) {
      openHunk.pieces.push(piece);
    } else {
      // Unchanged text closes the open hunk with its first line, and leads into the next hunk with its last line.
      const lines = piece.text.split("\n");
      const firstLine = lines[0] ?? "";
      // A text that was cut just after a line break would show only its last few characters, as if they were all of it.
      const isLastLineCut =
        lines.length > 1 &&
        lines.at(-1) === "" &&
        pieces.slice(index + 1).every(({ kind }) => kind === "removed" || kind === "added");
      const lastLine = isLastLineCut ? `${lines.length > 2 ? ELLIPSIS : ""}${lines.at(-2)}\n` : (lines.at(-1) ?? "");
      if (openHunk) {
        // Whitespace that changed at the end of a line is visible only if the line break is shown too.
        const isBlankAtLineEnd = openHunk.pieces.every(({ text }) => text.trim() === "") && firstLine === "" && lines.length > 1;
        openHunk.trail = isBlankAtLineEnd ? "\n" : keepStart(firstLine, TRAIL_LENGTH);
      }
      const startsMidLine = openHunk && lines.length === 1 && lastLine.length <= LEAD_LENGTH;
      lead = `${startsMidLine ? ELLIPSIS : ""}${keepEnd(lastLine, LEAD_LENGTH)}`;
      openHunk = null;
    }
  }
  return hunks;
}

const DOUBLE_WIDTH =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{Emoji_Presentation}\u3001-\u303f\u30fc\uac00-\ud7a3\uff01-\uff60]/u;
const ZERO_WIDTH = /[\p{Mn}\p{Me}]/u;

/** Counts the columns that a terminal gives to a text, so that the marks line up beneath it. */
function countColumns(text: string): number {
  return sumBy(text, (character) => {
    if (ZERO_WIDTH.test(character)) return 0;
    return DOUBLE_WIDTH.test(character) ? 2 : 1;
  });
}

/** Replaces invisible characters with signs, such as `↵` for a line feed. */
function spellOut(text: string, signed: SignLevel): string {
  return splitAtInvisibles(text, signed)
    .map((piece) => piece.sign ?? piece.text)
    .join("")
    .replaceAll("\n", "↵")
    .replaceAll("\t", "→");
}

/** Spells out a piece, cutting its middle until it fits. It cuts first and spells out second, so that no sign is cut in half. */
function fitPiece({ text, signed }: Piece, maxLength: number): string {
  let shown = spellOut(text.slice(0, maxLength + 1), signed);
  for (let kept = maxLength; shown.length > maxLength && kept > 0; kept = Math.floor(kept * 0.9)) {
    const tailLength = Math.floor(kept / 4);
    const head = text.slice(0, kept - tailLength);
    const tail = tailLength > 0 && text.length > kept ? text.slice(-tailLength) : "";
    shown = spellOut(`${trimBrokenEnd(head)}${ELLIPSIS}${trimBrokenStart(tail)}`, signed);
  }
  return shown;
}

function formatSide({ key, lead, pieces, trail }: Hunk, side: "removed" | "added", width: number): DiffLine {
  const sidePieces = pieces.filter(({ kind }) => kind === side || kind === "same");
  const changed = sidePieces.filter(({ kind }) => kind === side);
  const before = spellOut(key + lead, "hidden");
  const after = spellOut(trail, "hidden");
  const unchangedLength = before.length + after.length + sumLengths(sidePieces) - sumLengths(changed);
  const maxPieceLength = Math.max(MIN_PIECE_LENGTH, Math.floor((width - unchangedLength) / Math.max(1, changed.length)));
  const parts = [
    { text: before, mark: " " },
    ...sidePieces.map((piece) =>
      piece.kind === side
        ? { text: fitPiece(piece, maxPieceLength), mark: "^" }
        : { text: spellOut(piece.text, "hidden"), mark: " " },
    ),
    { text: after, mark: " " },
  ];
  const marks = parts.map(({ text, mark }) => mark.repeat(countColumns(text))).join("");
  const text = parts.map((part) => part.text).join("");
  return { side, text: text || "(nothing)", marks: unchangedLength > 0 ? marks.trimEnd() : "" };
}

/** JSON that was added or removed as a whole was indented by us, so its line breaks mean nothing. */
const unindent = (piece: Piece): Piece => ({ ...piece, text: piece.text.replace(/\n +|\n(?=[}\]])/g, " ") });

/** Formats a change's first `size.places` hunks, as a list of lines for each. `more` counts the hunks that are left out. */
export function formatDiff(
  change: ShownChange,
  size: { places: number; width: number },
): { places: DiffLine[][]; more: string | null } {
  const pieces = change.kind === "changed" ? listPieces(change) : listPieces(change).map(unindent);
  const [first] = pieces;
  // Content that only moved has no changed text.
  if (pieces.length === 1 && first?.kind === "same") {
    const text = fitPiece({ ...first, text: first.text.replace(FOLD, ELLIPSIS) }, size.width);
    return { places: text === ELLIPSIS ? [] : [[{ side: "same", text, marks: "" }]], more: null };
  }
  const hunks = groupIntoHunks(pieces, size.width);
  const places = hunks
    .slice(0, size.places)
    .map((hunk) => [formatSide(hunk, "removed", size.width), formatSide(hunk, "added", size.width)]);
  const remaining = hunks.length - size.places;
  if (remaining <= 0) return { places, more: null };
  const lastKind = change.segments.at(-1)?.kind;
  const isDiffCutOff = lastKind === "cut" || lastKind === "key";
  return { places, more: `${ELLIPSIS} and ${isDiffCutOff ? "at least " : ""}${formatCount(remaining, "more place")}` };
}

/** A `RequestDiff` lists at most this many changes, so a list of this length may have been cut. */
const MAX_LISTED_CHANGES = 30;

export function describeMoreChanges(listed: number, shown: number): string {
  return `${listed >= MAX_LISTED_CHANGES ? "at least " : ""}${formatCount(listed - shown, "more change")}`;
}
