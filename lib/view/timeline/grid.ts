import type { BlockRun } from "@/lib/protocol/results";
import type { BlockRow, RequestColumn } from "@/lib/protocol/session-view";
import { describeOutcome } from "./block-state";
import { type Column, hasSameSetup, isFold } from "./columns";
import type { Lane, Outline } from "./outline";

/** A range of column indexes, with both ends included. */
export interface ColumnRange {
  first: number;
  last: number;
}

/** A timeline row: one block, or several blocks that were produced inside one fold and have the same states from then on. */
export interface GridRow {
  blockIndexes: [number, ...number[]];
  producedColumn: number | null;
  spans: (ColumnRange & { run: BlockRun })[];
}

/** One conversation laid out with a column for each request and a row for each thinking block. */
export interface Grid {
  columns: Column[];
  rows: GridRow[];
  /** From request index to column index. */
  columnOf: Map<number, number>;
  /** From block index to row index. */
  rowOf: Map<number, number>;
  /** Runs of columns with the same model and effort level, each with its first request. */
  setups: (ColumnRange & { request: RequestColumn })[];
}

function buildRow(block: BlockRow, blockIndex: number, columnOf: Map<number, number>): GridRow {
  const producedColumn = columnOf.get(block.producerIndex ?? -1) ?? null;
  const spans = block.runs.flatMap((run) => {
    const from = columnOf.get(run.from) ?? 0;
    const last = columnOf.get(run.to) ?? -1;
    // A fold can hold both the producer and the first replays. Its cell shows "produced".
    const first = from === producedColumn ? from + 1 : from;
    return first <= last ? { first, last, run } : [];
  });
  return { blockIndexes: [blockIndex], producedColumn, spans };
}

/** Rows that would be drawn alike get the same key. */
function buildRowKey({ producedColumn, spans }: GridRow): string {
  return `${producedColumn} ${spans.map(({ first, last, run }) => `${first}-${last} ${describeOutcome(run)}`)}`;
}

function listSetups({ view }: Outline, columns: Column[]): Grid["setups"] {
  const setups: Grid["setups"] = [];
  for (const [index, column] of columns.entries()) {
    const request = view.requests[column.requestIndexes[0]];
    const current = setups.at(-1);
    if (request && current && hasSameSetup(request, current.request)) current.last = index;
    else if (request) setups.push({ first: index, last: index, request });
  }
  return setups;
}

export function buildGrid(outline: Outline, lane: Lane, columns: Column[]): Grid {
  const columnOf = new Map(columns.flatMap((column, at) => column.requestIndexes.map((index) => [index, at] as const)));
  const rows: GridRow[] = [];
  const rowOf = new Map<number, number>();
  for (const blockIndex of lane.blockIndexes) {
    const block = outline.view.blocks[blockIndex];
    if (!block) continue;
    const row = buildRow(block, blockIndex, columnOf);
    const above = rows.at(-1);
    const sharesRow = above && isFold(columns[row.producedColumn ?? -1]) && buildRowKey(above) === buildRowKey(row);
    if (sharesRow) above.blockIndexes.push(blockIndex);
    else rows.push(row);
    rowOf.set(blockIndex, rows.length - 1);
  }
  return { columns, rows, columnOf, rowOf, setups: listSetups(outline, columns) };
}

/** Finds the last row that starts at or before this column, which is the row to scroll to when the column is selected. */
export function findNewestRow({ rows }: Grid, column: number): number {
  return Math.max(
    0,
    rows.findLastIndex((row) => (row.producedColumn ?? row.spans[0]?.first ?? 0) <= column),
  );
}
