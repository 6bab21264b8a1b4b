import {
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { useScreenState } from "@/components/session/screen-state";
import type { Column } from "@/lib/view/timeline/columns";
import { findNewestRow, type Grid } from "@/lib/view/timeline/grid";
import type { Outline } from "@/lib/view/timeline/outline";
import { type Selection, stepAcross, stepDown } from "@/lib/view/timeline/selection";
import { type Axis, fitColumnWidth, getDrawnRange, getOffsetToShow } from "@/lib/view/timeline/viewport";
import { ABOVE_ROWS, BELOW_ROWS, SIZES } from "./frame";
import { GridBands } from "./grid-bands";
import { OverviewStrip } from "./overview-strip";

interface Viewport {
  left: number;
  top: number;
  width: number;
  height: number;
  measured: boolean;
}

/** The size assumed for server rendering, and until the box has been measured. */
const DEFAULT_VIEWPORT: Viewport = { left: 0, top: 0, width: 1280, height: 320, measured: false };

/** Tracks the scroll position and the size of a scrolling box. */
function useViewport(box: RefObject<HTMLElement | null>): Viewport {
  const [viewport, setViewport] = useState(DEFAULT_VIEWPORT);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const measure = (): void =>
      setViewport({
        left: element.scrollLeft,
        top: element.scrollTop,
        width: element.clientWidth,
        height: element.clientHeight,
        measured: true,
      });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", measure);
    };
  }, [box]);
  return viewport;
}

const STEPS_ACROSS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
  Home: Number.NEGATIVE_INFINITY,
  End: Number.POSITIVE_INFINITY,
};

function applyKey(key: string, outline: Outline, selection: Selection): Selection | null {
  if (key === "ArrowUp" || key === "ArrowDown") return stepDown(outline, selection, key === "ArrowUp" ? -1 : 1);
  const steps = STEPS_ACROSS[key];
  return steps ? stepAcross(outline, selection, steps) : null;
}

interface TimelineGridProps {
  grid: Grid;
  showsOverview: boolean;
  onUnfold: (column: Column) => void;
}

/** The scrolling grid. It is virtualised: only visible cells are rendered, so the DOM stays small however long the session is. */
export function TimelineGrid({ grid, showsOverview, onUnfold }: TimelineGridProps): ReactNode {
  const { outline, selection, select } = useScreenState();
  const box = useRef<HTMLDivElement>(null);
  const hasOpened = useRef(false);
  const { left, top, width, height, measured } = useViewport(box);
  const columnWidth = fitColumnWidth(width - SIZES.label, grid.columns.length);
  const across: Axis = { offset: left, length: width - SIZES.label, cell: columnWidth, count: grid.columns.length };
  const down: Axis = { offset: top, length: height - ABOVE_ROWS - BELOW_ROWS, cell: SIZES.row, count: grid.rows.length };

  const { first, last } = getDrawnRange(across);
  const { first: firstRow, last: lastRow } = getDrawnRange(down);
  const frame = useMemo(() => ({ grid, columnWidth, drawn: { first, last } }), [grid, columnWidth, first, last]);
  const drawnRows = useMemo(() => ({ first: firstRow, last: lastRow }), [firstRow, lastRow]);

  const showSelection = useEffectEvent((): void => {
    const column = grid.columnOf.get(selection.requestIndex) ?? 0;
    // A session with no selected edit opens on its first rows, which span the most turns.
    const opensAtTop = !hasOpened.current && selection.editIndex === null;
    const row = grid.rowOf.get(selection.blockIndex ?? -1) ?? (opensAtTop ? 0 : findNewestRow(grid, column));
    hasOpened.current = true;
    box.current?.scrollTo(getOffsetToShow(across, column, 0.4), getOffsetToShow(down, row, 0.7));
  });
  // Scroll only when the selection changes. New turns and opened folds leave the scroll position alone.
  const { requestIndex, blockIndex, editIndex } = selection;
  const scrollKey = measured && width > 0 ? `${requestIndex} ${blockIndex} ${editIndex}` : null;
  useLayoutEffect(() => {
    if (scrollKey) showSelection();
  }, [scrollKey]);

  useEffect(() => {
    if (document.activeElement === document.body) box.current?.focus({ preventScroll: true, focusVisible: false });
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const next = event.altKey || event.metaKey || event.ctrlKey ? null : applyKey(event.key, outline, selection);
    if (!next) return;
    event.preventDefault();
    select(next);
  }

  const findColumn = (offset: number): Column | undefined => grid.columns[Math.floor(offset / columnWidth)];
  const inSight = {
    fromIndex: findColumn(left)?.requestIndexes[0] ?? 0,
    toIndex: (findColumn(left + across.length - 1) ?? grid.columns.at(-1))?.requestIndexes.at(-1) ?? 0,
  };

  return (
    <>
      {showsOverview && <OverviewStrip {...inSight} />}
      <div
        ref={box}
        role="application"
        aria-label="Requests by thinking blocks. The arrow keys move the selection."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the grid handles the arrow keys.
        tabIndex={0}
        onKeyDown={onKeyDown}
        // Keep the focus on the grid. A cell leaves the DOM when it scrolls out of view, and the focus would be lost with it.
        onFocus={(event) => event.currentTarget.focus({ preventScroll: true })}
        className="relative isolate resize-y select-none overflow-auto overscroll-x-contain border-t [scrollbar-width:thin] [overflow-anchor:none]"
        style={{
          minHeight: ABOVE_ROWS + BELOW_ROWS + 2 * SIZES.row,
          height: `min(${ABOVE_ROWS + BELOW_ROWS + Math.max(grid.rows.length, 2) * SIZES.row + 12}px, max(36vh + 24px, 324px))`,
        }}
      >
        <GridBands frame={frame} drawnRows={drawnRows} onUnfold={onUnfold} />
      </div>
    </>
  );
}
