"use client";

import { Download, Sigma, Table2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Panel } from "@/components/ui/panel";
import { Table, Td, Th } from "@/components/ui/table";
import { formatInteger } from "@/lib/base/words";
import { downloadText } from "@/lib/client/download";
import type { Formula } from "@/lib/cost/figures";
import { type ChartTable, formatCsv } from "./chart-table";
import { FormulaNote } from "./formula-note";

interface ChartFrameProps {
  title: string;
  description?: ReactNode;
  /** For a cost chart: whether its figures are estimated, measured or billed. Shown as a badge. */
  kind?: keyof typeof KIND_LABELS;
  formula?: Formula;
  table: ChartTable;
  /** The link for a row of the table. */
  rowHref?: (rowIndex: number) => string;
  /** The CSV file's name, without the extension. */
  csvName: string;
  className?: string;
  children: ReactNode;
}

const KIND_LABELS = { estimate: "≈ Estimate", "partly estimated": "Partly estimated", measured: "Measured", billed: "Billed" };

/** The panel around every chart, with buttons that show the formula, show the figures as a table, and download them as CSV. */
export function ChartFrame(props: ChartFrameProps): ReactNode {
  const { title, description, kind, formula, table, rowHref, csvName, className, children } = props;
  const [showsTable, setShowsTable] = useState(false);
  const [showsFormula, setShowsFormula] = useState(false);
  const download = async (): Promise<void> => downloadText(`${csvName}.csv`, await formatCsv(table), "text/csv");
  return (
    <Panel
      title={title}
      description={description}
      className={className}
      badge={
        kind && (
          <Badge className={kind === "estimate" ? "border border-line-strong border-dashed" : ""}>{KIND_LABELS[kind]}</Badge>
        )
      }
      actions={
        <>
          {formula && (
            <Button variant="ghost" size="sm" aria-pressed={showsFormula} onClick={() => setShowsFormula(!showsFormula)}>
              <Sigma /> Formula
            </Button>
          )}
          <Button variant="ghost" size="sm" aria-pressed={showsTable} onClick={() => setShowsTable(!showsTable)}>
            <Table2 /> Table
          </Button>
          <Button variant="ghost" size="sm" onClick={download}>
            <Download /> CSV
          </Button>
        </>
      }
    >
      <div className="flex flex-col gap-2 px-3 pb-3">
        {formula && showsFormula && <FormulaNote formula={formula} />}
        {showsTable ? <FigureTable label={title} table={table} rowHref={rowHref} /> : children}
      </div>
    </Panel>
  );
}

function FigureTable({ label, table, rowHref }: { label: string } & Pick<ChartFrameProps, "table" | "rowHref">): ReactNode {
  const isNumeric = table.columns.map((_, index) => table.rows.some((row) => typeof row[index] === "number"));
  return (
    <Table label={label} className="max-h-80 rounded-md border">
      <thead className="sticky top-0 bg-surface">
        <tr>
          {table.columns.map((column, index) => (
            <Th key={index} numeric={isNumeric[index]}>
              {column}
            </Th>
          ))}
        </tr>
      </thead>
      <tbody>
        {table.rows.map((row, rowIndex) => (
          <tr key={rowIndex}>
            {table.columns.map((column, index) => {
              const cell = row[index];
              const text = typeof cell === "number" ? (table.formats?.[column] ?? formatInteger)(cell) : (cell ?? "–");
              return (
                <Td key={index} numeric={isNumeric[index]}>
                  {index === 0 && rowHref ? (
                    <a className="link" href={rowHref(rowIndex)}>
                      {text}
                    </a>
                  ) : (
                    text
                  )}
                </Td>
              );
            })}
          </tr>
        ))}
      </tbody>
    </Table>
  );
}
