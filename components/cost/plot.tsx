import type { ReactNode } from "react";
import { formatApproximate } from "@/lib/base/words";

export const PLOT = { responsive: true, width: "100%", height: 220, margin: { top: 18, right: 8, bottom: 0, left: 4 } } as const;

export const BAR_LABEL = { position: "top", fill: "var(--color-ink)", stroke: "none", fontSize: 11 } as const;

export function formatBarEstimate(tokens: unknown): string {
  return typeof tokens === "number" ? `≈\u00a0${formatApproximate(tokens)}` : "";
}

interface EffortTickProps {
  /** A second line of text under each effort level. */
  notes: string[];
  /** Recharts passes the remaining props. */
  x?: number;
  y?: number;
  payload?: { value: string; index: number };
}

export function EffortTick({ notes, x, y, payload }: EffortTickProps): ReactNode {
  return (
    <text x={x} y={y} textAnchor="middle" fontSize={11} className="fill-ink">
      <tspan dy={10}>{payload?.value}</tspan>
      <tspan x={x} dy={13} fontSize={10} className="fill-muted">
        {notes[payload?.index ?? -1]}
      </tspan>
    </text>
  );
}

export function NoBars({ children }: { children: ReactNode }): ReactNode {
  return <p className="rounded-md border border-dashed px-4 py-8 text-center text-muted">{children}</p>;
}
