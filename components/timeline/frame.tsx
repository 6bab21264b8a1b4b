import type { CSSProperties, ReactNode } from "react";
import { joinClasses } from "@/components/ui/classes";
import type { ColumnRange, Grid } from "@/lib/view/timeline/grid";

/** The timeline's dimensions, in pixels. */
export const SIZES = { label: 116, row: 18, setup: 18, head: 30, outputBars: 24, cacheBars: 48 };
export const ABOVE_ROWS = SIZES.setup + SIZES.head + 3 * SIZES.row + 1;
export const BELOW_ROWS = SIZES.outputBars + SIZES.cacheBars + 1;

/** The layout that all bands (horizontal lines) of the timeline share. */
export interface Frame {
  grid: Grid;
  columnWidth: number;
  /** The columns to render: the visible columns plus a margin. */
  drawn: ColumnRange;
}

export function getRangeBox({ columnWidth }: Frame, { first, last }: ColumnRange): CSSProperties {
  return { left: SIZES.label + first * columnWidth, width: (last - first + 1) * columnWidth };
}

export function getCellBox(frame: Frame, column: number): CSSProperties {
  return getRangeBox(frame, { first: column, last: column });
}

/** Returns the x of a cell's centre, measured from the left edge of `span`. */
export function getCellCentre({ columnWidth }: Frame, span: ColumnRange, column: number): number {
  return (column - span.first + 0.5) * columnWidth;
}

export const LABEL = "sticky left-0 z-10 flex h-full items-center gap-1 whitespace-nowrap border-r pr-2 pl-3 text-[11px]";

/** One horizontal line of the timeline, with a sticky label. */
export function Band({ label, height, children }: { label: ReactNode; height: number; children: ReactNode }): ReactNode {
  return (
    <div className="relative" style={{ height }}>
      <div className={joinClasses(LABEL, "bg-surface text-muted")} style={{ width: SIZES.label }}>
        {label}
      </div>
      {children}
    </div>
  );
}
