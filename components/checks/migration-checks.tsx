import { type ReactNode, useState } from "react";
import { FixText } from "@/components/detail/fix-panel";
import { SelectLink } from "@/components/detail/select-link";
import { InlineSelect } from "@/components/session/inline-select";
import { useScreenState } from "@/components/session/screen-state";
import { SeverityBadge } from "@/components/session/severity";
import { StatusBadge } from "@/components/shell/status-badge";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { ErrorState, LoadingState } from "@/components/ui/states";
import { useTargetView } from "@/lib/client/session-data";
import type { FindingView } from "@/lib/engine/types";
import { groupBy } from "@/lib/model/maps";
import { counted } from "@/lib/model/words";
import type { SessionView } from "@/lib/report/session-view";
import { placeOfFinding } from "@/lib/view/timeline/names";
import { selectionAt } from "@/lib/view/timeline/selection";

const PAGE = 20;

function FindingRow({ finding, others }: { finding: FindingView; others: number }): ReactNode {
  const { session, outline } = useScreenState();
  // A target's view has the same requests as the session's, but findings of its own.
  const to = selectionAt(outline, { requestIndex: finding.firstRequestIndex, cause: finding.cause, blockNumber: null });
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
          <SelectLink to={to}>Go to {placeOfFinding(session, finding)}</SelectLink>
          {others > 0 && <span className="text-muted"> Also in {counted(others, "other conversation")}.</span>}
        </p>
        {finding.fix && <FixText fix={finding.fix} />}
      </div>
    </li>
  );
}

/** For the logged models, the failed checks. For a target, also all that would break there. */
function Results({ view }: { view: SessionView }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const checked = new Set(view.checks.map(({ cause }) => cause));
  const findings = view.findings.filter(({ severity, cause }) => (view.target ? severity !== "note" : checked.has(cause)));
  const groups = [...groupBy(findings, ({ severity, cause, label }) => `${severity} ${cause} ${label}`)];
  const quiet = view.checks.filter(({ cause }) => !findings.some((finding) => finding.cause === cause));
  return (
    <>
      {view.target && (
        <p className="wrap-anywhere border-t px-3 py-2.5">
          <StatusBadge status={view.status} /> <Prose text={view.headline.join(" ")} />
        </p>
      )}
      <ul>
        {groups
          .slice(0, limit)
          .map(([key, [first, ...others]]) => first && <FindingRow key={key} finding={first} others={others.length} />)}
      </ul>
      {groups.length > limit && (
        <Button variant="ghost" size="sm" className="m-1" onClick={() => setLimit(limit * 4)}>
          Show more
        </Button>
      )}
      <div className="border-t px-3 py-2.5">
        <p className="font-medium">{counted(quiet.length, "check")} found nothing in this log</p>
        <ul className="mt-1 list-disc gap-x-8 pl-4 text-muted text-xs leading-5 sm:columns-2">
          {quiet.map(({ cause, title }) => (
            <li key={cause}>{title}</li>
          ))}
        </ul>
      </div>
    </>
  );
}

function TargetResults({ target }: { target: string }): ReactNode {
  const { source, session } = useScreenState();
  const { data, error, refetch } = useTargetView(source, session, target);
  if (error) return <ErrorState error={error} onRetry={refetch} />;
  return data ? <Results view={data} /> : <LoadingState label={`Judging the log for ${target}`} />;
}

export function MigrationChecks(): ReactNode {
  const { session, place, go } = useScreenState();
  const target = session.targets.find((model) => model === place.target);
  return (
    <Panel
      title="Migration checks"
      description={
        target
          ? `A prediction: the whole log, judged and priced as if ${target} had served every turn on a new account.`
          : "Settings and habits that a model refuses or that cost more. Choose a target to see what a move to it would break."
      }
      actions={
        <InlineSelect label="Target model" value={target ?? ""} onChange={(event) => go({ target: event.target.value || null })}>
          <option value="">As logged</option>
          {session.targets.map((model) => (
            <option key={model}>{model}</option>
          ))}
        </InlineSelect>
      }
    >
      {target ? <TargetResults target={target} /> : <Results view={session} />}
    </Panel>
  );
}
