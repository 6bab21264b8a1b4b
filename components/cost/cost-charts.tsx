import type { ReactNode } from "react";
import type { CostFigures } from "@/lib/cost/figures";
import { EffortChart } from "./effort-chart";
import { OutputChart } from "./output-chart";
import { OwnComparisonChart } from "./own-comparison-chart";
import { RewritesChart } from "./rewrites-chart";
import { WhatIfChart } from "./what-if-chart";

export function CostCharts({ cost }: { cost: CostFigures }): ReactNode {
  return (
    <div className="grid gap-3 lg:grid-cols-2">
      <EffortChart cost={cost} />
      <WhatIfChart cost={cost} />
      <OutputChart />
      <RewritesChart cost={cost} />
      <OwnComparisonChart cost={cost} />
    </div>
  );
}
