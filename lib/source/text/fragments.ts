import { groupBy } from "@/lib/base/maps";
import { blankEscapes, type Codebase, type LineId, matchWords } from "../code/codebase";
import type { EditPassage, TextSpan } from "./passages";

/**
 * Finds the pieces of a text that stand in the source.
 *
 *     text      Attempt 2 of 5. Name the failing step.
 *     source    "Attempt {attempt} of %d. Name the failing step."
 *     fragments  ^^^^^^^           ^^   ^^^^^^^^^^^^^^^^^^^^^^^^
 *
 * No language's format strings are parsed. A fragment grows from a shared word for as long as the characters agree. If it then
 * ends at a quote or a placeholder, it is a whole piece of a literal. If it ends in the middle of a sentence, the line says
 * something else, and the fragment counts for little.
 */

export interface Fragment extends TextSpan {
  line: LineId;
  /** From 0 to 1: how unlikely it is that the line has these characters by chance. */
  strength: number;
  /** What stands in the line before and after the fragment. */
  lineBefore: string;
  lineAfter: string;
}

const MAX_LINES_OF_WORD = 1500;
const MAX_CANDIDATE_LINES = 80;
const RING_WIDTHS = [30, 120, 500, Number.POSITIVE_INFINITY];
const MAX_PLACES_OF_WORD = 4;

const ENDS_LITERAL = /^\s*(?:$|["'`{}$%#\\<[\]@~|]|:\w|__)/;
const STARTS_LITERAL = /(?:^|["'`{}>\]@|]|%[-+.\d]*(?:\(\w+\))?[a-z]|[$:]\w+|\)|^\s*-|^\s*[\w.-]+\s*[:=]|__| {2})\s*$/;

/** The lines that share the most with the text, where a rare word counts for more. */
function listCandidateLines(codebase: Codebase, words: string[]): LineId[] {
  const shares = new Map<LineId, number>();
  for (const word of words) {
    const ids = codebase.findWord(word);
    if (ids.length > MAX_LINES_OF_WORD) continue;
    for (const id of ids) shares.set(id, (shares.get(id) ?? 0) + 1 / Math.log2(ids.length + 1));
  }
  return [...shares]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_CANDIDATE_LINES)
    .map(([id]) => id);
}

const isWordCharacter = (character: string | undefined): boolean => /\w/.test(character ?? "");

/** Grows a shared word in both directions, then gives back whitespace and parts of words. `shift` leads from the line to the text. */
function growFragment(line: string, text: string, wordStart: number, shift: number): TextSpan {
  const agrees = (index: number): boolean => line[index] !== undefined && line[index] === text[index + shift];
  const splitsWord = (index: number): boolean => isWordCharacter(line[index - 1]) && isWordCharacter(line[index]);
  let start = wordStart;
  let end = wordStart;
  while (agrees(start - 1)) start--;
  while (agrees(end)) end++;
  while (start < wordStart && (line[start] === " " || splitsWord(start))) start++;
  while (end > start && (line[end - 1] === " " || splitsWord(end))) end--;
  return { start, end };
}

/** Letters count fully and punctuation half. A character of a script without spaces says about as much as three letters. */
function measureLength(piece: string): number {
  const count = (characters: RegExp): number => piece.match(characters)?.length ?? 0;
  return count(/\p{L}/gu) + count(/[^\p{L}\s\d]/gu) / 2 + count(/[\u3000-\ud7ff]/g) * 2;
}

/** Whether an odd number of some quote stands before the position, or the language's word list begins there. */
const isInQuotes = (lineBefore: string): boolean => [...`"'\``].some((quote) => lineBefore.split(quote).length % 2 === 0);

function rateFragment(codebase: Codebase, id: LineId, piece: string, lineBefore: string, lineAfter: string): number {
  const wholeEnds = Number(STARTS_LITERAL.test(lineBefore.slice(-40))) + Number(ENDS_LITERAL.test(lineAfter));
  const length = measureLength(piece);
  const isPhrase = /\S\s\S+\s\S/.test(piece);
  if (codebase.isCode(id) && !isPhrase && !isInQuotes(lineBefore) && !/^["']/.test(piece)) return 0;
  // The longer a piece, the less its ends matter: a literal may be cut, or have a placeholder of an unknown style.
  const needed = [60, 28, /\w \w|[:=]$/.test(piece) ? 5 : 9][wholeEnds] as number;
  const strength = 1 - Math.exp(-((length / needed) ** 1.5));
  // A comment only speaks of the text, but a docstring may be a tool's description.
  const isDocString = codebase.isInString(id) || /^\s*(?:"""|''')/.test(codebase.getText(id));
  if (!codebase.isComment(id)) return strength;
  return strength * (isDocString ? 0.7 : 0.2);
}

const MIN_LENGTH = 3;
const MIN_STRENGTH = 0.1;

/** `places` has each word's positions in the text. */
function findInLine(codebase: Codebase, id: LineId, text: string, places: Map<string, { index: number }[]>): Fragment[] {
  const line = blankEscapes(codebase.getText(id));
  const fragments: Fragment[] = [];
  const endsByShift = new Map<number, number>();
  for (const { 0: word, index } of matchWords(line)) {
    for (const place of places.get(word)?.slice(0, MAX_PLACES_OF_WORD) ?? []) {
      const shift = place.index - index;
      if (index < (endsByShift.get(shift) ?? 0)) continue;
      const { start, end } = growFragment(line, text, index, shift);
      endsByShift.set(shift, end);
      if (end - start < MIN_LENGTH) continue;
      const lineBefore = line.slice(0, start);
      const lineAfter = codebase.getText(id).slice(end);
      const strength = rateFragment(codebase, id, line.slice(start, end), lineBefore, lineAfter);
      if (strength >= MIN_STRENGTH)
        fragments.push({ line: id, start: start + shift, end: end + shift, strength, lineBefore, lineAfter });
    }
  }
  return fragments;
}

/** How far a position is from the nearest start or end of a change. */
const measureDistance = (position: number, spans: TextSpan[]): number =>
  Math.min(...spans.flatMap(({ start, end }) => [Math.abs(position - start), Math.abs(position - end)]));

export function findFragments(codebase: Codebase, { text, spans }: EditPassage): Fragment[] {
  const nearestFirst = matchWords(text)
    .map(({ 0: word, index }) => ({ word, index, distance: measureDistance(index, spans) }))
    .sort((a, b) => a.distance - b.distance);
  const places = groupBy(nearestFirst, ({ word }) => word);
  // Each ring gets its own candidates, or a long prompt's many lines would crowd out the short one beside the change.
  const candidates = RING_WIDTHS.flatMap((width) => {
    const words = [...places].flatMap(([word, [nearest]]) => (nearest && nearest.distance <= width ? word : []));
    return listCandidateLines(codebase, words);
  });
  const found = [...new Set(candidates)].flatMap((id) => findInLine(codebase, id, text, places));
  // A line such as "It is {date}." has only common words. It is found as the neighbour of a longer line of its template.
  const neighbours = found.flatMap(({ line, strength }) => (strength > 0.8 ? [line - 1, line + 1, line + 2] : []));
  const unseen = new Set(neighbours.filter((id) => id >= 0 && id < codebase.lineCount));
  for (const id of candidates) unseen.delete(id);
  return [...found, ...[...unseen].flatMap((id) => findInLine(codebase, id, text, places))];
}
