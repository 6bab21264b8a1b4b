export type ChartCell = string | number | null;

/** The figures behind a chart. A column's label names its unit; null is a figure that is not known. */
export interface ChartTable {
  columns: string[];
  /** By label, for numbers that are not shown whole. */
  formats?: Record<string, (value: number) => string>;
  rows: ChartCell[][];
}

/** Text that a spreadsheet would run as a formula is escaped. Numbers stay numbers, without the noise that sums of floats leave. */
export async function csvOf({ columns, rows }: ChartTable): Promise<string> {
  const { stringify } = await import("csv-stringify/browser/esm/sync");
  const tidy = (cell: ChartCell): ChartCell => (typeof cell === "number" ? Number(cell.toFixed(9)) : cell);
  return stringify([columns, ...rows.map((row) => row.map(tidy))], { escape_formulas: true, bom: true });
}
