import { isHarmful } from "@/lib/base/vocabulary";
import type { Outline } from "./outline";
import { pointAtEdit, pointAtFinding, type Selection } from "./selection";

function compareByTime(a: Selection, b: Selection): number {
  return a.requestIndex - b.requestIndex || (a.findingIndex ?? -1) - (b.findingIndex ?? -1);
}

/** Lists every place where thinking was lost or put at risk, in order of time. The `n` and `p` keys step through this list. */
export function listBreaks(outline: Outline): Selection[] {
  const { edits, findings } = outline.view;
  const harmfulEdits = edits.flatMap((edit, index) => (edit.harmless ? [] : pointAtEdit(outline, index)));
  const findingsWithoutEdit = findings
    .flatMap((finding, index) => (isHarmful(finding) ? pointAtFinding(outline, index) : []))
    .filter(({ editIndex }) => editIndex === null || edits[editIndex]?.harmless);
  return [...harmfulEdits, ...findingsWithoutEdit].sort(compareByTime);
}

export interface BreakPlace {
  /** The selection's position in the list, from 1. Null if the selection is not a break. */
  number: number | null;
  previous: Selection | undefined;
  next: Selection | undefined;
}

export function locateAmongBreaks(breaks: Selection[], selection: Selection): BreakPlace {
  const index = breaks.findIndex((stop) => compareByTime(stop, selection) === 0);
  return {
    number: index >= 0 ? index + 1 : null,
    previous: breaks.findLast((stop) => compareByTime(stop, selection) < 0),
    next: breaks.find((stop) => compareByTime(stop, selection) > 0),
  };
}
