import { CUT_AFTER, CUT_BEFORE, NOT_LOGGED } from "@/lib/log/masks";
import type { Segment } from "@/lib/protocol/results";
import { pickSideSegments } from "../diff-sides";

/**
 * Splits one side of a diff into phrases that could stand in source code as they are. A prompt is a template with values filled
 * in, and a diff adds labels and masks of ours, so a search for a whole line finds nothing.
 *
 * For example, "‹text› Today is Monday, 5 October. Ticket: 7f3a, owned by [secret 3fa9]" has the phrases "Today is", "Ticket:"
 * and "owned by".
 *
 * The invariant: a phrase is an exact part of the log's text, within one line, and holds no number, mask or label of ours.
 */

export interface Phrase {
  text: string;
  /** The phrase lies in text that only this side has. */
  isChanged: boolean;
  /** Its position in the side's text. */
  start: number;
  end: number;
  /** Counts the side's lines. Text that the diff left out counts as a line break. */
  line: number;
  /** A tag, a heading, a note in brackets, or words that end in a colon or an equals sign. Code puts these around its data. */
  isWrapper: boolean;
  /** The phrase is in a list item, or follows a colon, so it is more likely data than code. */
  isLikelyData: boolean;
}

export interface PhrasedSide {
  phrases: Phrase[];
  /** The stretches that only this side has. One is empty where only the other side has text. */
  changes: { start: number; end: number; line: number }[];
}

/** Stands in for each character that is no part of any phrase, so that positions stay the same. */
const BLANK = "\0";
/** Stands for text that the diff left out. The words that touch it may be halves. */
const OMITTED = "\u0001";
/** Changes that are no further apart than this are one passage, which the word diff split at a space or a short word. */
const MAX_GAP = 4;
/** Only the start of a long diff is read. */
const MAX_CHARACTERS = 10_000;

const CALENDAR_WORDS =
  "(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|" +
  "Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AP]M|UTC|GMT";
const OUR_NOTES = ["(empty)", "(absent)", "(no text)", NOT_LOGGED, CUT_BEFORE, CUT_AFTER].map((note) => note.slice(1, -1));
/** Scripts that put spaces between words. In others, a number does not make its neighbours part of a value. */
const SPACED_LETTER = String.raw`\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}`;

/** What cannot be in the code, in the order in which it is blanked. */
const NOT_IN_CODE = [
  // Our labels and masks, whole or cut by an excerpt.
  /‹[^›\n]{0,150}›?|^[^‹›\n]{0,30}›/gm,
  new RegExp(String.raw`\((?:${OUR_NOTES.join("|")}|base64, hash [\w-]+)\)|^signature: .*`, "gm"),
  /\[secret\b(?: [\da-f]{0,4}\]?)?|\b[\da-f]{4}\]/g,
  new RegExp(`[^\\s${OMITTED}]{0,40}\\n${OMITTED}\\n[^\\s${OMITTED}]{0,40}`, "g"),
  // A block that is shown as JSON. Only its text can be the client's wording.
  /"(?:text|content)": ?|"[\w$-]{1,60}": ?(?:"(?:[^"\\\n]|\\.)*"?|true|false|null)?/g,
  // Values: what follows `name=`, addresses, paths, anything with a digit, and the words of a date.
  /(?<=\w=)[^\s<>\]]+/g,
  /\b[a-z]{2,10}:\/\/\S+|[\w.+-]{1,64}@[\w.-]+|(?<![<\w])[\w.~-]{0,64}(?:\/[\w.-]+)+\/?/g,
  new RegExp(String.raw`[${SPACED_LETTER}_-]{0,64}\p{N}(?:[${SPACED_LETTER}\p{N}_-]|[:.,/+](?=\p{N}))*`, "gu"),
  new RegExp(String.raw`\b(?:${CALENDAR_WORDS})\b|\([A-Z][A-Za-z ]{0,40} Time\)`, "g"),
  // Source code escapes these, each language in its own way.
  /\\.?|["`{}]|(?!\n)[\p{C}\p{Zl}\p{Zp}\uFFFD]/gu,
];

