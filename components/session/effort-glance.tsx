import type { ReactNode } from "react";
import { classes } from "@/components/ui/classes";
import { about } from "@/lib/base/words";
import { useScreenState } from "./screen-state";

const MAX_BAR_HEIGHT = 26;

/** A miniature of the Cost tab's "What if" chart, shown beside the headline. */
export function EffortGlance(): ReactNode {
  const { session, go } = useScreenState();
  const { whatIf, byEffort } = session.cost;
  const most = Math.max(...whatIf.map((row) => row.asLogged.tokens));
  if (!(most > 0)) return null;
  return (
    <button
      type="button"
      title="What this session's lost thinking would cost at each effort level. The levels in use are bold. Click to open the Cost tab."
      onClick={() => go({ tab: "cost" })}
      className="hidden shrink-0 rounded-md px-2 text-[11px] text-muted leading-4 hover:bg-subtle lg:block"
    >
      <span className="flex items-end justify-center gap-1">
        {whatIf.map(({ effort, asLogged }) => {
          const isUsed = byEffort.some((row) => row.effort === effort);
          return (
            <span key={effort} className={classes("flex min-w-11 flex-col items-center", isUsed && "font-semibold text-ink")}>
              <span className="tabular-nums">≈{about(asLogged.tokens)}</span>
              <span
                className={classes(
                  "w-7 border bg-[repeating-linear-gradient(135deg,currentColor_0_1px,transparent_1px_4px)]",
                  isUsed ? "border-series-1 text-series-1" : "border-line-strong text-line-strong",
                  asLogged.range && "border-dashed bg-none!",
                )}
                style={{ height: 2 + (MAX_BAR_HEIGHT * asLogged.tokens) / most }}
              />
              {effort}
            </span>
          );
        })}
      </span>
      Estimated extra tokens if all turns ran at one effort
    </button>
  );
}
