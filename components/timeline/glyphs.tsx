import type { ReactNode } from "react";
import type { BlockState } from "@/lib/view/timeline/block-state";

/**
 * The timeline's symbols. Every block state has its own shape, so that none depends on colour. Paths start at the cell's centre.
 */

const drawRing = (r: number): string => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const TRIANGLE = "m0 -5l5.5 9.5h-11z";

interface Shape {
  path: string;
  className: string;
}

const SHAPES = {
  produced: { path: drawRing(3.5), className: "fill-ink stroke-ink" },
  kept: { path: drawRing(3), className: "fill-surface stroke-series-3" },
  unread: { path: "m-3 0h6", className: "fill-none stroke-muted" },
  at_risk: { path: "m0 -4.5l4.5 4.5l-4.5 4.5l-4.5 -4.5z", className: "fill-surface stroke-risk" },
  dropped: { path: "m-3.5 -3.5l7 7m0 -7l-7 7", className: "fill-none stroke-break" },
  flagged: { path: "m-3 5v-10l8 3l-8 3", className: "fill-risk-soft stroke-risk" },
  failed: { path: "m0 -4.5v5.5m0 3v0.1", className: "fill-none stroke-break" },
  rejected: { path: `${drawRing(4.5)}m1.3 3.2l6.4 -6.4`, className: "fill-surface stroke-break" },
  stripped: { path: drawRing(4), className: "fill-surface stroke-loss [stroke-dasharray:1.2_3]" },
  unknown: { path: "m-2.5 -2.5a2.5 2.5 0 1 1 3.6 2.2q-1.1 0.6 -1.1 1.8m0 3v0.1", className: "fill-none stroke-muted" },
  unchanged: { path: drawRing(0.6), className: "fill-line-strong stroke-line-strong" },
  unlogged: { path: "m-4 3l2.5 -6m1.5 6l2.5 -6", className: "fill-none stroke-line-strong" },
  appended: { path: "m-2.5 0h5m-2.5 -2.5v5", className: "fill-none stroke-series-3" },
  break: { path: TRIANGLE, className: "fill-break stroke-break" },
  risk: { path: TRIANGLE, className: "fill-risk stroke-risk" },
  loss: { path: TRIANGLE, className: "fill-loss stroke-loss" },
  cache_lost: { path: "m0 5l5.5 -9.5h-11z", className: "fill-series-2 stroke-series-2" },
  cache_varies: { path: "m-5 -2h10m-10 4h10m-7.5 3.5l5 -11", className: "fill-none stroke-series-2" },
  harmless: { path: TRIANGLE, className: "fill-none stroke-series-3" },
} satisfies Record<BlockState, Shape> & Record<string, Shape>;

export type ShapeName = keyof typeof SHAPES;

/** Background colours for states that the API itself reported. Predicted states have none. */
export const BANDS: Partial<Record<BlockState, string>> = {
  dropped: "bg-break/15",
  rejected: "bg-break/15",
  flagged: "bg-risk/20",
};

export const DISAGREEMENT = "outline-2 outline-loss outline-dashed -outline-offset-2";

/** Draws one shape at many x positions as a single SVG path, which keeps the DOM of a full grid small. */
export function Stamps({ shape, xs, y, bold }: { shape: ShapeName; xs: number[]; y: number; bold?: boolean }): ReactNode {
  const { path, className } = SHAPES[shape];
  return (
    <path
      d={xs.map((x) => `M${x} ${y}${path}`).join("")}
      className={className}
      strokeWidth={bold ? 2 : 1.25}
      strokeLinecap="round"
      strokeLinejoin="round"
    />
  );
}

export function Glyph({ shape, bold }: { shape: ShapeName; bold?: boolean }): ReactNode {
  return (
    <svg aria-hidden="true" width={14} height={14} className="inline-block shrink-0">
      <Stamps shape={shape} xs={[7]} y={7} bold={bold} />
    </svg>
  );
}
