import { type ReactNode, useMemo } from "react";
import { formatCompact } from "@/components/charts/chart-style";
import { useScreenState } from "@/components/session/screen-state";
import { formatInteger } from "@/lib/base/words";
import { isFold } from "@/lib/view/timeline/columns";
import { pointAtRequest } from "@/lib/view/timeline/selection";
import { buildTokenBars } from "@/lib/view/timeline/tokens";
import { listCells } from "@/lib/view/timeline/viewport";
import { Band, type Frame, getCellCentre, getRangeBox, SIZES } from "./frame";

const MEASURES = {
  output: { label: "output", fill: "fill-series-3/60", markFill: "fill-break", mark: "on a turn that lost thinking" },
  cache: { label: "cache read", fill: "fill-series-1/50", markFill: "fill-series-2", mark: "written again" },
};

/** A band of token bars on the timeline's columns. Its label shows the value of the tallest bar. */
export function TokenBars({ frame, measure }: { frame: Frame; measure: keyof typeof MEASURES }): ReactNode {
  const { session, select } = useScreenState();
  const { label, fill, markFill, mark } = MEASURES[measure];
  const { columns } = frame.grid;
  const { bars, most } = useMemo(() => buildTokenBars(session, columns, measure), [session, columns, measure]);
  const width = Math.min(frame.columnWidth - 10, 24);
  const scaleHeight = (tokens: number): number => (tokens > 0 ? Math.max(1, ((SIZES.bars - 4) * tokens) / most) : 0);

  return (
    <Band
      height={SIZES.bars}
      label={
        <>
          {label}
          <span className="ml-auto text-[10px] tabular-nums" title="Tokens in the tallest bar">
            {bars.some((bar) => bar !== null) ? formatCompact(most) : "n/a"}
          </span>
        </>
      }
    >
      <svg aria-hidden="true" className="absolute top-0 h-full" style={getRangeBox(frame, frame.drawn)}>
        {listCells(frame.drawn).map((columnIndex) => {
          const bar = bars[columnIndex];
          const column = columns[columnIndex];
          if (!bar || !column) return null;
          const x = getCellCentre(frame, frame.drawn, columnIndex) - width / 2;
          const plain = scaleHeight(bar.plain);
          const marked = scaleHeight(bar.marked);
          const parts = [
            bar.plain > 0 || !marked ? `${formatInteger(bar.plain)} ${label} tokens` : [],
            marked ? `${formatInteger(bar.marked)} tokens ${mark}` : [],
          ];
          return (
            // biome-ignore lint/a11y/noStaticElementInteractions: a shortcut for the mouse; the column's header does the same.
            <g key={columnIndex} className="cursor-pointer" onClick={() => select(pointAtRequest(column.requestIndexes[0]))}>
              <title>{parts.flat().join(", ") + (isFold(column) ? ", on average" : "")}</title>
              <rect x={x} y={SIZES.bars - plain} width={width} height={plain} className={fill} />
              {marked > 0 && <rect x={x} y={SIZES.bars - plain - marked} width={width} height={marked} className={markFill} />}
            </g>
          );
        })}
      </svg>
    </Band>
  );
}
