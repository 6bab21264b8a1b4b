import { lazy, type ReactNode, Suspense } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Notice } from "@/components/ui/notice";
import { EmptyState, LoadingState } from "@/components/ui/states";
import { isCacheFirst } from "@/lib/view/cache/log-text";
import { describeMissingCosts, hasUsage } from "@/lib/view/cost-text";
import { CostTotals } from "./cost-totals";

// Loaded lazily, because the chart library is larger than the rest of the screen.
const CostCharts = lazy(async () => ({ default: (await import("./cost-charts")).CostCharts }));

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
  const cacheFirst = isCacheFirst(session);
  return (
    <div className="flex flex-col gap-3">
      <CostTotals cacheFirst={cacheFirst} />
      {describeMissingCosts(cost).map((gap) => (
        <Notice key={gap}>{gap}</Notice>
      ))}
      <Suspense fallback={<LoadingState label="Drawing the charts" />}>
        <CostCharts cost={cost} cacheFirst={cacheFirst} />
      </Suspense>
    </div>
  );
}
