import type { Segment, ShownChange } from "@/lib/protocol/results";
import type { SessionDigest } from "@/lib/protocol/session-digest";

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

const SIGNS: Record<string, string> = { " ": "·", "\t": "→", "\n": "↵" };
const HIDDEN = String.raw`(?![ \t\n])[\p{Z}\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]`;
/** Every blank but a single space between two words, and a mark with no letter to stand on. */
const BLANK = String.raw`(?<!\S) | (?!\S)|[\t\n]|^\p{M}`;

/** What is given a sign. Each takes in those before it. */
const SIGNED = {
  hidden: new RegExp(`(${HIDDEN})`, "u"),
  blanks: new RegExp(`(${BLANK}|${HIDDEN})`, "u"),
  spelling: new RegExp(`(${BLANK}|[^ -~])`, "u"),
};
export type Signed = keyof typeof SIGNED;

/** Past this many signs, a passage is shown plain: it did not change for its whitespace. */
const MAX_SIGNS = 300;

/** Splits text so that an edit of whitespace or of an invisible character can be seen. */
export function revealed(text: string, signed: Signed): RevealedText[] {
  const parts = text.split(SIGNED[signed], 2 * MAX_SIGNS);
  const pieces = parts.map((part, index): RevealedText => {
    const code = `U+${part.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    return { text: part, sign: index % 2 === 0 ? null : (SIGNS[part] ?? `‹${code}›`) };
  });
  return [...pieces, { text: text.slice(parts.join("").length), sign: null }].filter((part) => part.text !== "");
}

/** A longer passage that differs in more than blanks reads better without their signs. */
const MAX_WITH_BLANKS = 80;

/** How much of a segment needs signs for its change to be seen. */
export function signedIn({ kind, segments }: Pick<ShownChange, "kind" | "segments">, segment: Segment): Signed {
  if ((segment.kind !== "removed" && segment.kind !== "added") || kind === "added" || kind === "removed") return "hidden";
  const [step, opposite] = segment.kind === "removed" ? [1, "added"] : [-1, "removed"];
  // A cut splits a passage into three segments, and its counterpart lies as far away.
  const counterparts = [1, 3].flatMap((distance) => {
    const other = segments[segments.indexOf(segment) + step * distance];
    return other?.kind === opposite && "text" in other && other.text !== segment.text ? other.text : [];
  });
  const alikeIn = (form: (text: string) => string): boolean =>
    counterparts.some((text) => form(text).slice(0, MAX_WITH_BLANKS) === form(segment.text).slice(0, MAX_WITH_BLANKS));
  if (alikeIn((text) => text.normalize("NFKD"))) return "spelling";
  const inked = (text: string): string => text.replace(/\s/g, "");
  return inked(segment.text).length <= MAX_WITH_BLANKS || alikeIn(inked) ? "blanks" : "hidden";
}
