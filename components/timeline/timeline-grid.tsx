import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef } from "react";
import { useScreenState } from "@/components/session/screen-state";
import type { Column } from "@/lib/view/timeline/columns";
import { type Grid, newestRowAt } from "@/lib/view/timeline/grid";
import type { Outline } from "@/lib/view/timeline/outline";
import { type Selection, stepAcross, stepDown } from "@/lib/view/timeline/selection";
import { type Axis, columnWidthFor, drawnSpan, offsetShowing } from "@/lib/view/timeline/viewport";
import { ABOVE_ROWS, BELOW_ROWS, SIZES } from "./frame";
import { GridBands } from "./grid-bands";
import { OverviewStrip } from "./overview-strip";
import { useViewport } from "./use-viewport";

const STEPS_ACROSS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
  Home: Number.NEGATIVE_INFINITY,
  End: Number.POSITIVE_INFINITY,
};

function selectionAfter(key: string, outline: Outline, selection: Selection): Selection | null {
  if (key === "ArrowUp" || key === "ArrowDown") return stepDown(outline, selection, key === "ArrowUp" ? -1 : 1);
  const steps = STEPS_ACROSS[key];
  return steps ? stepAcross(outline, selection, steps) : null;
}

interface TimelineGridProps {
  grid: Grid;
  showsOverview: boolean;
  onUnfold: (column: Column) => void;
}

/** The box that scrolls. Only what is in sight is drawn, so its size in the DOM does not depend on the session's. */
export function TimelineGrid({ grid, showsOverview, onUnfold }: TimelineGridProps): ReactNode {
  const { outline, selection, select } = useScreenState();
  const box = useRef<HTMLDivElement>(null);
  const opened = useRef(false);
  const { left, top, width, height, measured } = useViewport(box);
  const columnWidth = columnWidthFor(width - SIZES.label, grid.columns.length);
  const across: Axis = { offset: left, length: width - SIZES.label, cell: columnWidth, count: grid.columns.length };
  const down: Axis = { offset: top, length: height - ABOVE_ROWS - BELOW_ROWS, cell: SIZES.row, count: grid.rows.length };

  const [{ first, last }, { first: firstRow, last: lastRow }] = [drawnSpan(across), drawnSpan(down)];
  const frame = useMemo(() => ({ grid, columnWidth, drawn: { first, last } }), [grid, columnWidth, first, last]);
  const drawnRows = useMemo(() => ({ first: firstRow, last: lastRow }), [firstRow, lastRow]);

  const showSelection = useEffectEvent((): void => {
    const column = grid.columnOf.get(selection.requestIndex) ?? 0;
    // With nothing to point at, a session opens on its first rows, which span the most turns.
    const opensQuiet = !opened.current && selection.editIndex === null;
    const row = grid.rowOf.get(selection.blockIndex ?? -1) ?? (opensQuiet ? 0 : newestRowAt(grid, column));
    opened.current = true;
    box.current?.scrollTo(offsetShowing(across, column, 0.4), offsetShowing(down, row, 0.7));
  });
  // New turns and opened folds leave the scroll position alone.
  const { requestIndex, blockIndex, editIndex } = selection;
  const target = measured && width > 0 ? `${requestIndex} ${blockIndex} ${editIndex}` : null;
  useLayoutEffect(() => {
    if (target) showSelection();
  }, [target]);

  useEffect(() => {
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true, focusVisible: false });
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const next = event.altKey || event.metaKey || event.ctrlKey ? null : selectionAfter(event.key, outline, selection);
    if (!next) return;
    event.preventDefault();
    select(next);
  }

  const requestAt = (offset: number): Column | undefined => grid.columns[Math.floor(offset / columnWidth)];
  const inSight = {
    fromIndex: requestAt(left)?.requestIndexes[0] ?? 0,
    toIndex: (requestAt(left + across.length - 1) ?? grid.columns.at(-1))?.requestIndexes.at(-1) ?? 0,
  };

  return (
    <>
      {showsOverview && <OverviewStrip {...inSight} />}
      <div
        ref={box}
        role="application"
        aria-label="Requests by thinking blocks. The arrow keys move the selection."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes the arrow keys.
        tabIndex={0}
        onKeyDown={onKeyDown}
        // A cell leaves the DOM when it scrolls away, and would take the focus with it.
        onFocus={(event) => event.currentTarget.focus({ preventScroll: true })}
        className="relative isolate resize-y select-none overflow-auto overscroll-x-contain border-t [scrollbar-width:thin] [overflow-anchor:none]"
        style={{
          minHeight: ABOVE_ROWS + BELOW_ROWS + 2 * SIZES.row,
          height: `min(${ABOVE_ROWS + BELOW_ROWS + Math.max(grid.rows.length, 2) * SIZES.row + 12}px, max(36vh, 300px))`,
        }}
      >
        <GridBands frame={frame} drawnRows={drawnRows} onUnfold={onUnfold} />
      </div>
    </>
  );
}
