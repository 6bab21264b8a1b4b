import { diffArrays } from "diff";
import { findCommonEnds } from "@/lib/base/common-ends";
import { sumBy } from "@/lib/base/maps";

/**
 * One piece of a diff as it is shown. `folded` replaces the middle of a long unchanged stretch, and `cut` that of a long changed
 * stretch. A `key` names the field that the following segments belong to, and includes its own line feed and colon.
 */
export type Segment = { kind: "same" | "removed" | "added" | "key"; text: string } | { kind: "folded" | "cut"; omitted: number };

/** The number of unchanged characters to show on each side of a change. */
const CONTEXT = 80;
const MAX_PASSAGE = 4000;
const MAX_SEGMENTS = 400;
/** Longer passages are compared by lines only. */
const MAX_BY_WORDS = 1_000_000;
const MAX_LINES = 200_000;
/** Work is bounded by a count of steps and never by the clock, so that a diff is the same on every machine. */
const MAX_STEPS = 10_000_000;
const MAX_EDITS = 500;
/**
 * In a diff by lines, at most this many runs of changed lines are diffed again by words, each with at most `MAX_EDITS_IN_LINES`
 * edits.
 */
const MAX_REFINED = 100;
const MAX_EDITS_IN_LINES = 50;

const WORD = /[\p{L}\p{N}\p{M}]/u;
const splitTokens = (text: string): string[] => text.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|./gsu) ?? [];
const splitLines = (text: string): string[] => text.split(/(?<=\n)/, MAX_LINES);

type Passage = { kind: "same" | "removed" | "added"; text: string };

const replaceWhole = (before: string, after: string): Passage[] =>
  [{ kind: "removed", text: before } as const, { kind: "added", text: after } as const].filter(({ text }) => text !== "");

function alignPieces(before: string[], after: string[], maxEdits: number): Passage[] | undefined {
  const maxEditLength = Math.min(maxEdits, Math.floor(MAX_STEPS / (before.length + after.length + 1)));
  return diffArrays(before, after, { maxEditLength })?.map(({ added, removed, value }): Passage => {
    const text = value.join("");
    if (added) return { kind: "added", text };
    return { kind: removed ? "removed" : "same", text };
  });
}

/** Two unrelated texts share only spaces and short words, and are easier to read whole than interleaved. */
function replaceIfUnrelated(passages: Passage[], before: string, after: string): Passage[] {
  const shorter = Math.min(before.length, after.length);
  const longer = Math.max(before.length, after.length);
  const shared = sumBy(passages, ({ kind, text }) => (kind === "same" && text.length > 3 ? text.length : 0));
  return longer < 40 || shared > shorter / 3 ? passages : replaceWhole(before, after);
}

/** Undefined if the texts are too long or too different to diff by words. */
function diffByWords(before: string, after: string, maxEdits: number): Passage[] | undefined {
  const shorter = Math.min(before.length, after.length);
  const longer = Math.max(before.length, after.length);
  if (shorter === 0 || shorter < Math.min(longer / 20, CONTEXT)) return replaceWhole(before, after);
  const passages = longer > MAX_BY_WORDS ? undefined : alignPieces(splitTokens(before), splitTokens(after), maxEdits);
  return passages && replaceIfUnrelated(passages, before, after);
}

/**
 * For texts in which nearly every line changed, as when line ends are converted: compares each line with the one at the same
 * index.
 */
function pairLinesInPlace(before: string[], after: string[]): Passage[] {
  return before.flatMap((line, index): Passage[] =>
    line === after[index] ? [{ kind: "same", text: line }] : replaceWhole(line, after[index] ?? ""),
  );
}

function alignLines(before: string, after: string): Passage[] | null {
  const old = splitLines(before);
  const current = splitLines(after);
  if (Math.max(old.length, current.length) === MAX_LINES) return null;
  const sameCount = old.length === current.length;
  const differOnlyAtEdges = sameCount && old.length > 1 && old.every((line, index) => line.trim() === current[index]?.trim());
  if (differOnlyAtEdges) return pairLinesInPlace(old, current);
  return alignPieces(old, current, MAX_EDITS) ?? (sameCount ? pairLinesInPlace(old, current) : replaceWhole(before, after));
}

