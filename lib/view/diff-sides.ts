import type { Segment, ShownChange } from "@/lib/engine/types";
import type { SessionDigest } from "@/lib/report/share/digest";

export function changesOf(digest: SessionDigest, findingIndex: number): ShownChange[] {
  return digest.changes.find((entry) => entry.findingIndex === findingIndex)?.changes ?? [];
}

/** The segments that belong on one side of a side-by-side diff. A cut belongs to the text around it, or to both sides at the end. */
export function sideOf(segments: Segment[], side: "removed" | "added"): Segment[] {
  const other = side === "removed" ? "added" : "removed";
  return segments.filter((segment, index) => {
    const shortens = segment.kind === "cut" && index < segments.length - 1;
    return (shortens ? segments[index - 1]?.kind : segment.kind) !== other;
  });
}

/** Text as it is, or one character that cannot be seen, with the sign that stands for it. */
export interface RevealedText {
  text: string;
  sign: string | null;
}

const SIGNS: Record<string, string> = { " ": "·", "\t": "→", "\n": "↵", "\r": "␍" };
/** Every blank and control character, but for a single space between two words. */
const UNSEEN = /((?<!\S) | (?!\S)|(?! )[\p{Z}\p{Cc}\p{Cf}\p{Cs}])/u;
/** Past this many signs, a passage is shown plain: it did not change for its whitespace. */
const MAX_SIGNS = 300;

/** Splits changed text so that an edit of whitespace or of an invisible character can be seen. */
export function revealed(text: string): RevealedText[] {
  const parts = text.split(UNSEEN, 2 * MAX_SIGNS);
  const signed = parts.map((part, index): RevealedText => {
    const code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    return { text: part, sign: index % 2 === 0 ? null : (SIGNS[part] ?? `‹${code}›`) };
  });
  return [...signed, { text: text.slice(parts.join("").length), sign: null }].filter((part) => part.text !== "");
}
