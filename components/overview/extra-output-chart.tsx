"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Bar, BarChart, type BarRectangleItem, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { ChartFrame } from "@/components/charts/chart-frame";
import { AXIS, ChartLegend, formatCompact, GRID, Hatch, TOOLTIP } from "@/components/charts/chart-style";
import { pluck, sumBy } from "@/lib/base/maps";
import { formatDollars, formatInteger, toExcerpt } from "@/lib/base/words";
import { buildListHref, type ScopeParams } from "@/lib/client/list-params";
import type { OutputSums } from "@/lib/client/overview";
import type { Formula } from "@/lib/cost/figures";
import { formatEstimate } from "./figure-words";

type Row = OutputSums & { name: string; filter: ScopeParams };

const MAX_BARS = 8;
const COUNTS = ["Turns", "Output tokens", "Extra tokens (estimate)", "If enforced (estimate)"];
const PAID = "var(--color-series-1)";
const IF_ENFORCED = "var(--color-series-2)";

function buildFormula(rows: Row[]): Formula {
  const buildSumLine = (label: string, tokens: number[]): Formula["inputs"][number] => ({
    label,
    value: `${tokens.map(formatInteger).join(" + ") || 0} = ${formatInteger(sumBy(tokens, Number))}`,
  });
  return {
    expression: "Each bar is the sum of its sessions' estimates, and the bars add up to the total",
    inputs: [
      buildSumLine("Already paid", pluck(rows, "extraOutputTokens")),
      buildSumLine("If enforced", pluck(rows, "extraOutputTokensIfEnforced")),
    ],
    caveats: [
      "Click a bar to list its sessions. Each session's Cost tab shows how its estimate is calculated.",
      "The rates are Anthropic's figures for one coding benchmark, with wide error margins. xhigh has none: it is the mean of high and max.",
      "“If enforced” is for thinking blocks that no longer matched their conversation, but that the API let through or did not verify. You have not paid it.",
    ],
  };
}

export function ExtraOutputChart({ by, rows }: { by: "effort" | "model"; rows: Row[] }): ReactNode {
  const router = useRouter();
  const buildHref = (row: Row | undefined): string => buildListHref({ ...row?.filter, sort: "cost" });
  const hatchId = `extra-output-${by}`;
  const table = {
    columns: [by === "effort" ? "Effort" : "Model", ...COUNTS, "Extra USD (estimate)"],
    formats: { "Extra USD (estimate)": formatDollars },
    rows: rows.map((row) => [
      ...[row.name, row.turns, row.outputTokens, row.extraOutputTokens, row.extraOutputTokensIfEnforced],
      row.unpriced > 0 && row.extraOutputUsd === 0 ? null : row.extraOutputUsd,
    ]),
  };
  const barProps = {
    stackId: "tokens",
    isAnimationActive: false,
    cursor: "pointer",
    onClick: ({ payload }: BarRectangleItem): void => router.push(buildHref(payload)),
  };
  const title = `Extra output by ${by}`;
  return (
    <ChartFrame
      title={title}
      description={rows.length > MAX_BARS && `The ${MAX_BARS} largest. The table has all ${rows.length}.`}
      kind="estimate"
      formula={buildFormula(rows)}
      table={table}
      rowHref={(index) => buildHref(rows[index])}
      csvName={`extra-output-by-${by}`}
    >
      <BarChart
        responsive
        layout="vertical"
        width="100%"
        height={180}
        data={rows.slice(0, MAX_BARS)}
        maxBarSize={18}
        margin={{ right: 16 }}
        aria-label={title}
      >
        <Hatch id={hatchId} color={PAID} />
        <CartesianGrid {...GRID} vertical horizontal={false} />
        <XAxis
          {...AXIS}
          type="number"
          allowDecimals={false}
          height={36}
          tickFormatter={formatCompact}
          label={{ value: "tokens", position: "insideBottom", style: AXIS.tick }}
        />
        <YAxis
          {...AXIS}
          type="category"
          dataKey="name"
          interval={0}
          width={by === "effort" ? 54 : 84}
          tickFormatter={(name: string) => toExcerpt(name.replace(/^claude-/, ""), 13)}
        />
        <Tooltip {...TOOLTIP} formatter={(tokens) => `${formatEstimate(Number(tokens))} tokens`} />
        <Bar {...barProps} dataKey="extraOutputTokens" name="Paid" fill={`url(#${hatchId})`} stroke={PAID} />
        <Bar
          {...barProps}
          dataKey="extraOutputTokensIfEnforced"
          name="If enforced"
          fill="transparent"
          stroke={IF_ENFORCED}
          strokeDasharray="3 2"
        />
      </BarChart>
      <ChartLegend
        items={[
          { label: "Paid", fill: `url(#${hatchId})`, stroke: PAID },
          { label: "More if signatures were enforced", fill: "transparent", stroke: IF_ENFORCED, dashed: true },
        ]}
      />
    </ChartFrame>
  );
}
