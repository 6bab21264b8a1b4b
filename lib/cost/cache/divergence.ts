import { findCommonEnds } from "@/lib/base/common-ends";
import { asObject, asString } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import type { CacheFaultDetail } from "@/lib/model/cache-faults";
import { formatPointPath, IN_TOOLS, type OpeningBlock } from "./prompt";

/**
 * Compares how two conversations open. The cache needs an exact match from the start, so two system prompts of 4,000 tokens that
 * differ only in a clock share no entry at all. This file finds the first difference, and how much after it is the same again.
 */

/** An `OpeningBlock` with the text by which it is compared. */
export interface ComparedBlock extends OpeningBlock {
  text: string;
}

export interface Divergence {
  /** The first block that differs, in the other call and in this one. For the tools, it is all of them. */
  before: ComparedBlock[];
  after: ComparedBlock[];
  varyingLines: CacheFaultDetail["varyingLines"];
}

/** More varying lines than this are not offered as steps, because they are not a stamp that can simply move. */
const MAX_VARYING_LINES = 10;

/** A hexadecimal or decimal run with a digit, as in a time or an id. */
const STAMP = /[0-9a-f]*\d[0-9a-f]*/gi;
/** Longer runs are data and not stamps, and would make `STAMP` slow. */
const LONG_RUN = /[0-9a-f]{65}/i;

const getText = ({ value }: OpeningBlock): string | null => asString(asObject(value).text);

export const toComparedBlock = (block: OpeningBlock): ComparedBlock => ({
  ...block,
  text: getText(block) ?? JSON.stringify(block.value),
});

const listLines = (blocks: ComparedBlock[]): string[] => blocks.flatMap(({ text }) => text.split("\n"));
const blankStamps = (text: string): string => (LONG_RUN.test(text) ? text : text.replace(STAMP, "0"));

/** The share of `after` that `before` has too: its equal lines, and what the other lines have in common apart from stamps. */
export function measureSharedText(before: ComparedBlock[], after: ComparedBlock[]): { share: number; characters: number } {
  const oldLines = new Set(listLines(before));
  const newLines = new Set(listLines(after));
  const total = sumBy(newLines, ({ length }) => length);
  const removed = [...oldLines].filter((line) => !newLines.has(line));
  const added = [...newLines].filter((line) => !oldLines.has(line));
  const differing = sumBy(added.entries(), ([index, line]) => {
    const blanked = blankStamps(line);
    const { head, tail } = findCommonEnds(blankStamps(removed[index] ?? ""), blanked);
    return blanked.length - head - tail;
  });
  return { share: total > 0 ? 1 - differing / total : 0, characters: total - differing };
}

/** The index of the first block of `after` that differs from the block in its place in `before`, or -1. */
export function findFirstDifferentBlock(before: ComparedBlock[], after: ComparedBlock[]): number {
  return after.findIndex(({ message, text }, index) => before[index]?.message !== message || before[index].text !== text);
}

function listVaryingLines(before: ComparedBlock[], after: ComparedBlock[]): Divergence["varyingLines"] {
  const oldLines = new Set(listLines(before));
  const varying = after.map((block) => ({
    block,
    lines: listLines([block]).filter((line) => line.trim() && !oldLines.has(line)),
  }));
  const changed = varying.filter(({ lines }) => lines.length > 0);
  const varyingLength = sumBy(changed, ({ lines }) => lines.join("").length);
  const canMove =
    changed.every(({ block }) => getText(block) !== null && block.message === after.at(-1)?.message) &&
    sumBy(changed, ({ lines }) => lines.length) <= MAX_VARYING_LINES &&
    varyingLength < sumBy(after, ({ text }) => text.length) * 0.75;
  return canMove ? changed.map(({ block, lines }) => ({ path: formatPointPath(block), lines })) : [];
}

/** `before` and `after` start at the first block that differs. */
export function describeDivergence(before: ComparedBlock[], after: ComparedBlock[]): Divergence {
  const isInTools = [before[0], after[0]].some((block) => block?.message === IN_TOOLS);
  const selectShown = (blocks: ComparedBlock[]): ComparedBlock[] =>
    isInTools ? blocks.filter(({ message }) => message === IN_TOOLS) : blocks.slice(0, 1);
  return {
    before: selectShown(before),
    after: selectShown(after),
    varyingLines: isInTools ? [] : listVaryingLines(before, after),
  };
}
