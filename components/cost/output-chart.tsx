import { type ReactNode, useMemo } from "react";
import { Bar, CartesianGrid, ComposedChart, Scatter, Tooltip, XAxis, YAxis } from "recharts";
import { ChartFrame } from "@/components/charts/chart-frame";
import { AXIS, buildUnitLabel, ChartLegend, formatCompact, GRID, TOOLTIP } from "@/components/charts/chart-style";
import { ConversationPicker } from "@/components/session/conversation-picker";
import { IN_TIMELINE, useScreenState } from "@/components/session/screen-state";
import { formatInteger } from "@/lib/base/words";
import type { Formula } from "@/lib/cost/figures";
import { buildOutputBars, listLaneTurns } from "@/lib/view/cost-series";
import { getLane } from "@/lib/view/timeline/outline";
import { pointAtEditOrRequest } from "@/lib/view/timeline/selection";
import { PLOT } from "./plot";

const MAX_BARS = 125;

const SERIES = [
  { key: "clean", label: "No new loss", color: "var(--color-series-3)" },
  { key: "paid", label: "▲ Thinking lost at this turn", color: "var(--color-break)" },
  { key: "if_enforced", label: "◆ Would be lost if signatures were enforced", color: "var(--color-risk)" },
] as const;

const LOSS_WORDS = { paid: "yes", if_enforced: "if enforced", none: "no" };

const FORMULA: Formula = {
  expression: "usage.output_tokens of each turn, thinking included",
  inputs: [],
  caveats: ["A turn is marked where a block became unreadable for the first time, not each time that it is dropped again."],
};

export function OutputChart(): ReactNode {
  const { outline, selection, select } = useScreenState();
  const lane = getLane(outline, selection.requestIndex);
  const turns = useMemo(() => listLaneTurns(outline, lane), [outline, lane]);
  const { bars, turnsPerBar } = useMemo(() => buildOutputBars(turns, MAX_BARS), [turns]);
  const series = SERIES.filter(({ key }) => bars.some((bar) => bar[key] !== undefined));
  const open = (index: number): void => select(pointAtEditOrRequest(outline, bars[index]?.requestIndex ?? 0), IN_TIMELINE);

  return (
    <ChartFrame
      title="Output per turn"
      description={`${turnsPerBar > 1 ? `Each bar is the mean of ${turnsPerBar} turns. ` : ""}Click a bar to open its turn in the timeline.`}
      kind="billed"
      formula={FORMULA}
      csvName="output-per-turn"
      className="lg:col-span-2"
      table={{
        columns: ["Turn", "Model", "Effort", "Output tokens", "New loss"],
        rows: turns.map((row) => [row.turn, row.model, row.effort, row.outputTokens ?? null, LOSS_WORDS[row.loss ?? "none"]]),
      }}
    >
      <ConversationPicker />
      <ComposedChart {...PLOT} height={190} data={bars} barCategoryGap="12%" aria-label="Output tokens of each turn">
        <CartesianGrid {...GRID} />
        <XAxis
          {...AXIS}
          dataKey="turns"
          height={34}
          minTickGap={12}
          label={{ ...AXIS.tick, value: "turn", position: "insideBottom" }}
        />
        <YAxis {...AXIS} tickFormatter={formatCompact} label={buildUnitLabel("output tokens")} allowDecimals={false} />
        <Tooltip
          {...TOOLTIP}
          labelFormatter={(turn) => `Turn ${turn}`}
          formatter={(tokens) => `${formatInteger(Number(tokens))} tokens`}
        />
        {series.map(({ key, label, color }) => (
          <Bar
            key={key}
            dataKey={key}
            name={label}
            stackId="turn"
            fill={color}
            fillOpacity={0.7}
            maxBarSize={40}
            cursor="pointer"
            isAnimationActive={false}
            onClick={(_, index) => open(index)}
          />
        ))}
        {series.map(
          ({ key, color }) =>
            key !== "clean" && (
              <Scatter
                key={key}
                dataKey={key}
                fill={color}
                shape={key === "paid" ? "triangle" : "diamond"}
                tooltipType="none"
                isAnimationActive={false}
              />
            ),
        )}
      </ComposedChart>
      <ChartLegend items={series.map(({ label, color }) => ({ label, fill: color }))} />
    </ChartFrame>
  );
}
