import { diffArrays } from "diff";
import { commonEnds } from "./change";

/** A word diff. Long unchanged stretches are folded, and long changed ones cut, to `omitted` characters. */
export type Segment = { kind: "same" | "removed" | "added"; text: string } | { kind: "folded" | "cut"; omitted: number };

const CONTEXT = 80;
const MAX_PASSAGE = 4000;
const MAX_SEGMENTS = 400;
/** Longer passages are shown as removed and added whole. */
const MAX_DIFFED = 200_000;

const WORD = /[\p{L}\p{N}]/u;
const tokensOf = (text: string): string[] => text.match(/[\p{L}\p{N}]+|./gsu) ?? [];

type Passage = Extract<Segment, { text: string }>;

function passagesOf(before: string, after: string): Passage[] {
  const whole: Passage[] = [
    { kind: "removed", text: before },
    { kind: "added", text: after },
  ];
  const [shorter, longer] = [Math.min(before.length, after.length), Math.max(before.length, after.length)];
  if (longer > MAX_DIFFED || shorter < longer / 20) return whole;
  const steps = diffArrays(tokensOf(before), tokensOf(after), { timeout: 250 });
  const passages = steps?.map(
    ({ added, removed, value }): Passage => ({ kind: added ? "added" : removed ? "removed" : "same", text: value.join("") }),
  );
  // Two unrelated texts share only spaces and short words, and read better whole.
  const shared = passages?.reduce((sum, { kind, text }) => sum + (kind === "same" && text.length > 3 ? text.length : 0), 0) ?? 0;
  return passages && (longer < 40 || shared > shorter / 3) ? passages : whole;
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

/** Words and single other characters are compared, so that each changed space or line end shows. */
export function wordDiff(before: string, after: string): Segment[] {
  let { head, tail } = commonEnds(before, after);
  const splits = (character: string | undefined): boolean =>
    character !== undefined && (WORD.test(character) || /\p{Cs}/u.test(character));
  for (let steps = 0; steps < 40 && head > 0 && splits(before[head - 1]); steps++) head--;
  for (let steps = 0; steps < 40 && tail > 0 && splits(before[before.length - tail]); steps++) tail--;

  const ends = [before.slice(0, head), before.slice(before.length - tail)].map((text): Passage => ({ kind: "same", text }));
  const passages = ends
    .toSpliced(1, 0, ...passagesOf(before.slice(head, before.length - tail), after.slice(head, after.length - tail)))
    .filter(({ text }) => text !== "");
  const shown = passages
    .slice(0, MAX_SEGMENTS)
    .flatMap((passage, index) => shorten(passage, index === 0, index === passages.length - 1));
  const omitted = passages.slice(MAX_SEGMENTS).reduce((sum, { text }) => sum + text.length, 0);
  return omitted > 0 ? [...shown, { kind: "cut", omitted }] : shown;
}
