"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { ChartFrame } from "@/components/charts/chart-frame";
import { AXIS, buildUnitLabel, ChartLegend, GRID, TOOLTIP } from "@/components/charts/chart-style";
import { STATUS_LABELS, STATUSES, type Status } from "@/lib/base/vocabulary";
import { formatCount } from "@/lib/base/words";
import { buildListHref, type ScopeParams } from "@/lib/client/list-params";
import type { Overview } from "@/lib/client/overview";
import { formatDay } from "./figure-words";

/**
 * In stacking order, from the bottom. Only "broken" is solid and the uncertain statuses are dashed, so that they differ without
 * colour.
 */
const LOOKS: Record<Status, { fill: string; stroke: string; dashed?: boolean }> = {
  broken: { fill: "var(--color-break)", stroke: "var(--color-break)" },
  at_risk: { fill: "var(--color-risk-soft)", stroke: "var(--color-risk)", dashed: true },
  reasoning_lost: { fill: "var(--color-loss-soft)", stroke: "var(--color-loss)" },
  unknown: { fill: "var(--color-subtle)", stroke: "var(--color-series-3)", dashed: true },
  healthy: { fill: "var(--color-ok-soft)", stroke: "var(--color-line-strong)" },
  untested: { fill: "var(--color-surface)", stroke: "var(--color-line-strong)", dashed: true },
};

export function TrendChart({ trend: { unit, steps }, scope }: { trend: Overview["trend"]; scope: ScopeParams }): ReactNode {
  const router = useRouter();
  const shown = STATUSES.filter((status) => steps.some((step) => step[status] > 0));
  const spansYears = new Set(steps.map(({ from }) => from.slice(0, 4))).size > 1;
  const buildHref = (step?: (typeof steps)[number], status?: Status): string =>
    buildListHref({ ...scope, from: step?.from, to: step?.to, status });
  const table = {
    columns: ["From", "To", "Broken (%)", ...STATUSES.map((status) => STATUS_LABELS[status])],
    rows: steps.map((step) => {
      const counts = STATUSES.map((status) => step[status]);
      const total = counts.reduce((sum, count) => sum + count);
      return [step.from, step.to, total === 0 ? null : (100 * step.broken) / total, ...counts];
    }),
  };
  return (
    <ChartFrame
      title="Share of sessions broken"
      description={`By the ${unit} of a session's last request, in UTC.`}
      table={table}
      rowHref={(index) => buildHref(steps[index])}
      csvName="broken-over-time"
    >
      <BarChart
        responsive
        width="100%"
        height={170}
        data={steps}
        stackOffset="expand"
        maxBarSize={44}
        margin={{ top: 6 }}
        aria-label={`Sessions by status and ${unit}`}
      >
        <CartesianGrid {...GRID} />
        <XAxis {...AXIS} dataKey="from" tickFormatter={(day: string) => formatDay(day, spansYears)} height={22} minTickGap={16} />
        <YAxis
          {...AXIS}
          width={54}
          domain={[0, 1]}
          ticks={[0, 0.5, 1]}
          tickFormatter={(part: number) => `${part * 100}%`}
          label={buildUnitLabel("sessions")}
        />
        <Tooltip
          {...TOOLTIP}
          labelFormatter={(day) => formatDay(String(day))}
          formatter={(count) => formatCount(Number(count), "session")}
        />
        {shown.map((status) => (
          <Bar
            key={status}
            dataKey={status}
            name={STATUS_LABELS[status]}
            stackId="sessions"
            fill={LOOKS[status].fill}
            stroke={LOOKS[status].stroke}
            strokeDasharray={LOOKS[status].dashed ? "3 2" : undefined}
            isAnimationActive={false}
            cursor="pointer"
            onClick={({ payload }) => router.push(buildHref(payload, status))}
          />
        ))}
      </BarChart>
      <ChartLegend items={shown.map((status) => ({ label: STATUS_LABELS[status], ...LOOKS[status] }))} />
    </ChartFrame>
  );
}
