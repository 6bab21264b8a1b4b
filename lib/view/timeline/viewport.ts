import type { ColumnRange } from "./grid";

/** One axis of a scrolled list of equal cells, in pixels. `length` leaves out the sticky labels. */
export interface Axis {
  offset: number;
  length: number;
  cell: number;
  count: number;
}

const MIN_COLUMN = 26;
const MAX_COLUMN = 64;
/** The drawn range moves in steps of this many cells, so that most scroll events draw nothing anew. */
const STEP = 6;

export function columnWidthFor(length: number, count: number): number {
  // A turn number of four digits needs more room.
  const least = count >= 1000 ? MIN_COLUMN + 4 : MIN_COLUMN;
  return Math.min(MAX_COLUMN, Math.max(least, Math.floor(length / Math.max(count, 1))));
}

/** The cells to draw: those in sight and a margin. Its size depends on the window, never on the count. */
export function drawnSpan({ offset, length, cell, count }: Axis): ColumnRange {
  const first = (Math.floor(offset / cell / STEP) - 1) * STEP;
  return { first: Math.max(0, first), last: Math.min(count - 1, first + Math.ceil(length / cell) + 3 * STEP) };
}

export function overlap(a: ColumnRange, b: ColumnRange): ColumnRange | null {
  const [first, last] = [Math.max(a.first, b.first), Math.min(a.last, b.last)];
  return first <= last ? { first, last } : null;
}

export function cellsOf({ first, last }: ColumnRange): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, step) => first + step);
}

/** The offset that shows a cell: the same if it is in sight, a nudge for a neighbour, else with the cell at `anchor` (0 to 1). */
export function offsetShowing({ offset, length, cell }: Axis, index: number, anchor: number): number {
  const start = index * cell;
  const nearest = Math.min(start, Math.max(offset, start + cell - length));
  return Math.abs(nearest - offset) <= cell ? nearest : Math.max(0, cell * Math.round((start - (length - cell) * anchor) / cell));
}
