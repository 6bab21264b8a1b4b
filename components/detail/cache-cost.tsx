import type { ReactNode } from "react";
import type { FindingView } from "@/lib/protocol/results";
import { describeCacheCharges } from "@/lib/view/cache/findings";

/** The cache rewrites and missed reads that are charged to a finding. Renders nothing if there are none. */
export function CacheCost({ finding }: { finding: FindingView }): ReactNode {
  const charges = describeCacheCharges(finding);
  return (
    charges && (
      <p>
        <span className="font-semibold">Cache cost: </span>
        {charges}.
      </p>
    )
  );
}
