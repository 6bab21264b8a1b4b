import type { ReactNode } from "react";
import { classes } from "@/components/ui/classes";
import { about } from "@/lib/base/words";
import { useScreenState } from "./screen-state";

const TALLEST = 26;

/** The what-if of the Cost tab in small, so that the cost by effort level shows with no click. */
export function EffortGlance(): ReactNode {
  const { session, go } = useScreenState();
  const { whatIf, byEffort } = session.cost;
  const most = Math.max(...whatIf.map((row) => row.asLogged.tokens));
  if (!(most > 0)) return null;
  return (
    <button
      type="button"
      title="These losses at each effort level, under the same cap as the estimate. Bold levels are in use. Opens the Cost tab."
      onClick={() => go({ tab: "cost" })}
      className="hidden shrink-0 rounded-md px-2 text-[11px] text-muted leading-4 hover:bg-subtle lg:block"
    >
      <span className="flex items-end justify-center gap-1">
        {whatIf.map(({ effort, asLogged }) => {
          const used = byEffort.some((row) => row.effort === effort);
          return (
            <span key={effort} className={classes("flex min-w-11 flex-col items-center", used && "font-semibold text-ink")}>
              <span className="tabular-nums">≈{about(asLogged.tokens)}</span>
              <span
                className={classes(
                  "w-7 border bg-[repeating-linear-gradient(135deg,currentColor_0_1px,transparent_1px_4px)]",
                  used ? "border-series-1 text-series-1" : "border-line-strong text-line-strong",
                  asLogged.range && "border-dashed bg-none!",
                )}
                style={{ height: 2 + (TALLEST * asLogged.tokens) / most }}
              />
              {effort}
            </span>
          );
        })}
      </span>
      Estimated extra tokens, had all turns run at one effort
    </button>
  );
}
