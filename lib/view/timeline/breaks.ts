import { isHarmful } from "@/lib/model/vocabulary";
import type { Outline } from "./outline";
import { atEdit, atFinding, type Selection } from "./selection";

function inOrder(a: Selection, b: Selection): number {
  return a.requestIndex - b.requestIndex || (a.findingIndex ?? -1) - (b.findingIndex ?? -1);
}

/** Every place in the session where reasoning was lost or put at risk, in order of time. */
export function breaksOf(outline: Outline): Selection[] {
  const { edits, findings } = outline.view;
  const edited = edits.flatMap((edit, index) => (edit.harmless ? [] : atEdit(outline, index)));
  const unedited = findings
    .flatMap((finding, index) => (isHarmful(finding) ? atFinding(outline, index) : []))
    .filter(({ editIndex }) => editIndex === null || edits[editIndex]?.harmless);
  return [...edited, ...unedited].sort(inOrder);
}

export interface BreakPlace {
  /** Counts from 1; null where the selection is no break. */
  number: number | null;
  previous: Selection | undefined;
  next: Selection | undefined;
}

export function placeAmong(breaks: Selection[], selection: Selection): BreakPlace {
  return {
    number: breaks.findIndex((stop) => inOrder(stop, selection) === 0) + 1 || null,
    previous: breaks.findLast((stop) => inOrder(stop, selection) < 0),
    next: breaks.find((stop) => inOrder(stop, selection) > 0),
  };
}
