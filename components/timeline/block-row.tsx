import { type MouseEvent, memo, type ReactNode } from "react";
import { joinClasses } from "@/components/ui/classes";
import { capitalise } from "@/lib/base/words";
import type { BlockRun } from "@/lib/protocol/results";
import { describeOutcome, getBlockState, isPredicted } from "@/lib/view/timeline/block-state";
import type { ColumnRange, GridRow } from "@/lib/view/timeline/grid";
import { nameBlocks, nameTurnRange } from "@/lib/view/timeline/names";
import type { Outline } from "@/lib/view/timeline/outline";
import { intersectRanges, listCells } from "@/lib/view/timeline/viewport";
import { type Frame, getCellCentre, getRangeBox, LABEL, SIZES } from "./frame";
import { BANDS, DISAGREEMENT, Stamps } from "./glyphs";

interface BlockRowProps {
  outline: Outline;
  frame: Frame;
  row: GridRow;
  top: number;
  /** Whether the selection highlights this row. */
  lit: boolean;
  /** `column` is null if the row's label was clicked. */
  onPick: (row: GridRow, column: number | null) => void;
}

interface RunCellsProps extends Pick<BlockRowProps, "frame"> {
  span: ColumnRange;
  /** Null for the cell in which the block was produced. */
  run: BlockRun | null;
  name: string;
  /** Whether the neighbouring cells belong to this row too, so that the connecting line continues. */
  joins: { before: boolean; after: boolean };
  onPick: (column: number) => void;
}

/**
 * Draws a whole run of cells as one element, to keep the DOM small. The clicked column is computed from the pointer's position.
 */
function RunCells({ frame, span, run, name, joins, onPick }: RunCellsProps): ReactNode {
  const shown = intersectRanges(span, frame.drawn);
  if (!shown) return null;
  const state = run ? getBlockState(run) : "produced";
  const xs = listCells(shown).map((column) => getCellCentre(frame, shown, column));
  const y = SIZES.row / 2;
  const half = frame.columnWidth / 2;
  const connectors = xs.flatMap((x, order) => [
    order > 0 || joins.before ? `M${x - 7} ${y}H${x - half}` : "",
    order < xs.length - 1 || joins.after ? `M${x + 7} ${y}H${x + half}` : "",
  ]);

  function pick(event: MouseEvent): void {
    const steps = Math.floor((event.clientX - event.currentTarget.getBoundingClientRect().left) / frame.columnWidth);
    onPick((shown?.first ?? 0) + Math.min(Math.max(steps, 0), xs.length - 1));
  }

  return (
    <button
      type="button"
      tabIndex={-1}
      title={name}
      aria-label={name}
      style={getRangeBox(frame, shown)}
      className={joinClasses(
        "absolute top-0 h-full border-transparent border-y bg-clip-padding",
        run?.reported && BANDS[state],
        run?.disagrees && DISAGREEMENT,
      )}
      onClick={pick}
    >
      <svg aria-hidden="true" className="-mt-px w-full" height={SIZES.row}>
        <path
          d={connectors.join("")}
          className="stroke-line-strong"
          strokeDasharray={run && isPredicted(run) ? "1 3" : undefined}
        />
        <Stamps shape={state} xs={xs} y={y} bold={run?.reported !== undefined} />
      </svg>
    </button>
  );
}

export const BlockRow = memo(function BlockRow({ outline, frame, row, top, lit, onPick }: BlockRowProps): ReactNode {
  const { producedColumn, spans, blockIndexes } = row;
  const label = nameBlocks(outline, blockIndexes);
  const runs = [...(producedColumn === null ? [] : [{ first: producedColumn, last: producedColumn, run: null }]), ...spans];
  const nameRange = ({ first, last }: ColumnRange): string =>
    nameTurnRange(
      outline,
      frame.grid.columns[first]?.requestIndexes[0] ?? 0,
      frame.grid.columns[last]?.requestIndexes.at(-1) ?? 0,
    );

  return (
    <div className="absolute inset-x-0 hover:bg-ink/4" style={{ top, height: SIZES.row }}>
      <button
        type="button"
        tabIndex={-1}
        aria-pressed={lit}
        style={{ width: SIZES.label }}
        className={joinClasses(LABEL, "tabular-nums", lit ? "bg-accent-soft font-medium text-accent" : "bg-surface text-muted")}
        onClick={() => onPick(row, null)}
      >
        {label}
      </button>
      {runs.map(({ run, ...span }, order) => (
        <RunCells
          key={span.first}
          frame={frame}
          span={span}
          run={run}
          name={`${capitalise(label)} at ${nameRange(span)}: ${run ? describeOutcome(run) : "produced"}`}
          joins={{ before: runs[order - 1]?.last === span.first - 1, after: runs[order + 1]?.first === span.last + 1 }}
          onPick={(column) => onPick(row, column)}
        />
      ))}
    </div>
  );
});
