import type { ReactNode } from "react";

/** Props to spread on Recharts components, so that every chart follows the theme. */

const smallText = { fill: "var(--color-muted)", fontSize: 11 };

export const AXIS = { tick: smallText, tickLine: false, stroke: "var(--color-line-strong)" } as const;

export const GRID = { stroke: "var(--color-line)", vertical: false } as const;

export const TOOLTIP = {
  cursor: { fill: "var(--color-line)", fillOpacity: 0.4 },
  isAnimationActive: false,
  contentStyle: {
    background: "var(--color-surface)",
    border: "1px solid var(--color-line-strong)",
    borderRadius: 6,
    fontSize: 12,
  },
  itemStyle: { color: "var(--color-ink)", padding: 0 },
  labelStyle: { fontWeight: 600 },
} as const;

/** Builds the `label` prop of a vertical axis. */
export function buildUnitLabel(unit: string): { value: string; angle: number; position: "insideLeft"; style: object } {
  return { value: unit, angle: -90, position: "insideLeft", style: { ...smallText, textAnchor: "middle" } };
}

const compactNumbers = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });

/** Formats an axis tick: 12500 gives "12.5K". */
export function formatCompact(value: number): string {
  return compactNumbers.format(value);
}

/** The hatching that marks estimates. Render it inside the chart, and fill bars with `url(#id)`. */
export function Hatch({ id, color }: { id: string; color: string }): ReactNode {
  return (
    <defs>
      <pattern id={id} width={5} height={5} patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
        <rect width={5} height={5} fill={color} fillOpacity={0.2} />
        <rect width={2} height={5} fill={color} />
      </pattern>
    </defs>
  );
}

type LegendItem = { label: string; fill: string; stroke?: string; dashed?: boolean };

export function ChartLegend({ items }: { items: LegendItem[] }): ReactNode {
  return (
    <ul className="flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
      {items.map(({ label, dashed, ...paint }) => (
        <li key={label} className="flex items-center gap-1.5">
          <svg aria-hidden="true" width={12} height={12} className="shrink-0">
            <rect x={0.5} y={0.5} width={11} height={11} {...paint} strokeDasharray={dashed ? "3 2" : undefined} />
          </svg>
          {label}
        </li>
      ))}
    </ul>
  );
}
