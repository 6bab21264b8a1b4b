import { groupBy, sumBy } from "@/lib/base/maps";
import type { Codebase, LineId } from "../code/codebase";
import type { SoughtEdit } from "../edit";
import { W } from "../w";
import { type Fragment, findFragments } from "./fragments";
import { findLengthHits } from "./length-hits";
import { findNameHits } from "./name-hits";
import { type EditPassage, listPassages, type TextSpan } from "./passages";
import type { TextHit } from "./text-hit";

/**
 * Decides which of the lines that wrote a passage wrote the part that changed.
 *
 * Every line of a prompt's template matches the prompt. The line that matters is the one whose words stand next to the change,
 * and "next to" ignores text that is in no source file. So if a list of files grows by its 40th entry, the heading "Files:" is
 * still next to the change.
 */

/** After a fragment: `${`, `{name`, `%s`, `" + name`, and the like. */
const PLACEHOLDER_AFTER =
  /^(?:\s|\\[nt]|["'`*<-])*(?:[$#%\\]?[{(]|\$\w|%|<%|\[%|@\w|:\w|~[a-z]|__)|^(?:\s|\\n)*["'`]\)?\s*(?:\+|\.|<<|<>|&|\|\||~|,\s*\w)(?!\s*["'`]|\s*$)/;
const PLACEHOLDER_BEFORE = /(?:[})@]|%[-+.\d]*[a-z]|[$:]\w+|%[>\]]|(?:\+|\.|<<|<>)\s*["'`])\s*$/;
export const HAS_PLACEHOLDER = /\{[^{}]*[\w)\]] ?\}|\{\}|\{[{%]|\$\w|%[-+.\d]*[sdvf(]|<%|\[%|@\w+@|\\\(/;

/** A fragment this strong is taken to be where its text comes from. */
const EXPLAINING_STRENGTH = 0.6;

/** For each position of the text, how many characters before it stand in the repository's own code or templates. */
function countExplained(codebase: Codebase, { text }: EditPassage, fragments: Fragment[]): number[] {
  const isExplained = new Array<boolean>(text.length).fill(false);
  for (const { line, start, end, strength } of fragments) {
    const { role } = codebase.getFile(line);
    if (strength >= EXPLAINING_STRENGTH && (role === "code" || role === "template" || role === "build"))
      isExplained.fill(true, start, end);
  }
  const counts = [0];
  for (const flag of isExplained) counts.push((counts.at(-1) as number) + Number(flag));
  return counts;
}

/** Returns the source that follows or precedes a fragment, if it begins with a placeholder. */
function readPlaceholder({ lineBefore, lineAfter }: Fragment, isAfter: boolean): string | undefined {
  if (isAfter) return PLACEHOLDER_AFTER.test(lineAfter) ? /^[^\p{L}]*[^}>, ]*/u.exec(lineAfter)?.[0] : undefined;
  return PLACEHOLDER_BEFORE.test(lineBefore) ? /[^{ ]*[^\p{L}]*$/u.exec(lineBefore.slice(-80))?.[0] : undefined;
}

type Placing = Omit<TextHit, "line" | "words">;

function placeFragment(fragment: Fragment, span: TextSpan, passage: EditPassage, explained: number[]): Placing {
  const { start, end } = fragment;
  const countExplainedIn = (from: number, to: number): number => Math.max(0, (explained[to] ?? 0) - (explained[from] ?? 0));
  if (passage.isRearranged && end > span.start && start < span.end) return { strength: 0, position: "within" };
  const overlap = Math.min(end, span.end) - Math.max(start, span.start);
  if (overlap > 0 && (passage.isTemplate || overlap >= (end - start) / 2)) {
    // Of a long change, the first and last words are a wrapper. Those in the middle are what it wraps.
    const depth = Math.min(Math.max(0, start - span.start), Math.max(0, span.end - end) + 20);
    const placeholder = readPlaceholder(fragment, true) ?? readPlaceholder(fragment, false);
    return { strength: 0.55 + 0.45 * Math.exp(-depth / 25), position: "within", placeholder };
  }
  if (!passage.isTemplate) return { strength: 0, position: "beside" };
  const isBefore = start < span.start;
  const [from, to] = isBefore ? [end, span.start] : [span.end, start];
  const isSameLine =
    !passage.text.slice(from, to + Number(isBefore)).includes("\n") && (isBefore || passage.text[from - 1] !== "\n");
  const placeholder = readPlaceholder(fragment, isBefore);
  // The words before a value announce it. Those after it, on another line, are often just the next sentence.
  const sideOnOtherLine = isBefore ? W.sideBefore : placeholder === undefined ? W.sideAfterPlain : 0.7;
  const side = isSameLine ? (isBefore ? 1 : 0.85) : sideOnOtherLine;
  const isSeam = span.start === span.end && placeholder === undefined;
  const nearness = Math.exp(-countExplainedIn(from, to) / 25) * (0.8 + 0.2 * Math.exp(-Math.max(0, to - from) / 100));
  return { strength: side * nearness * (isSeam ? W.seam : 1), position: "beside", placeholder };
}

/** Under a heading such as "Files:", the placeholder is on a later line of the template. */
function findPlaceholderBelow(codebase: Codebase, heading: LineId): LineId | undefined {
  const below = [heading + 1, heading + 2].filter(
    (id) => id < codebase.lineCount && codebase.getFile(id) === codebase.getFile(heading),
  );
  const next = below.find((id) => codebase.getText(id).trim() !== "");
  return next !== undefined && !codebase.isCode(next) && HAS_PLACEHOLDER.test(codebase.getText(next)) ? next : undefined;
}

function findHitsOf(codebase: Codebase, passage: EditPassage): TextHit[] {
  const fragments = findFragments(codebase, passage);
  const explained = countExplained(codebase, passage, fragments);
  const byFile = groupBy(fragments, ({ line }) => codebase.getFile(line));
  // Of two files with the same line, such as two profiles, the one that has more of the rest was used.
  const shares = new Map(
    [...byFile].map(([file, own]) => [file, sumBy(own, ({ start, end, strength }) => (end - start) * strength ** 2)]),
  );
  const bestShare = Math.max(...shares.values());

  return [...groupBy(fragments, ({ line }) => line)].flatMap(([line, own]) => {
    const placings = own.flatMap((fragment) =>
      passage.spans.map((span) => ({ fragment, ...placeFragment(fragment, span, passage, explained) })),
    );
    const [best] = placings.sort((a, b) => b.strength * b.fragment.strength - a.strength * a.fragment.strength);
    if (!best) return [];
    const { fragment, position, placeholder } = best;
    // Short pieces such as "Attempt" and "of" prove little alone, but together they are the line.
    const companions = own.filter(
      ({ start, end }) => (start >= fragment.end || end <= fragment.start) && Math.abs(start - fragment.start) < 200,
    );
    const certainty = 1 - (1 - fragment.strength) * (1 - Math.max(0, ...companions.map(({ strength }) => strength)));
    const fileShare = 0.85 + (0.15 * (shares.get(codebase.getFile(line)) ?? 0)) / bestShare;
    const hit = {
      line,
      strength: best.strength * certainty * fileShare,
      words: passage.text.slice(fragment.start, fragment.end),
      position,
      placeholder,
    };
    const below =
      placeholder === undefined && fragment.lineAfter.trim() === "" ? findPlaceholderBelow(codebase, line) : undefined;
    return below === undefined ? [hit] : [hit, { ...hit, line: below, placeholder: codebase.getText(below) }];
  });
}

const MIN_STRENGTH = 0.2;

/** The strongest hit of each line, strongest first. */
export function findTextHits(codebase: Codebase, edit: SoughtEdit): TextHit[] {
  const passageHits = listPassages(edit).flatMap((passage) => findHitsOf(codebase, passage));
  const hits = [...passageHits, ...findNameHits(codebase, edit), ...findLengthHits(codebase, edit)].filter(
    ({ strength }) => strength >= MIN_STRENGTH,
  );
  const weakestFirst = hits.sort((a, b) => a.strength - b.strength);
  return [...new Map(weakestFirst.map((hit) => [hit.line, hit])).values()].sort((a, b) => b.strength - a.strength);
}
