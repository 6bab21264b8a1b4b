import { diffArrays } from "diff";
import { sumOf } from "@/lib/base/maps";
import { commonEnds } from "./change";

/**
 * A diff. Long unchanged stretches are folded, and long changed ones cut, to `omitted` characters. A `key` names the field
 * of a structured value that the segments after it are about, and brings its own line feed and colon.
 */
export type Segment = { kind: "same" | "removed" | "added" | "key"; text: string } | { kind: "folded" | "cut"; omitted: number };

const CONTEXT = 80;
const MAX_PASSAGE = 4000;
const MAX_SEGMENTS = 400;
/** Longer passages are compared by lines only. */
const MAX_BY_WORDS = 1_000_000;
const MAX_LINES = 200_000;
/** Work is bounded by a count of steps and never by the clock, so that a diff is the same on every machine. */
const MAX_STEPS = 10_000_000;
const MAX_EDITS = 500;
/** Of the runs of changed lines, so many are compared by words, each with so many edits. */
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
  return diffArrays(before, after, { maxEditLength })?.map(
    ({ added, removed, value }): Passage => ({ kind: added ? "added" : removed ? "removed" : "same", text: value.join("") }),
  );
}

/** Two unrelated texts share only spaces and short words, and read better whole. */
function replaceIfUnrelated(passages: Passage[], before: string, after: string): Passage[] {
  const [shorter, longer] = [Math.min(before.length, after.length), Math.max(before.length, after.length)];
  const shared = sumOf(passages, ({ kind, text }) => (kind === "same" && text.length > 3 ? text.length : 0));
  return longer < 40 || shared > shorter / 3 ? passages : replaceWhole(before, after);
}

function diffByWords(before: string, after: string, maxEdits: number): Passage[] | undefined {
  const [shorter, longer] = [Math.min(before.length, after.length), Math.max(before.length, after.length)];
  if (shorter === 0 || shorter < Math.min(longer / 20, CONTEXT)) return replaceWhole(before, after);
  const passages = longer > MAX_BY_WORDS ? undefined : alignPieces(splitTokens(before), splitTokens(after), maxEdits);
  return passages && replaceIfUnrelated(passages, before, after);
}

/** Where nearly every line changed, as with new line ends, each is held against the one in its place. */
function pairLinesInPlace(before: string[], after: string[]): Passage[] {
  return before.flatMap((line, index): Passage[] =>
    line === after[index] ? [{ kind: "same", text: line }] : replaceWhole(line, after[index] ?? ""),
  );
}

function diffByLines(before: string, after: string): Passage[] {
  const [old, current] = [splitLines(before), splitLines(after)];
  if (Math.max(old.length, current.length) === MAX_LINES) return replaceWhole(before, after);
  const inPlace = old.length === current.length && old.length > 1 && old.every((line, at) => line.trim() === current[at]?.trim());
  const lines = inPlace ? pairLinesInPlace(old, current) : alignPieces(old, current, MAX_EDITS);
  const passages: Passage[] = [];
  let refined = 0;
  for (const passage of lines ?? (old.length === current.length ? pairLinesInPlace(old, current) : replaceWhole(before, after))) {
    const gone = passage.kind === "added" && passages.at(-1)?.kind === "removed" && refined++ < MAX_REFINED && passages.pop();
    if (!gone) passages.push(passage);
    else
      passages.push(
        ...diffBetweenCommonEnds(gone.text, passage.text, (a, b) => diffByWords(a, b, MAX_EDITS_IN_LINES) ?? replaceWhole(a, b)),
      );
  }
  return passages;
}

/** Sets aside what two texts share at their ends, in whole words, and leaves the rest to `compare`. */
function diffBetweenCommonEnds(before: string, after: string, compare: (before: string, after: string) => Passage[]): Passage[] {
  let { head, tail } = commonEnds(before, after);
  const splits = (character: string | undefined): boolean =>
    character !== undefined && (WORD.test(character) || /\p{Cs}/u.test(character));
  for (let steps = 0; steps < 40 && head > 0 && splits(before[head - 1]); steps++) head--;
  for (let steps = 0; steps < 40 && tail > 0 && splits(before[before.length - tail]); steps++) tail--;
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

function shorten({ kind, text }: Passage, first: boolean, last: boolean): Segment[] {
  const room = kind === "same" ? CONTEXT : MAX_PASSAGE / 2;
  const [head, tail] = kind === "same" ? [first ? 0 : room, last ? 0 : room] : [room, room];
  if (text.length - head - tail < 40) return [{ kind, text }];
  // Without the word, or the half of a surrogate pair, that the cut goes through.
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
 * Words and single other characters are compared, so that each changed space or line end shows. `head` and `tail` stand
 * around both texts, and no part of them is taken for a change.
 */
export function diffWords(before: string, after: string, head = "", tail = ""): Segment[] {
  const middle = diffBetweenCommonEnds(before, after, (a, b) => diffByWords(a, b, MAX_EDITS) ?? diffByLines(a, b));
  const passages = mergeAdjacent([{ kind: "same", text: head }, ...middle, { kind: "same", text: tail }]);
  const shown = passages
    .slice(0, MAX_SEGMENTS)
    .flatMap((passage, index) => shorten(passage, index === 0, index === passages.length - 1));
  const omitted = sumOf(passages.slice(MAX_SEGMENTS), ({ text }) => text.length);
  return omitted > 0 ? [...shown, { kind: "cut", omitted }] : shown;
}

/** A passage that is not compared with another, cut if it is long. */
export const showWhole = (kind: "removed" | "added", text: string): Segment[] => shorten({ kind, text }, false, false);

/** The start of a text that did not change. */
export const showUnchanged = (text: string): Segment[] => shorten({ kind: "same", text }, false, true);
