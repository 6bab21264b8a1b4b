import type { ReactNode } from "react";
import { Bar, BarChart, type BarShapeProps, CartesianGrid, ErrorBar, Rectangle, Tooltip, XAxis, YAxis } from "recharts";
import { ChartFrame } from "@/components/charts/chart-frame";
import { AXIS, buildUnitLabel, ChartLegend, formatCompact, GRID, Hatch, TOOLTIP } from "@/components/charts/chart-style";
import type { CostFigures, WhatIfFigure, WhatIfRow } from "@/lib/cost/figures";
import { EffortTick, formatBarEstimate, PLOT } from "./plot";

const SERIES = [
  { key: "once", label: "Lost once", color: "var(--color-series-3)" },
  { key: "asLogged", label: "The losses in this log", color: "var(--color-series-1)" },
  { key: "everyTurn", label: "Lost on every turn", color: "var(--color-series-2)" },
] as const;

/** An effort level with no published figure is drawn as an empty, dashed outline. */
function LevelBar(props: BarShapeProps): ReactNode {
  const row: WhatIfRow = props.payload;
  return <Rectangle {...props} {...(row.once.range && { fill: "none", strokeDasharray: "3 2" })} />;
}

/** Returns how far the error bar reaches below and above the estimate. */
function getErrorBar({ tokens, range }: WhatIfFigure): [number, number] | null {
  return range && [tokens - range[0], range[1] - tokens];
}

export function WhatIfChart({ cost }: { cost: CostFigures }): ReactNode {
  const series = SERIES.filter(({ key }) => key !== "asLogged" || cost.whatIf.some((row) => row.asLogged.tokens > 0));
  const notes = cost.whatIf.map(({ effort }) => (cost.byEffort.some((row) => row.effort === effort) ? "in use" : ""));
  return (
    <ChartFrame
      title="What if, at each effort level"
      description="The extra output that lost thinking would cause if all turns ran at one effort level."
      kind="estimate"
      formula={cost.formulas.whatIf}
      csvName="what-if-by-effort"
      table={{
        columns: ["Effort", "Loss", "Extra tokens (est.)", "Increase, %", "From, tokens", "To, tokens"],
        formats: { "Increase, %": (percent) => percent.toFixed(1) },
        rows: cost.whatIf.flatMap((row) =>
          series.map(({ key, label }) => {
            const { tokens, increase, range } = row[key];
            return [row.effort, label, tokens, Math.round(increase * 1000) / 10, ...(range ?? [null, null])];
          }),
        ),
      }}
    >
      <BarChart
        {...PLOT}
        data={cost.whatIf}
        barGap={2}
        aria-label="Estimated extra output tokens if every turn ran at the same effort level"
      >
        {series.map(({ key, color }) => (
          <Hatch key={key} id={`what-if-${key}`} color={color} />
        ))}
        <CartesianGrid {...GRID} />
        <XAxis {...AXIS} dataKey="effort" height={34} interval={0} tick={<EffortTick notes={notes} />} />
        <YAxis {...AXIS} tickFormatter={formatCompact} label={buildUnitLabel("extra output tokens")} allowDecimals={false} />
        <Tooltip
          {...TOOLTIP}
          formatter={formatBarEstimate}
          itemSorter={({ name }) => SERIES.findIndex(({ label }) => label === name)}
        />
        {series.map(({ key, label, color }) => (
          <Bar
            key={key}
            dataKey={`${key}.tokens`}
            name={label}
            fill={`url(#what-if-${key})`}
            stroke={color}
            shape={LevelBar}
            maxBarSize={28}
            isAnimationActive={false}
          >
            <ErrorBar dataKey={(row: WhatIfRow) => getErrorBar(row[key])} stroke={color} width={3} isAnimationActive={false} />
          </Bar>
        ))}
      </BarChart>
      <ChartLegend
        items={[
          ...series.map(({ key, label, color }) => ({ label, fill: `url(#what-if-${key})`, stroke: color })),
          { label: "No published figure: between high and max", fill: "none", stroke: "var(--color-muted)", dashed: true },
        ]}
      />
    </ChartFrame>
  );
}
