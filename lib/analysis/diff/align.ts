import { diffArrays } from "diff";

/** A stretch in which two lists differ. `start` is its index in the later list. */
export interface Hunk<Member> {
  removed: Member[];
  added: Member[];
  start: number;
}

/**
 * Past this many edits, two lists count as wholly different. A count, unlike a timeout, gives the same result on every machine.
 */
const MAX_EDITS = 4000;

/**
 * Aligns two lists by key. `pairs` are the members with equal keys, which may still differ in other ways, and `hunks` are the
 * rest.
 */
export function align<Member>(
  before: Member[],
  after: Member[],
  getKey: (member: Member) => string,
  maxEditLength: number = MAX_EDITS,
): { pairs: [Member, Member][]; hunks: Hunk<Member>[] } {
  const steps = diffArrays(before.map(getKey), after.map(getKey), { maxEditLength });
  if (!steps) return { pairs: [], hunks: [{ removed: before, added: after, start: 0 }] };

  const pairs: [Member, Member][] = [];
  const hunks: Hunk<Member>[] = [];
  let openHunk: Hunk<Member> | null = null;
  let beforeIndex = 0;
  let afterIndex = 0;
  for (const { added, removed, count } of steps) {
    const leaving = added ? [] : before.slice(beforeIndex, beforeIndex + count);
    const arriving = removed ? [] : after.slice(afterIndex, afterIndex + count);
    if (added || removed) {
      openHunk ??= { removed: [], added: [], start: afterIndex };
      if (hunks.at(-1) !== openHunk) hunks.push(openHunk);
      openHunk.removed = openHunk.removed.concat(leaving);
      openHunk.added = openHunk.added.concat(arriving);
    } else {
      openHunk = null;
      for (const [index, member] of leaving.entries()) pairs.push([member, arriving[index] ?? member]);
    }
    beforeIndex += leaving.length;
    afterIndex += arriving.length;
  }
  return { pairs, hunks };
}
