import type { ReactNode } from "react";
import { CacheCost } from "@/components/detail/cache-cost";
import { FixText } from "@/components/detail/fix-panel";
import { SelectLink } from "@/components/detail/select-link";
import { useScreenState } from "@/components/session/screen-state";
import { SeverityBadge } from "@/components/session/severity";
import { Prose } from "@/components/ui/code-block";
import { formatCount } from "@/lib/base/words";
import type { FindingView } from "@/lib/protocol/results";
import { nameFindingPlace } from "@/lib/view/timeline/names";
import { pointAtFinding } from "@/lib/view/timeline/selection";

/** A failed check with its fix. `others` counts the other conversations that fail it in the same way. */
export function FindingRow({ finding, others }: { finding: FindingView; others: number }): ReactNode {
  const { session, outline } = useScreenState();
  const to = pointAtFinding(outline, session.findings.indexOf(finding));
  return (
    <li className="wrap-anywhere grid gap-x-2 gap-y-1 border-t px-3 py-2.5 sm:grid-cols-[4rem_minmax(0,1fr)]">
      <div>
        <SeverityBadge severity={finding.severity} />
      </div>
      <div className="flex min-w-0 flex-col gap-1.5">
        <p>
          <strong className="font-medium">
            <Prose text={finding.message} />
          </strong>{" "}
          <SelectLink to={to}>Go to {nameFindingPlace(session, finding)}</SelectLink>
          {others > 0 && <span className="text-muted"> Also in {formatCount(others, "other conversation")}.</span>}
        </p>
        <CacheCost finding={finding} />
        {finding.fix && <FixText fix={finding.fix} />}
      </div>
    </li>
  );
}
