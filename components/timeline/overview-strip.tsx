import { type PointerEvent, type ReactNode, useMemo } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { formatCount } from "@/lib/base/words";
import { getLane } from "@/lib/view/timeline/outline";
import { buildOverviewBuckets, type Level } from "@/lib/view/timeline/overview";
import { pointAtEditOrRequest } from "@/lib/view/timeline/selection";
import { SIZES } from "./frame";

const BUCKETS = 240;

/** Worse levels are taller, so that the strip needs no colour. */
const LOOKS: [Level, { height: number; className: string }][] = [
  ["fine", { height: 2, className: "fill-ok/50" }],
  ["unknown", { height: 3.5, className: "fill-series-3/50" }],
  ["aftermath", { height: 4.5, className: "fill-break/30" }],
  ["risk", { height: 7, className: "fill-risk" }],
  ["break", { height: 10, className: "fill-break" }],
];

/**
 * A minimap of the whole conversation, with a box around the part that the grid shows. Keyboard users have Page Up and Page Down
 * instead.
 */
export function OverviewStrip({ fromIndex, toIndex }: { fromIndex: number; toIndex: number }): ReactNode {
  const { outline, selection, select } = useScreenState();
  const lane = getLane(outline, selection.requestIndex);
  const count = lane.requestIndexes.length;
  const buckets = useMemo(() => buildOverviewBuckets(outline, lane, BUCKETS), [outline, lane]);
  const bars = useMemo(
    () =>
      LOOKS.map(([level, { height, className }]) => {
        const path = buckets.map((bucket, x) => (bucket.level === level ? `M${x} 10v${-height}h1v${height}z` : "")).join("");
        return <path key={level} d={path} className={className} />;
      }),
    [buckets],
  );
  const toPercent = (requestIndex: number, inset: number): number =>
    (100 * ((outline.positions[requestIndex] ?? 0) + inset)) / count;

  function scrub(event: PointerEvent<HTMLElement>): void {
    if (event.type === "pointerdown") event.currentTarget.setPointerCapture(event.pointerId);
    else if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const bucketIndex = Math.floor(((event.clientX - left) / width) * buckets.length);
    const bucket = buckets[Math.min(Math.max(bucketIndex, 0), buckets.length - 1)];
    if (bucket && bucket.requestIndex !== selection.requestIndex) select(pointAtEditOrRequest(outline, bucket.requestIndex));
  }

  return (
    <div className="flex h-7 items-center border-t pr-3">
      <span className="shrink-0 pl-3 text-[11px] text-muted" style={{ width: SIZES.label }}>
        {formatCount(count, "request")}
      </span>
      <div
        role="img"
        aria-label="Overview of the whole conversation"
        className="relative h-5 flex-1 cursor-pointer touch-pan-y select-none"
        onPointerDown={scrub}
        onPointerMove={scrub}
      >
        <svg aria-hidden="true" viewBox={`0 0 ${buckets.length} 10`} preserveAspectRatio="none" className="size-full">
          {bars}
        </svg>
        <div
          className="absolute -inset-y-0.5 rounded-sm border border-accent/50 bg-accent/5"
          style={{ left: `${toPercent(fromIndex, 0)}%`, right: `${100 - toPercent(toIndex, 1)}%` }}
        />
        <div className="absolute -inset-y-1 w-px bg-accent" style={{ left: `${toPercent(selection.requestIndex, 0.5)}%` }} />
      </div>
    </div>
  );
}
