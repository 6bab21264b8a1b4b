export type ChartCell = string | number | null;

/** The figures behind a chart. A column's label names its unit; null is a figure that is not known. */
export interface ChartTable {
  columns: string[];
  /** By label, for numbers that are not shown whole. */
  formats?: Record<string, (value: number) => string>;
  rows: ChartCell[][];
}

/** Text that a spreadsheet would run as a formula is escaped. Numbers stay numbers. */
export async function csvOf({ columns, rows }: ChartTable): Promise<string> {
  const { stringify } = await import("csv-stringify/browser/esm/sync");
  return stringify([columns, ...rows], { escape_formulas: true, bom: true });
}
