import { sumOf } from "@/lib/base/maps";
import { counted } from "@/lib/base/words";
import type { Segment, ShownChange } from "@/lib/protocol/results";
import { revealed, type Signed, signedIn } from "@/lib/view/diff-sides";

/** A diff as plain lines, for a terminal and for Markdown. Marks go beneath the text, so that none can be taken for part of it. */

export interface DiffLine {
  side: "removed" | "added" | "same";
  /** One line, free of control codes. */
  text: string;
  /** A `^` beneath each changed character; empty where all or none of the line changed. */
  marks: string;
}

interface Piece {
  kind: Exclude<Segment["kind"], "folded" | "cut">;
  text: string;
  signed: Signed;
}

/** Changes that stand close together, with the key and the text around them. */
interface Place {
  key: string;
  lead: string;
  pieces: Piece[];
  trail: string;
}

/** In characters. */
const LEAD = 36;
const TRAIL = 20;
const NEAR = 30;
const SHORTEST_PIECE = 24;
const GAP = "…";

const start = (text: string, length: number): string =>
  text.length > length + 1 ? `${text.slice(0, length).replace(/\p{Cs}$/u, "")}${GAP}` : text;
const end = (text: string, length: number): string =>
  text.length > length + 1 ? `${GAP}${text.slice(-length).replace(/^\p{Cs}/u, "")}` : text;
const sizeOf = (pieces: Piece[]): number => sumOf(pieces, ({ text }) => text.length);

/** What was left out becomes a gap in the text around it. */
function piecesOf(change: ShownChange): Piece[] {
  const pieces: Piece[] = [];
  for (const segment of change.segments) {
    const last = pieces.at(-1);
    const inChange = segment.kind === "cut" && last && last.kind !== "key";
    const piece: Piece =
      "text" in segment
        ? { ...segment, signed: signedIn(change, segment) }
        : { kind: inChange ? last.kind : "same", text: inChange ? GAP : `${GAP}\n${GAP}`, signed: "hidden" };
    if (last?.kind === piece.kind && piece.kind !== "key") last.text += piece.text;
    else pieces.push(piece);
  }
  return pieces;
}

function placesOf(pieces: Piece[], width: number): Place[] {
  const places: Place[] = [];
  let [key, lead] = ["", ""];
  let open: Place | null = null;
  for (const [index, piece] of pieces.entries()) {
    const { kind, text } = piece;
    if (kind === "key") [key, lead, open] = [text.trimStart(), "", null];
    else if (kind !== "same") {
      if (!open) places.push({ key, lead, pieces: [], trail: "" });
      open = places.at(-1) ?? null;
      open?.pieces.push(piece);
    } else {
      const goesOn = ["removed", "added"].includes(pieces[index + 1]?.kind ?? "");
      if (open && goesOn && text.length <= NEAR && !text.includes("\n") && sizeOf(open.pieces) < width / 2)
        open.pieces.push(piece);
      else {
        const lines = text.split("\n");
        const [first = "", last = ""] = [lines[0], lines.at(-1)];
        // A change of a line's end is seen only with that end.
        const atLineEnd = open?.pieces.every((changed) => changed.text.trim() === "") && first === "" && lines.length > 1;
        if (open) open.trail = atLineEnd ? "\n" : start(first, TRAIL);
        lead = `${open && lines.length === 1 && last.length <= LEAD ? GAP : ""}${end(last, LEAD)}`;
        open = null;
      }
    }
  }
  return places;
}

/** What a terminal gives two cells, and what it gives none. */
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{Emoji_Presentation}\u3001-\u303f\u30fc\uac00-\ud7a3\uff01-\uff60]/u;
const cellsOf = (text: string): number =>
  sumOf(text, (character) => (/[\p{Mn}\p{Me}]/u.test(character) ? 0 : WIDE.test(character) ? 2 : 1));

function spelled(text: string, signed: Signed): string {
  return revealed(text, signed)
    .map((piece) => piece.sign ?? piece.text)
    .join("")
    .replaceAll("\n", "↵")
    .replaceAll("\t", "→");
}

/** It is cut before it is spelled, so that no sign is cut in half. */
function fitted({ text, signed }: Piece, room: number): string {
  let shown = spelled(text.slice(0, room + 1), signed);
  for (let kept = room; shown.length > room && kept > 0; kept = Math.floor(kept * 0.9)) {
    const tail = Math.floor(kept / 4);
    const [first, last] = [text.slice(0, kept - tail), tail > 0 && text.length > kept ? text.slice(-tail) : ""];
    shown = spelled(`${first.replace(/\p{Cs}$/u, "")}${GAP}${last.replace(/^\p{Cs}/u, "")}`, signed);
  }
  return shown;
}

function lineOf({ key, lead, pieces, trail }: Place, side: "removed" | "added", width: number): DiffLine {
  const own = pieces.filter(({ kind }) => kind === side || kind === "same");
  const changed = own.filter(({ kind }) => kind === side);
  const [before = "", after = ""] = [key + lead, trail].map((text) => spelled(text, "hidden"));
  const around = before.length + after.length + sizeOf(own) - sizeOf(changed);
  const room = Math.max(SHORTEST_PIECE, Math.floor((width - around) / Math.max(1, changed.length)));
  const parts = [
    { text: before, mark: " " },
    ...own.map((piece) =>
      piece.kind === side ? { text: fitted(piece, room), mark: "^" } : { text: spelled(piece.text, "hidden"), mark: " " },
    ),
    { text: after, mark: " " },
  ];
  const marks = parts.map(({ text, mark }) => mark.repeat(cellsOf(text))).join("");
  const text = parts.map((part) => part.text).join("");
  return { side, text: text || "(nothing)", marks: around > 0 ? marks.trimEnd() : "" };
}

/** Where JSON was added or removed whole, its indentation is ours and says nothing. */
const unindented = (piece: Piece): Piece => ({ ...piece, text: piece.text.replace(/\n +|\n(?=[}\]])/g, " ") });

/** The first places at which a change shows, and a count of the others. */
export function formatDiff(
  change: ShownChange,
  size: { places: number; width: number },
): { places: DiffLine[][]; more: string | null } {
  const all = piecesOf(change);
  const pieces = change.kind === "changed" ? all : all.map(unindented);
  const [only] = pieces;
  if (pieces.length === 1 && only?.kind === "same") {
    const text = fitted({ ...only, text: only.text.replace(`${GAP}\n${GAP}`, GAP) }, size.width);
    return { places: text === GAP ? [] : [[{ side: "same", text, marks: "" }]], more: null };
  }
  const places = placesOf(pieces, size.width);
  const rest = places.length - size.places;
  const last = change.segments.at(-1)?.kind;
  const count = `${last === "cut" || last === "key" ? "at least " : ""}${counted(rest, "more place")}`;
  return {
    places: places
      .slice(0, size.places)
      .map((place) => [lineOf(place, "removed", size.width), lineOf(place, "added", size.width)]),
    more: rest > 0 ? `${GAP} and ${count}` : null,
  };
}

/** A comparison lists no more than this, so a list of that length may have been longer. */
const LISTED_CHANGES = 30;

export function describeMoreChanges(listed: number, shown: number): string {
  return `${listed >= LISTED_CHANGES ? "at least " : ""}${counted(listed - shown, "more change")}`;
}
