import type { ShownChange } from "@/lib/protocol/results";
import { diffText, moreChanges } from "@/lib/report/diff-text";
import { field } from "../shared/terminal";

const MAX_CHANGES = 3;
/** A line that wraps is parted from the marks beneath it. */
const SIZE = { places: 3, width: 100 };
const SIDES = { removed: "was", added: "now", same: "text" };

function changeLines(change: ShownChange, several: boolean): string[] {
  const { places, more } = diffText(change, SIZE);
  const { move, path } = change;
  return [
    ...(move ? [field("moved", `from ${move.from} to ${move.to}`)] : several ? [field("at", path)] : []),
    ...places.flat().flatMap(({ side, text, marks }) => [field(SIDES[side], text), ...(marks ? [field("", marks)] : [])]),
    ...(more ? [field("", more)] : []),
  ];
}

/** The changes of one finding, as lines for a terminal. */
export function diffLines(changes: ShownChange[]): string[] {
  return [
    ...changes.slice(0, MAX_CHANGES).flatMap((change) => changeLines(change, changes.length > 1)),
    ...(changes.length > MAX_CHANGES ? [field("and", moreChanges(changes.length, MAX_CHANGES))] : []),
  ];
}
