import type { ReactNode } from "react";
import { Hatch } from "@/components/charts/chart-style";
import type { BarPart } from "@/lib/view/timeline/tokens";

/** How each part of a token bar is painted. The cache's parts differ without colour too: faint, striped, hatched, solid and hollow. */
export const PAINTS: Record<BarPart, { className?: string; fill?: string }> = {
  output: { className: "fill-series-3/60" },
  outputAfterLoss: { className: "fill-break" },
  read: { className: "fill-series-1/35" },
  rewritten: { fill: "url(#bar-rewritten)" },
  missedWrite: { fill: "url(#bar-estimate)" },
  written: { className: "fill-series-1" },
  uncached: { className: "fill-none stroke-series-3" },
};

/** The patterns that `PAINTS` refers to. Render this once on a page that draws the bars. */
export function BarPatterns(): ReactNode {
  return (
    <svg aria-hidden="true" className="absolute size-0">
      <Hatch id="bar-estimate" color="var(--color-series-2)" />
      <defs>
        <pattern id="bar-rewritten" width={4} height={4} patternUnits="userSpaceOnUse">
          <rect width={3} height={4} className="fill-series-2" />
        </pattern>
      </defs>
    </svg>
  );
}

export function BarSwatch({ part }: { part: BarPart }): ReactNode {
  return (
    <svg aria-hidden="true" width={12} height={12} className="shrink-0">
      <rect x={0.5} y={0.5} width={11} height={11} {...PAINTS[part]} />
    </svg>
  );
}
