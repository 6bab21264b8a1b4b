export type ChartCell = string | number | null;

/** The figures behind a chart. A column's label names its unit. A null cell is an unknown figure. */
export interface ChartTable {
  columns: string[];
  /** Number formats by column label. Other columns are rounded to whole numbers. */
  formats?: Record<string, (value: number) => string>;
  rows: ChartCell[][];
}

/** Escapes text that a spreadsheet would run as a formula, and rounds away floating-point noise such as 0.30000000000000004. */
export async function formatCsv({ columns, rows }: ChartTable): Promise<string> {
  const { stringify } = await import("csv-stringify/browser/esm/sync");
  const roundCell = (cell: ChartCell): ChartCell => (typeof cell === "number" ? Number(cell.toFixed(9)) : cell);
  return stringify([columns, ...rows.map((row) => row.map(roundCell))], { escape_formulas: true, bom: true });
}
