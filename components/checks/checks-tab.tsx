import { Check, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { isCacheFault } from "@/lib/model/cache-faults";
import { CacheChecks } from "./cache-checks";
import { MigrationChecks } from "./migration-checks";

function Situations(): ReactNode {
  const { situations } = useScreenState().session;
  const covered = situations.filter((situation) => situation.covered).length;
  return (
    <Panel
      title="Situations tested"
      badge={<span className="text-muted">{`${covered} of ${situations.length}`}</span>}
      description="Agents tend to edit their history in these situations. This session says nothing about those that it did not go through."
    >
      <ul>
        {situations.map(({ id, label, covered }) => (
          <li key={id} className="flex items-center gap-2 border-t px-3 py-1.5">
            {covered ? (
              <Check aria-hidden className="size-3.5 shrink-0 text-accent" />
            ) : (
              <CircleDashed aria-hidden className="size-3.5 shrink-0 text-muted" />
            )}
            <span className="flex-1">{label}</span>
            <span className="shrink-0 text-muted text-xs">{covered ? "In this log" : "Not seen"}</span>
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function ChecksTab(): ReactNode {
  const { logged, session } = useScreenState();
  // The account's settings come from the logged view, because a target model does not change them.
  const { account } = logged;
  const checks = [<MigrationChecks key="migration" />, <CacheChecks key="cache" />];
  const cacheFirst = !session.target && session.findings.some(({ cause }) => isCacheFault(cause));
  return (
    <div className="grid items-start gap-3 lg:grid-cols-[minmax(0,5fr)_minmax(0,3fr)]">
      <div className="flex min-w-0 flex-col gap-3">{cacheFirst ? checks.toReversed() : checks}</div>
      <div className="flex min-w-0 flex-col gap-3">
        <Situations />
        <Panel title="Does the API enforce signatures on this account?">
          <p className="px-3 pb-3">
            <Prose text={account.explanation} />
          </p>
        </Panel>
      </div>
    </div>
  );
}
