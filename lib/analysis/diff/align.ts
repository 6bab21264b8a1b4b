import { diffArrays } from "diff";

/** A stretch in which two lists differ. `start` is its place in the later list. */
export interface Hunk<Member> {
  removed: Member[];
  added: Member[];
  start: number;
}

/** Past this many edits two lists are taken as wholly different. A count, unlike a timeout, gives one result everywhere. */
const MAX_EDITS = 4000;

/** Lines two lists up by key. Members with one key are the same thing, which may still have changed. */
export function align<Member>(
  before: Member[],
  after: Member[],
  keyOf: (member: Member) => string,
  maxEditLength: number = MAX_EDITS,
): { pairs: [Member, Member][]; hunks: Hunk<Member>[] } {
  const steps = diffArrays(before.map(keyOf), after.map(keyOf), { maxEditLength });
  if (!steps) return { pairs: [], hunks: [{ removed: before, added: after, start: 0 }] };

  const pairs: [Member, Member][] = [];
  const hunks: Hunk<Member>[] = [];
  let open: Hunk<Member> | null = null;
  let [left, right] = [0, 0];
  for (const { added, removed, count } of steps) {
    const leaving = added ? [] : before.slice(left, left + count);
    const arriving = removed ? [] : after.slice(right, right + count);
    if (added || removed) {
      open ??= { removed: [], added: [], start: right };
      if (hunks.at(-1) !== open) hunks.push(open);
      open.removed = open.removed.concat(leaving);
      open.added = open.added.concat(arriving);
    } else {
      open = null;
      for (const [index, member] of leaving.entries()) pairs.push([member, arriving[index] ?? member]);
    }
    left += leaving.length;
    right += arriving.length;
  }
  return { pairs, hunks };
}
