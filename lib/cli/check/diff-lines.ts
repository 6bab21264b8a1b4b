import type { ShownChange } from "@/lib/protocol/results";
import { type ChangeLayout, layOutChanges } from "@/lib/report/finding-details";
import { formatLabelledLine } from "../shared/terminal";

const SIDE_NAMES = { removed: "was", added: "now", same: "text" };

function formatChange({ move, path, places, more }: ChangeLayout, showPath: boolean): string[] {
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
  const { shown, more } = layOutChanges(changes);
  const lines = shown.flatMap((change) => formatChange(change, changes.length > 1));
  return more ? [...lines, formatLabelledLine("and", more)] : lines;
}
