import type { ColumnRange } from "./grid";

/** One axis of a virtualised grid of equal cells, in pixels. */
export interface Axis {
  /** The scroll position. */
  offset: number;
  /** The visible length, without the sticky labels. */
  length: number;
  /** The size of one cell. */
  cell: number;
  count: number;
}

const MIN_COLUMN = 26;
const MAX_COLUMN = 64;
/** The rendered range moves in steps of this many cells, so that most scroll events cause no render. */
const STEP = 6;

export function fitColumnWidth(length: number, count: number): number {
  // A turn number of four digits needs more room.
  const minimum = count >= 1000 ? MIN_COLUMN + 4 : MIN_COLUMN;
  return Math.min(MAX_COLUMN, Math.max(minimum, Math.floor(length / Math.max(count, 1))));
}

/** Returns the cells to render: the visible cells plus a margin. Their number depends on the window, never on `count`. */
export function getDrawnRange({ offset, length, cell, count }: Axis): ColumnRange {
  const first = (Math.floor(offset / cell / STEP) - 1) * STEP;
  return { first: Math.max(0, first), last: Math.min(count - 1, first + Math.ceil(length / cell) + 3 * STEP) };
}

export function intersectRanges(a: ColumnRange, b: ColumnRange): ColumnRange | null {
  const first = Math.max(a.first, b.first);
  const last = Math.min(a.last, b.last);
  return first <= last ? { first, last } : null;
}

export function listCells({ first, last }: ColumnRange): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, step) => first + step);
}

/**
 * Returns the scroll offset that shows cell `index`. A visible cell causes no scrolling, and a cell just outside is nudged into
 * view. A cell further away is placed at `alignment`, from 0 (the start of the window) to 1 (its end).
 */
export function getOffsetToShow({ offset, length, cell }: Axis, index: number, alignment: number): number {
  const start = index * cell;
  const nearest = Math.min(start, Math.max(offset, start + cell - length));
  return Math.abs(nearest - offset) <= cell
    ? nearest
    : Math.max(0, cell * Math.round((start - (length - cell) * alignment) / cell));
}
