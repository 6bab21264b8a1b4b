import { getOrCreate, groupBy, sumBy } from "@/lib/base/maps";
import { blankEscapes, type Codebase, listWords } from "../code/codebase";
import type { SourceFile } from "../files/source-file";
import { type Fragment, findFragments } from "./fragments";
import type { EditPassage, TextSpan } from "./passages";
import { findPlaceholderBelow, readPlaceholderAfter, readPlaceholderBefore } from "./placeholders";
import type { TextHit } from "./text-hit";

/**
 * Decides which of the lines that wrote a passage wrote the part that changed.
 *
 * Every line of a prompt's template matches the prompt. The line that matters is the one whose words stand next to the change,
 * and "next to" ignores text that is in no source file. So if a list of files grows by its 40th entry, the heading "Files:" is
 * still next to the change, and the sentence before that heading is not.
 */

/** A fragment this strong is taken to be where its text comes from. */
const WRITING_STRENGTH = 0.6;
/** Each time that this many characters of other source lie between, a fragment's claim to be next to the change falls to a third. */
const CHARACTERS_PER_STEP = 25;
/** Fragments of one line that lie this close in the passage confirm each other. */
const COMPANION_DISTANCE = 200;

type Placing = Pick<TextHit, "strength" | "position" | "placeholder">;

/** For each position of a text, how many of the characters before it lie in one of the fragments. */
function countCovered(length: number, fragments: Fragment[]): Uint32Array {
  const counts = new Uint32Array(length + 1);
  for (const { start, end, strength } of fragments) if (strength >= WRITING_STRENGTH) counts.fill(1, start + 1, end + 1);
  for (let index = 1; index <= length; index++) counts[index] = (counts[index] as number) + (counts[index - 1] as number);
  return counts;
}

class PassageSearch {
  private readonly fragments: Fragment[];
  private readonly fragmentsByFile: Map<SourceFile, Fragment[]>;
  private readonly coveredByAny: Uint32Array;
  private readonly coveredByFile = new Map<SourceFile, Uint32Array>();

  constructor(
    private readonly codebase: Codebase,
    private readonly passage: EditPassage,
  ) {
    this.fragments = findFragments(codebase, passage);
    this.fragmentsByFile = groupBy(this.fragments, ({ line }) => codebase.getFile(line));
    const written = this.fragments.filter(({ line }) => ["code", "template", "build"].includes(codebase.getFile(line).role));
    this.coveredByAny = countCovered(passage.text.length, written);
  }

  listHits(): TextHit[] {
    // Of two files with the same line, such as two profiles, the one that has more of the rest was probably used.
    const measureShare = (fragments: Fragment[]): number =>
      sumBy(fragments, ({ start, end, strength }) => (end - start) * strength ** 2);
    const bestShare = Math.max(...[...this.fragmentsByFile.values()].map(measureShare));
    return [...this.fragmentsByFile.values()].flatMap((ofFile) => {
      const fileWeight = 0.85 + (0.15 * measureShare(ofFile)) / bestShare;
      const hits = [...groupBy(ofFile, ({ line }) => line).values()].flatMap((ofLine) => this.listHitsOfLine(ofLine));
      return hits.map((hit) => ({ ...hit, strength: hit.strength * fileWeight }));
    });
  }

  private listHitsOfLine(fragments: Fragment[]): TextHit[] {
    const placings = fragments.flatMap((fragment) =>
      this.passage.spans.map((span) => ({ fragment, ...this.place(fragment, span) })),
    );
    const [best] = placings.sort((a, b) => b.strength * b.fragment.strength - a.strength * a.fragment.strength);
    if (!best) return [];
    const { fragment, ...placing } = best;
    // Short pieces such as "Attempt" and "of" prove little alone, but together they are the line.
    const companions = fragments.filter(
      ({ start, end }) =>
        (start >= fragment.end || end <= fragment.start) && Math.abs(start - fragment.start) < COMPANION_DISTANCE,
    );
    const certainty = 1 - (1 - fragment.strength) * (1 - Math.max(0, ...companions.map(({ strength }) => strength)));
    const words = this.passage.text.slice(fragment.start, fragment.end);
    const hit = { ...placing, line: fragment.line, strength: placing.strength * certainty * this.weighSurplus(fragment), words };
    const below = findPlaceholderBelow(this.codebase, fragment);
    if (below === undefined || hit.placeholder !== undefined) return [hit];
    const placeholderHit = { ...hit, line: below, heading: hit.line, placeholder: this.codebase.getText(below) };
    return [placeholderHit, { ...hit, strength: hit.strength * 0.9 }];
  }

