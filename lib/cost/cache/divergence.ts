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
  /** `text` split into sentences, once that has been needed. */
  sentences?: string[];
}

export interface Divergence {
  /** The first block that differs, in the other call and in this one. For the tools, it is all of them. */
  before: ComparedBlock[];
  after: ComparedBlock[];
  varyingLines: CacheFaultDetail["varyingLines"];
}

/** More varying lines than this are not offered as steps, because they are not a stamp that can simply move. */
const MAX_VARYING_LINES = 10;

/** Texts that differ in more separate places are two sets of data in one format, and not one prompt with a varying part. */
const MAX_VARYING_PLACES = 8;

/** A hexadecimal or decimal run with a digit, as in a time or an id. */
const STAMP = /[0-9a-f]*\d[0-9a-f]*/gi;
/** In more differing text than this, numbers are data and not stamps. */
const MAX_STAMPED_CHARACTERS = 500;

const getText = ({ value }: OpeningBlock): string | null => asString(asObject(value).text);

export const toComparedBlock = (block: OpeningBlock): ComparedBlock => ({
  ...block,
  text: getText(block) ?? JSON.stringify(block.value),
});

const listLines = (blocks: ComparedBlock[]): string[] => blocks.flatMap(({ text }) => text.split("\n"));

function listSentences(blocks: ComparedBlock[]): string[] {
  for (const block of blocks) block.sentences ??= block.text.split(/\n|(?<=[.!?]) /);
  return blocks.flatMap(({ sentences }) => sentences ?? []);
}

const countCharacters = (texts: string[]): number => sumBy(texts, ({ length }) => length);

/** The share of `after` that `before` has too: its equal sentences, and what the others have in common apart from stamps. */
export function measureSharedText(before: ComparedBlock[], after: ComparedBlock[]): { share: number; characters: number } {
  const oldSentences = new Set(listSentences(before));
  const sentences = listSentences(after);
  const newSentences = new Set(sentences);
  const places = sentences.filter(
    (text, index) => !oldSentences.has(text) && (index === 0 || oldSentences.has(sentences[index - 1] ?? "")),
  );
  const total = countCharacters(sentences);
  if (total === 0 || places.length > MAX_VARYING_PLACES) return { share: 0, characters: 0 };

  const removed = [...oldSentences].filter((text) => !newSentences.has(text));
  const added = sentences.filter((text) => !oldSentences.has(text));
  const areStamps = Math.max(countCharacters(added), countCharacters(removed)) <= MAX_STAMPED_CHARACTERS;
  const blank = (text = ""): string => (areStamps ? text.replace(STAMP, "0") : text);
  const differing = sumBy(added.entries(), ([index, text]) => {
    const { head, tail } = findCommonEnds(blank(removed[index]), blank(text));
    // Rows of data begin and end alike too, so among many sentences only equal ones count.
    return added.length > MAX_VARYING_LINES ? text.length : blank(text).length - head - tail;
  });
  return { share: 1 - differing / total, characters: total - differing };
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
