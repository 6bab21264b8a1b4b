import type { BlockRun } from "@/lib/protocol/results";
import type { BlockRow, RequestColumn } from "@/lib/protocol/session-view";
import { describeOutcome } from "./block-state";
import { type Column, isFold, sameSetup } from "./columns";
import type { Lane, Outline } from "./outline";

/** Column indexes, both included. */
export interface ColumnRange {
  first: number;
  last: number;
}

/** One block, or several that were produced inside one fold and fared alike ever after. */
export interface GridRow {
  blockIndexes: [number, ...number[]];
  producedColumn: number | null;
  spans: (ColumnRange & { run: BlockRun })[];
}

/** One conversation laid out as requests by blocks. */
export interface Grid {
  columns: Column[];
  rows: GridRow[];
  /** From request index to column index. */
  columnOf: Map<number, number>;
  /** From block index to row index. */
  rowOf: Map<number, number>;
  /** Stretches of one model at one effort level, each with its first request. */
  setups: (ColumnRange & { request: RequestColumn })[];
}

function rowFor(block: BlockRow, blockIndex: number, columnOf: Map<number, number>): GridRow {
  const producedColumn = columnOf.get(block.producerIndex ?? -1) ?? null;
  const spans = block.runs.flatMap((run) => {
    const [from, last] = [columnOf.get(run.from) ?? 0, columnOf.get(run.to) ?? -1];
    const first = from === producedColumn ? from + 1 : from;
    return first <= last ? { first, last, run } : [];
  });
  return { blockIndexes: [blockIndex], producedColumn, spans };
}

function shapeOf({ producedColumn, spans }: GridRow): string {
  return `${producedColumn} ${spans.map(({ first, last, run }) => `${first}-${last} ${describeOutcome(run)}`)}`;
}

function setupsOf({ view }: Outline, columns: Column[]): Grid["setups"] {
  const setups: Grid["setups"] = [];
  for (const [index, column] of columns.entries()) {
    const [request, current] = [view.requests[column.requestIndexes[0]], setups.at(-1)];
    if (request && current && sameSetup(request, current.request)) current.last = index;
    else if (request) setups.push({ first: index, last: index, request });
  }
  return setups;
}

export function gridOf(outline: Outline, lane: Lane, columns: Column[]): Grid {
  const columnOf = new Map(columns.flatMap((column, at) => column.requestIndexes.map((index) => [index, at] as const)));
  const rows: GridRow[] = [];
  const rowOf = new Map<number, number>();
  for (const blockIndex of lane.blockIndexes) {
    const block = outline.view.blocks[blockIndex];
    if (!block) continue;
    const [row, above] = [rowFor(block, blockIndex, columnOf), rows.at(-1)];
    const joins = above && isFold(columns[row.producedColumn ?? -1]) && shapeOf(above) === shapeOf(row);
    if (joins) above.blockIndexes.push(blockIndex);
    else rows.push(row);
    rowOf.set(blockIndex, rows.length - 1);
  }
  return { columns, rows, columnOf, rowOf, setups: setupsOf(outline, columns) };
}

/** The last row that has begun by this column: the edge of the staircase. */
export function newestRowAt({ rows }: Grid, column: number): number {
  return Math.max(
    0,
    rows.findLastIndex((row) => (row.producedColumn ?? row.spans[0]?.first ?? 0) <= column),
  );
}
