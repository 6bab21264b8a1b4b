import { type ReactNode, useMemo } from "react";
import { formatCompact } from "@/components/charts/chart-style";
import { useScreenState } from "@/components/session/screen-state";
import { isFold } from "@/lib/view/timeline/columns";
import { nameTurnRange } from "@/lib/view/timeline/names";
import { pointAtRequest } from "@/lib/view/timeline/selection";
import { type BarMeasure, type BarPart, buildTokenBars, CACHE_NOTES, describeTokenBar } from "@/lib/view/timeline/tokens";
import { listCells } from "@/lib/view/timeline/viewport";
import { PAINTS } from "./bar-paints";
import { Band, type Frame, getCellCentre, getRangeBox, SIZES } from "./frame";

/** `headroom` is the space above the tallest bar. In the cache row it holds a note's tag. */
const ROWS: Record<BarMeasure, { label: string; height: number; headroom: number }> = {
  output: { label: "output", height: SIZES.outputBars, headroom: 4 },
  cache: { label: "cache", height: SIZES.cacheBars, headroom: 11 },
};

/** Waste is drawn however small it is. Any other part is left out if it is thinner than half a pixel. */
const ALWAYS_DRAWN: BarPart[] = ["rewritten", "missedWrite", "outputAfterLoss"];

/** A band of token bars on the timeline's columns. Its label shows the value of the tallest bar. */
export function TokenBars({ frame, measure }: { frame: Frame; measure: BarMeasure }): ReactNode {
  const { session, outline, select } = useScreenState();
  const { label, height, headroom } = ROWS[measure];
  const { columns } = frame.grid;
  const { bars, most } = useMemo(() => buildTokenBars(session, columns, measure), [session, columns, measure]);
  const width = Math.min(frame.columnWidth - 10, 24);

  // Each part is one path across all columns, which keeps the DOM of a full grid small.
  const paths = new Map<BarPart, string>();
  const cells = listCells(frame.drawn).flatMap((columnIndex) => {
    const bar = bars[columnIndex];
    const column = columns[columnIndex];
    if (!bar || !column) return [];
    const centre = getCellCentre(frame, frame.drawn, columnIndex);
    let top = height;
    for (const { part, tokens } of bar.parts) {
      const exact = ((height - headroom) * tokens) / most;
      if (exact < 0.5 && top < height && !ALWAYS_DRAWN.includes(part)) continue;
      const drawn = Math.max(1, exact);
      top -= drawn;
      paths.set(part, `${paths.get(part) ?? ""}M${centre - width / 2} ${top}h${width}v${drawn}h${-width}z`);
    }
    return { bar, column, centre, top };
  });

  return (
    <Band
      height={height}
      label={
        <>
          {label}
          <span className="ml-auto text-[10px] tabular-nums" title="Tokens in the tallest bar">
            {bars.some((bar) => bar !== null) ? formatCompact(most) : "n/a"}
          </span>
        </>
      }
    >
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: each bar has its own title. */}
      <svg className="absolute top-0 h-full" style={getRangeBox(frame, frame.drawn)}>
        {[...paths].map(([part, path]) => (
          <path key={part} d={path} {...PAINTS[part]} />
        ))}
        {cells.map(
          ({ bar: { note }, centre, top }) =>
            note && (
              <text key={centre} x={centre} y={top - 2} textAnchor="middle" className="fill-muted text-[9px]">
                {CACHE_NOTES[note].tag}
              </text>
            ),
        )}
        {cells.map(({ bar, column, centre }) => {
          const [first] = column.requestIndexes;
          const turns = nameTurnRange(outline, first, column.requestIndexes.at(-1) ?? first);
          return (
            // biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: the click is a shortcut for the mouse; the column's header does the same.
            <rect
              key={centre}
              role="img"
              x={centre - frame.columnWidth / 2}
              width={frame.columnWidth}
              height={height}
              className="cursor-pointer fill-transparent"
              onClick={() => select(pointAtRequest(first))}
            >
              <title>{`${isFold(column) ? "On average in" : "At"} ${turns}: ${describeTokenBar(bar)}`}</title>
            </rect>
          );
        })}
      </svg>
    </Band>
  );
}