/** A phrase also ends with a sentence, after a colon, around a tag or a bracket, and at a run of spaces. */
const PHRASE_END = /(?<=[.!?…:;] |[。！？：=>\]])|(?=[<[(])|(?<= {2})/u;
const WRAPPER = /^<\/?[\p{L}_]|^\[|^#+ |^[-=*]{2,}|[:：=\]]$/u;
const LIST_ITEM = /^\s*(?:[-*•]|\d+[.)])\s/;

function joinSide(segments: Segment[], side: "removed" | "added"): { text: string; ranges: { start: number; end: number }[] } {
  const own = new Set(pickSideSegments(segments, side));
  const ranges: { start: number; end: number }[] = [];
  let text = "";
  for (const segment of segments) {
    const start = text.length;
    if (start > MAX_CHARACTERS) break;
    if (own.has(segment)) {
      if ("omitted" in segment) text += `\n${OMITTED}\n`;
      else text += segment.kind === "key" ? "\n" : segment.text;
    }
    if (segment.kind !== "removed" && segment.kind !== "added") continue;
    const last = ranges.at(-1);
    if (last && start - last.end <= MAX_GAP) last.end = text.length;
    else ranges.push({ start, end: text.length });
  }
  return { text, ranges };
}

function blankValues(text: string): string {
  const blank = (match: string): string => match.replace(/[^\n]/g, BLANK);
  return NOT_IN_CODE.reduce((rest, pattern) => rest.replace(pattern, blank), text);
}

/** Takes off the punctuation that joined a phrase to its neighbours: ", owned by " gives "owned by". */
function trimPhrase(text: string): string {
  return text.replace(/^(?:[\s.,;:!?…)'%|–—]|[-*•] )+/u, "").replace(/(?<![\s.,;!?…('$|–—。-])[\s.,;!?…('$|–—。-]+$/u, "");
}

/** A line whose start was left out has lost its bullet, so it counts as an item if one follows and it is no heading. */
function isListItem(lines: string[], index: number): boolean {
  const line = lines[index] ?? "";
  const mayHaveLostBullet = lines[index - 1] === OMITTED && !line.endsWith(":");
  return LIST_ITEM.test(line) || (mayHaveLostBullet && LIST_ITEM.test(lines[index + 1] ?? ""));
}

export function splitIntoPhrases(segments: Segment[], side: "removed" | "added"): PhrasedSide {
  const { text, ranges } = joinSide(segments, side);
  const lines = text.split("\n");
  const findLine = (position: number): number => text.slice(0, position).split("\n").length - 1;
  const fixedText = blankValues(text);
  const borders = [0, ...ranges.flatMap(({ start, end }) => [start, end]), text.length];
  const phrases: Phrase[] = [];

  // The stretches between the borders are unchanged and changed by turns.
  for (const [index, from] of borders.slice(0, -1).entries()) {
    for (const run of fixedText.slice(from, borders[index + 1]).matchAll(new RegExp(`[^${BLANK}\\n]+`, "g"))) {
      let start = from + run.index;
      const line = findLine(start);
      for (const piece of run[0].split(PHRASE_END)) {
        const phrase = trimPhrase(piece);
        const before = text.slice(text.lastIndexOf("\n", start) + 1, start);
        if (/\p{L}/u.test(phrase))
          phrases.push({
            text: phrase,
            isChanged: index % 2 === 1,
            start,
            end: start + piece.length,
            line,
            isWrapper: WRAPPER.test(phrase),
            isLikelyData: isListItem(lines, line) || /[:：=] ?$/.test(before),
          });
        start += piece.length;
      }
    }
  }
  return { phrases, changes: ranges.map((range) => ({ ...range, line: findLine(range.start) })) };
}
