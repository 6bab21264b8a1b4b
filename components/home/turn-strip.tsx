import type { ReactNode } from "react";

const WIDTH = 120;
const HEIGHT = 16;
const MAX_STEP = 8;

/**
 * How each character of `SessionSummary.strip` is drawn. Worse is taller and unknown is lifted, so that the strip needs no
 * colour.
 */
const MARKS: Record<string, { name: string; height: number; lift: number; fill: string }> = {
  x: { name: "a break", height: 16, lift: 0, fill: "fill-break" },
  r: { name: "a risk", height: 12, lift: 0, fill: "fill-risk" },
  l: { name: "lost reasoning", height: 8, lift: 0, fill: "fill-loss" },
  "?": { name: "an unknown verdict", height: 3, lift: 6, fill: "fill-series-3" },
  ".": { name: "", height: 3, lift: 0, fill: "fill-line-strong" },
};

function describe(strip: string): string {
  const found = Object.entries(MARKS).flatMap(([mark, { name }]) =>
    name && strip.includes(mark) ? `${name} from ${Math.round((100 * strip.indexOf(mark)) / strip.length)}% of the way` : [],
  );
  return `Requests in order: ${found.join(", ") || "nothing failed"}`;
}

/** A small bar chart of a session's requests, from first to last. */
export function TurnStrip({ strip }: { strip: string }): ReactNode {
  const step = Math.min(MAX_STEP, WIDTH / strip.length);
  return (
    <svg
      role="img"
      width={WIDTH}
      height={HEIGHT}
      viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
      preserveAspectRatio="none"
      className="shrink-0 max-sm:w-16"
    >
      <title>{describe(strip)}</title>
      {[...strip].map((character, index) => {
        const mark = MARKS[character];
        return (
          mark && (
            <rect
              key={index}
              x={index * step}
              y={HEIGHT - mark.height - mark.lift}
              width={step * 0.7}
              height={mark.height}
              className={mark.fill}
            />
          )
        );
      })}
    </svg>
  );
}
