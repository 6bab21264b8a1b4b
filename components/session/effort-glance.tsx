import type { ReactNode } from "react";
import { compact } from "@/components/charts/chart-style";
import { classes } from "@/components/ui/classes";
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
      title="What these losses would add at each effort level. Opens the Cost tab."
      onClick={() => go({ tab: "cost" })}
      className="hidden shrink-0 rounded-md px-2 text-[11px] text-muted leading-4 hover:bg-subtle lg:block"
    >
      <span className="flex items-end justify-center gap-1">
        {whatIf.map(({ effort, asLogged }) => {
          const used = byEffort.some((row) => row.effort === effort);
          return (
            <span key={effort} className={classes("flex w-11 flex-col items-center", used && "font-semibold text-ink")}>
              <span className="tabular-nums">≈{compact(Number(asLogged.tokens.toPrecision(2)))}</span>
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
      Extra output tokens by effort, estimated
    </button>
  );
}
