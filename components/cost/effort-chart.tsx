import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, LabelList, Tooltip, XAxis, YAxis } from "recharts";
import { ChartFrame } from "@/components/charts/chart-frame";
import { AXIS, buildUnitLabel, ChartLegend, formatCompact, GRID, Hatch, TOOLTIP } from "@/components/charts/chart-style";
import { formatDollars } from "@/lib/base/words";
import type { CostFigures } from "@/lib/cost/figures";
import { buildEffortBars } from "@/lib/view/cost-series";
import { BAR_LABEL, EffortTick, formatBarEstimate, NoBars, PLOT } from "./plot";

const SERIES = [
  { key: "paid", label: "Already paid", color: "var(--color-series-1)" },
  { key: "ifEnforced", label: "If signatures were enforced", color: "var(--color-series-2)" },
] as const;
const FIGURES = ["turns", "outputTokens", "extraOutputTokens", "extraOutputUsd", "extraOutputTokensIfEnforced"] as const;
const USD = "Extra USD (est.)";

export function EffortChart({ cost }: { cost: CostFigures }): ReactNode {
  const bars = buildEffortBars(cost.byEffort);
  const series = SERIES.filter(({ key }) => bars.some((bar) => bar[key]));
  return (
    <ChartFrame
      title="Extra output by effort level"
      description="A model that loses its earlier reasoning has to think again. The bars show that extra output."
      kind="estimate"
      formula={series[0]?.key === "ifEnforced" ? cost.formulas.ifEnforced : cost.formulas.extraOutput}
      csvName="extra-output-by-effort"
      table={{
        columns: ["Effort", "Model", "Turns", "Output tokens", "Extra tokens (est.)", USD, "Extra tokens if enforced (est.)"],
        formats: { [USD]: formatDollars },
        rows: cost.byEffort.map((row) => [row.effort, row.model, ...FIGURES.map((figure) => row[figure])]),
      }}
    >
      {series.length === 0 ? (
        <NoBars>The log shows no turn that paid for lost thinking. The “What if” chart shows what a loss would add.</NoBars>
      ) : (
        <>
          <BarChart {...PLOT} data={bars} aria-label="Estimated extra output tokens at each effort level">
            {series.map(({ key, color }) => (
              <Hatch key={key} id={`effort-${key}`} color={color} />
            ))}
            <CartesianGrid {...GRID} />
            <XAxis
              {...AXIS}
              dataKey="effort"
              height={34}
              interval={0}
              tick={<EffortTick notes={bars.map((bar) => bar.note)} />}
            />
            <YAxis {...AXIS} tickFormatter={formatCompact} label={buildUnitLabel("extra output tokens")} allowDecimals={false} />
            <Tooltip {...TOOLTIP} formatter={formatBarEstimate} />
            {series.map(({ key, label, color }) => (
              <Bar
                key={key}
                dataKey={key}
                name={label}
                fill={`url(#effort-${key})`}
                stroke={color}
                maxBarSize={56}
                isAnimationActive={false}
              >
                <LabelList {...BAR_LABEL} formatter={formatBarEstimate} />
              </Bar>
            ))}
          </BarChart>
          <ChartLegend items={series.map(({ key, label, color }) => ({ label, fill: `url(#effort-${key})`, stroke: color }))} />
        </>
      )}
    </ChartFrame>
  );
}
