import { memo, type ReactNode, useCallback, useMemo } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { type Column, isFold } from "@/lib/view/timeline/columns";
import type { ColumnRange, GridRow } from "@/lib/view/timeline/grid";
import { isBlockInRequest } from "@/lib/view/timeline/outline";
import { findHighlighted, pointAtBlock } from "@/lib/view/timeline/selection";
import { listCells } from "@/lib/view/timeline/viewport";
import { BlockRow } from "./block-row";
import { ColumnHeads, SetupBand } from "./column-heads";
import { type Frame, getCellBox, SIZES } from "./frame";
import { PrefixStrip } from "./prefix-strip";
import { TokenBars } from "./token-bars";

interface GridBandsProps {
  frame: Frame;
  drawnRows: ColumnRange;
  onUnfold: (column: Column) => void;
}

/** The vertical stripes that mark the selected request and the folds in every band. */
function Stripes({ frame, selected }: { frame: Frame; selected: number }): ReactNode {
  return listCells(frame.drawn).map((column) => {
    const look = column === selected ? "bg-accent/8" : "border-line-strong border-x border-dashed bg-ink/3";
    return (
      (column === selected || isFold(frame.grid.columns[column])) && (
        <div key={column} className={`pointer-events-none absolute inset-y-0 ${look}`} style={getCellBox(frame, column)} />
      )
    );
  });
}

/** The grid's content: the prefix on top, the thinking blocks in the middle and the tokens below, all on the same columns. */
export const GridBands = memo(function GridBands({ frame, drawnRows, onUnfold }: GridBandsProps): ReactNode {
  const { outline, selection, select } = useScreenState();
  const { grid, columnWidth } = frame;
  const highlighted = useMemo(() => findHighlighted(outline, selection), [outline, selection]);
  const selectedColumn = grid.columnOf.get(selection.requestIndex) ?? -1;
  const selectedRow = grid.rowOf.get(selection.blockIndex ?? -1);

  const pick = useCallback(
    ({ blockIndexes: [blockIndex] }: GridRow, columnIndex: number | null): void => {
      const block = outline.view.blocks[blockIndex];
      const column = grid.columns[columnIndex ?? -1];
      // A click on the row's label keeps the selected request if the block is in it, and else goes to where the block starts.
      const current = isBlockInRequest(block, selection.requestIndex) ? selection.requestIndex : undefined;
      const requestIndex = column?.requestIndexes[0] ?? current ?? block?.producerIndex ?? block?.runs[0]?.from;
      if (column && isFold(column)) onUnfold(column);
      else if (requestIndex !== undefined) select(pointAtBlock(blockIndex, requestIndex), { pane: "selected" });
    },
    [outline, grid, selection, select, onUnfold],
  );

  return (
    <div className="flex min-h-full min-w-full flex-col" style={{ width: SIZES.label + grid.columns.length * columnWidth }}>
      <div className="sticky top-0 z-20 border-b bg-surface">
        <Stripes frame={frame} selected={selectedColumn} />
        <SetupBand frame={frame} />
        <ColumnHeads frame={frame} onUnfold={onUnfold} />
        {(["system", "tools", "messages"] as const).map((part) => (
          <PrefixStrip key={part} frame={frame} part={part} litEdits={highlighted.edits} />
        ))}
      </div>
      <div className="relative grow" style={{ minHeight: Math.max(grid.rows.length, 2) * SIZES.row }}>
        <Stripes frame={frame} selected={selectedColumn} />
        {grid.rows.length === 0 && (
          <p className="sticky left-0 w-fit px-3 py-2 text-muted text-xs">The log shows no thinking blocks here.</p>
        )}
        {listCells(drawnRows).map((rowIndex) => {
          const row = grid.rows[rowIndex];
          return (
            row && (
              <BlockRow
                key={row.blockIndexes[0]}
                outline={outline}
                frame={frame}
                row={row}
                top={rowIndex * SIZES.row}
                lit={row.blockIndexes.some((index) => highlighted.blocks.has(index))}
                onPick={pick}
              />
            )
          );
        })}
        {selectedRow !== undefined && (
          <div
            className="pointer-events-none absolute rounded ring-2 ring-accent ring-inset"
            style={{ ...getCellBox(frame, selectedColumn), top: selectedRow * SIZES.row, height: SIZES.row }}
          />
        )}
      </div>
      <div className="sticky bottom-0 z-20 border-t bg-surface">
        <Stripes frame={frame} selected={selectedColumn} />
        <TokenBars frame={frame} measure="output" />
        <TokenBars frame={frame} measure="cache" />
      </div>
    </div>
  );
});