function diffByLines(before: string, after: string): Passage[] {
  const lines = alignLines(before, after);
  if (!lines) return replaceWhole(before, after);
  const refine = (a: string, b: string): Passage[] => diffByWords(a, b, MAX_EDITS_IN_LINES) ?? replaceWhole(a, b);
  const passages: Passage[] = [];
  let refinedCount = 0;
  for (const passage of lines) {
    const previous = passages.at(-1);
    if (passage.kind === "added" && previous?.kind === "removed" && refinedCount < MAX_REFINED) {
      refinedCount++;
      passages.pop();
      passages.push(...diffBetweenCommonEnds(previous.text, passage.text, refine));
    } else passages.push(passage);
  }
  return passages;
}

/** Sets aside the whole words that two texts share at their start and end, and leaves the rest to `compare`. */
function diffBetweenCommonEnds(before: string, after: string, compare: (before: string, after: string) => Passage[]): Passage[] {
  let { head, tail } = findCommonEnds(before, after);
  const isInsideWord = (character: string | undefined): boolean =>
    character !== undefined && (WORD.test(character) || /\p{Cs}/u.test(character));
  for (let steps = 0; steps < 40 && head > 0 && isInsideWord(before[head - 1]); steps++) head--;
  for (let steps = 0; steps < 40 && tail > 0 && isInsideWord(before[before.length - tail]); steps++) tail--;
  return [
    { kind: "same", text: before.slice(0, head) },
    ...compare(before.slice(head, before.length - tail), after.slice(head, after.length - tail)),
    { kind: "same", text: before.slice(before.length - tail) },
  ];
}

function mergeAdjacent(passages: Passage[]): Passage[] {
  const runs: Passage[] = [];
  for (const { kind, text } of passages) {
    const last = runs.at(-1);
    if (last?.kind === kind) last.text += text;
    else if (text !== "") runs.push({ kind, text });
  }
  return runs;
}

/**
 * Omits the middle of a long passage. The first and last unchanged passages of a diff keep context only on the side of the
 * change.
 */
function shorten({ kind, text }: Passage, first: boolean, last: boolean): Segment[] {
  const room = kind === "same" ? CONTEXT : MAX_PASSAGE / 2;
  const head = kind === "same" && first ? 0 : room;
  const tail = kind === "same" && last ? 0 : room;
  if (text.length - head - tail < 40) return [{ kind, text }];
  // Drop the word, or the half of a surrogate pair, that the cut goes through.
  const start = text.slice(0, head).replace(/(?<=\s)\S{1,20}$|\p{Cs}$/u, "");
  const end = text.slice(text.length - tail).replace(/^\S{0,20}\s|^\p{Cs}/u, "");
  const segments: Segment[] = [
    { kind, text: start },
    { kind: kind === "same" ? "folded" : "cut", omitted: text.length - start.length - end.length },
    { kind, text: end },
  ];
  return segments.filter((segment) => !("text" in segment) || segment.text !== "");
}

/**
 * Diffs two texts by words and single other characters, so that each changed space or line end shows. `head` and `tail` are text
 * that surrounds both, and are never part of a change.
 */
export function diffWords(before: string, after: string, head = "", tail = ""): Segment[] {
  const middle = diffBetweenCommonEnds(before, after, (a, b) => diffByWords(a, b, MAX_EDITS) ?? diffByLines(a, b));
  const passages = mergeAdjacent([{ kind: "same", text: head }, ...middle, { kind: "same", text: tail }]);
  const shown = passages
    .slice(0, MAX_SEGMENTS)
    .flatMap((passage, index) => shorten(passage, index === 0, index === passages.length - 1));
  const omitted = sumBy(passages.slice(MAX_SEGMENTS), ({ text }) => text.length);
  return omitted > 0 ? [...shown, { kind: "cut", omitted }] : shown;
}

/** Shows a passage that is not compared with another. A long passage is cut in the middle. */
export const showWhole = (kind: "removed" | "added", text: string): Segment[] => shorten({ kind, text }, false, false);

/** Shows the start of a text that did not change. */
export const showUnchanged = (text: string): Segment[] => shorten({ kind: "same", text }, false, true);
