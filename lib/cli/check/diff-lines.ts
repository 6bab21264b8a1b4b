import type { ShownChange } from "@/lib/protocol/results";
import { describeMoreChanges, formatDiff } from "@/lib/report/diff-text";
import { formatLabelledLine } from "../shared/terminal";

const MAX_CHANGES = 3;
/** The width is modest, because a line that wraps is separated from the `^` marks beneath it. */
const DIFF_SIZE = { places: 3, width: 100 };
const SIDE_NAMES = { removed: "was", added: "now", same: "text" };

function formatChange(change: ShownChange, showPath: boolean): string[] {
  const { move, path } = change;
  const { places, more } = formatDiff(change, DIFF_SIZE);
  const lines: string[] = [];
  if (move) lines.push(formatLabelledLine("moved", `from ${move.from} to ${move.to}`));
  else if (showPath) lines.push(formatLabelledLine("at", path));
  for (const { side, text, marks } of places.flat()) {
    lines.push(formatLabelledLine(SIDE_NAMES[side], text));
    if (marks) lines.push(formatLabelledLine("", marks));
  }
  if (more) lines.push(formatLabelledLine("", more));
  return lines;
}

/** Formats the changes of one finding for a terminal. */
export function formatChanges(changes: ShownChange[]): string[] {
  const lines = changes.slice(0, MAX_CHANGES).flatMap((change) => formatChange(change, changes.length > 1));
  if (changes.length > MAX_CHANGES) lines.push(formatLabelledLine("and", describeMoreChanges(changes.length, MAX_CHANGES)));
  return lines;
}