  /** If the fragment's own literal has words that the passage lacks, the line wrote some other text, such as a mail. */
  private weighSurplus({ line, lineBefore, lineAfter }: Fragment): number {
    if (!this.codebase.isCode(line)) return 1;
    const literal = `${lineBefore.split(/["'`]/).at(-1)} ${blankEscapes(lineAfter).split(/["'`]/)[0]}`;
    const words = listWords(literal.replace(/[$#]?\{[^}]*\}?|^[^{]*\}|\\\([^)]*\)|[$%]\S+/g, " "));
    const surplus = words.filter((word) => !this.passage.text.includes(word)).length;
    return 1 / (1 + 0.15 * Math.max(0, surplus - 1));
  }

  private place(fragment: Fragment, span: TextSpan): Placing {
    const { isTemplate, isRearranged } = this.passage;
    const overlap = Math.min(fragment.end, span.end) - Math.max(fragment.start, span.start);
    if (overlap <= 0) return isTemplate ? this.placeBeside(fragment, span) : { strength: 0, position: "beside" };
    // A line that wrote the unchanged text may run a little into the change by chance.
    const isMostlyUnchanged = overlap < Math.min((fragment.end - fragment.start) / 2, span.end - span.start);
    if (isRearranged || (isMostlyUnchanged && !isTemplate)) return { strength: 0, position: "within" };
    // Of a long change, the first and last words are a wrapper. Those in the middle, or after another file's, are what it wraps.
    const depth = Math.min(Math.max(0, fragment.start - span.start), Math.max(0, span.end - fragment.end) + 20);
    const opening = { start: span.start, end: fragment.start };
    const isWrapped =
      !this.fragmentsByFile.get(this.codebase.getFile(fragment.line))?.some(({ start }) => start <= span.start) &&
      this.countSourceIn(opening, undefined) > 0;
    return {
      strength: (0.55 + 0.45 * Math.exp(-depth / CHARACTERS_PER_STEP)) * (isWrapped ? 0.65 : 1),
      position: "within",
      placeholder: readPlaceholderAfter(fragment) ?? readPlaceholderBefore(fragment),
    };
  }

  private placeBeside(fragment: Fragment, span: TextSpan): Placing {
    const isBefore = fragment.start < span.start;
    const gap = isBefore ? { start: fragment.end, end: span.start } : { start: span.end, end: fragment.start };
    const isSameLine = !this.passage.text.slice(gap.start - Number(!isBefore), gap.end + Number(isBefore)).includes("\n");
    const placeholder = isBefore ? readPlaceholderAfter(fragment) : readPlaceholderBefore(fragment);
    const takesValue = placeholder !== undefined || (isBefore && findPlaceholderBelow(this.codebase, fragment) !== undefined);

    // The words before a value announce it. Those after it, on another line, are often just the next sentence.
    const sideOnSameLine = isBefore ? 1 : 0.78;
    const sideOnOtherLine = isBefore || takesValue ? 0.72 : 0.35;
    // Where the other side has more text, any two lines meet. Only one that takes a value could have put text there.
    const seam = span.start === span.end && !takesValue ? 0.6 : 1;
    const between = this.countSourceIn(gap, takesValue ? this.codebase.getFile(fragment.line) : undefined);
    const nearness = Math.exp(-between / CHARACTERS_PER_STEP) * (0.8 + 0.2 * Math.exp(-Math.max(0, gap.end - gap.start) / 100));
    return { strength: (isSameLine ? sideOnSameLine : sideOnOtherLine) * seam * nearness, position: "beside", placeholder };
  }

  /** Counts a gap's characters that stand in the source. After a placeholder of `file`, other files' text may well be its value. */
  private countSourceIn({ start, end }: TextSpan, file: SourceFile | undefined): number {
    const count = (covered: Uint32Array): number => Math.max(0, (covered[end] ?? 0) - (covered[start] ?? 0));
    if (!file) return count(this.coveredByAny);
    const ofFile = getOrCreate(this.coveredByFile, file, () =>
      countCovered(this.passage.text.length, this.fragmentsByFile.get(file) ?? []),
    );
    return count(ofFile) + Math.min(count(this.coveredByAny) / 10, CHARACTERS_PER_STEP / 2);
  }
}

export const findPassageHits = (codebase: Codebase, passage: EditPassage): TextHit[] =>
  new PassageSearch(codebase, passage).listHits();
