import { type ReactNode, useState } from "react";
import { useScreenState } from "@/components/session/screen-state";
import { Button } from "@/components/ui/button";
import { Panel } from "@/components/ui/panel";
import { groupBy } from "@/lib/base/maps";
import { formatCount } from "@/lib/base/words";
import { FindingRow } from "./finding-row";

const PAGE_SIZE = 20;

/** Lists the failed checks, then those that passed. With a target model it also lists everything else that would break there. */
function Results(): ReactNode {
  const view = useScreenState().session;
  const [limit, setLimit] = useState(PAGE_SIZE);
  const checked = new Set(view.checks.map(({ cause }) => cause));
  const findings = view.findings.filter(({ severity, cause }) => (view.target ? severity !== "note" : checked.has(cause)));
  const groups = [...groupBy(findings, ({ severity, cause, label }) => `${severity} ${cause} ${label}`)];
  const passed = view.checks.filter(({ cause }) => !findings.some((finding) => finding.cause === cause));
  return (
    <>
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
        <p className="font-medium">{formatCount(passed.length, "check")} passed in this log</p>
        <ul className="mt-1 list-disc gap-x-8 pl-4 text-muted text-xs leading-5 sm:columns-2">
          {passed.map(({ cause, title }) => (
            <li key={cause}>{title}</li>
          ))}
        </ul>
      </div>
    </>
  );
}

export function MigrationChecks(): ReactNode {
  const { target, targets } = useScreenState().session;
  let hint = "";
  if (target) hint = ` The list also has everything else that would break on ${target}.`;
  else if (targets.length > 0) hint = " Choose a target model above to see what moving to it would break.";
  return (
    <Panel
      title="Migration checks"
      description={`Settings and request patterns that a model refuses, or that cost extra.${hint}`}
    >
      <Results />
    </Panel>
  );
}
