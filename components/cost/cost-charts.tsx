import type { ReactNode } from "react";
import type { CostFigures } from "@/lib/cost/figures";
import { usesCache } from "@/lib/view/cache/log-text";
import { EffortChart } from "./effort-chart";
import { InputChart } from "./input-chart";
import { LifetimeChart } from "./lifetime-chart";
import { MissedReadsChart } from "./missed-reads-chart";
import { OutputChart } from "./output-chart";
import { OwnComparisonChart } from "./own-comparison-chart";
import { RewritesChart } from "./rewrites-chart";
import { WhatIfChart } from "./what-if-chart";

const GRID = "grid gap-3 lg:grid-cols-2";

/** A chart of waste shows only if there is some. The tiles above say when there is none. */
function CacheCharts({ cost }: { cost: CostFigures }): ReactNode {
  const { cache, formulas } = cost;
  return (
    <div className={`${GRID} lg:*:odd:last:col-span-2`}>
      {cost.missedTokens > 0 && <MissedReadsChart cost={cost} />}
      {cost.rewrittenTokens > 0 && <RewritesChart cost={cost} />}
      {usesCache(cache) && <LifetimeChart policies={cache.policies} advice={cache.advice} formula={formulas.policies} />}
      <InputChart cost={cost} />
    </div>
  );
}

/** If the cache comes first, no thinking was lost, so the two charts of losses would be empty. */
export function CostCharts({ cost, cacheFirst }: { cost: CostFigures; cacheFirst: boolean }): ReactNode {
  if (cacheFirst) {
    return (
      <>
        <CacheCharts cost={cost} />
        <OutputChart />
        <WhatIfChart cost={cost} />
      </>
    );
  }
  return (
    <>
      <div className={GRID}>
        <EffortChart cost={cost} />
        <WhatIfChart cost={cost} />
        <OutputChart />
      </div>
      <CacheCharts cost={cost} />
      <OwnComparisonChart cost={cost} />
    </>
  );
}
