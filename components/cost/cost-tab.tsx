import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Notice } from "@/components/ui/notice";
import { EmptyState } from "@/components/ui/states";
import { costGaps, hasUsage } from "@/lib/view/cost-gaps";
import { CostTotals } from "./cost-totals";
import { EffortChart } from "./effort-chart";
import { OutputChart } from "./output-chart";
import { OwnComparisonChart } from "./own-comparison-chart";
import { RewritesChart } from "./rewrites-chart";
import { WhatIfChart } from "./what-if-chart";

export function CostTab(): ReactNode {
  const { session } = useScreenState();
  const { cost } = session;
  if (!hasUsage(session)) {
    return (
      <EmptyState title="The cost is unknown">
        Every figure comes from the token counts in the API's replies, and this log has none. Log the responses too.
      </EmptyState>
    );
  }
  return (
    <div className="flex flex-col gap-3">
      <CostTotals />
      {costGaps(cost).map((gap) => (
        <Notice key={gap}>{gap}</Notice>
      ))}
      <div className="grid gap-3 lg:grid-cols-2">
        <EffortChart cost={cost} />
        <WhatIfChart cost={cost} />
        <OutputChart />
        <RewritesChart cost={cost} />
        <OwnComparisonChart cost={cost} />
      </div>
    </div>
  );
}
