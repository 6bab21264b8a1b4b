import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { describeAgreement } from "@/lib/view/timeline/names";

/** Says how far the verdicts can be trusted: whether the API confirmed them, and what this kind of log cannot show. */
export function Evidence(): ReactNode {
  const { session } = useScreenState();
  const { cannotProve } = session;
  return (
    <Panel title="How sure is this?">
      <div className="flex flex-col gap-2 px-3 pb-3">
        <p>{describeAgreement(session)}</p>
        {cannotProve.length > 0 && (
          <ul aria-label="What this log cannot prove" className="flex list-disc flex-col gap-1 pl-4 text-muted">
            {cannotProve.map((limit) => (
              <li key={limit}>
                <Prose text={limit} />
              </li>
            ))}
          </ul>
        )}
      </div>
    </Panel>
  );
}
