import { type ReactNode, useMemo } from "react";
import { Badge } from "@/components/ui/badge";
import { Code, Prose } from "@/components/ui/code-block";
import { CopyButton } from "@/components/ui/copy-button";
import { Panel } from "@/components/ui/panel";
import { formatCount } from "@/lib/base/words";
import type { FindingView } from "@/lib/protocol/results";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { listOwnChanges } from "@/lib/view/diff-sides";
import { findSearchWords } from "@/lib/view/finding/search-words";
import { describeSuspectCode } from "@/lib/view/finding/suspect-code";
import { useFindingDiff } from "./use-finding-diff";

function Lead({ lead: { file, line, reason, code, guess, dependency } }: { lead: SourceLead }): ReactNode {
  const place = `${file}:${line}`;
  return (
    <li className="overflow-hidden rounded-md border">
      <div className="flex items-center gap-2 bg-subtle pl-2.5 text-xs">
        <p className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 py-1">
          <bdi className="font-mono font-semibold">{place}</bdi>
          {guess && <Badge className="border bg-surface!">guess</Badge>}
          {dependency && <span className="text-muted">in the package {dependency}</span>}
        </p>
        <CopyButton text={place} subject={place} variant="ghost" />
      </div>
      <div className="flex flex-col gap-1 border-t px-2.5 py-1.5 text-xs">
        <pre className="whitespace-pre-wrap font-mono leading-5">{code}</pre>
        <p className="text-muted">
          <Prose text={reason} />
        </p>
      </div>
    </li>
  );
}

function SearchWords({ words }: { words: string[] }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
      Search for
      <ul aria-label="Words to search for" className="flex min-w-0 flex-wrap gap-1.5">
        {words.map((text) => (
          <li key={text} className="flex min-w-0 items-center rounded-md border bg-subtle pl-2">
            <code className="min-w-0 font-mono text-xs">{text}</code>
            <CopyButton text={text} subject={text} variant="ghost" />
          </li>
        ))}
      </ul>
    </div>
  );
}

function SourceNote({ finding: { sources, withheldSources } }: { finding: FindingView }): ReactNode {
  if (sources) return "No lead was found in the source.";
  return (
    <>
      {withheldSources && `This file leaves out ${formatCount(withheldSources, "lead")}, as a path or a line can quote the log. `}
      With the log and your code, <Code>prefixscope check --source DIR</Code> names the line.
    </>
  );
}

/** Leads to the code that makes a finding's edit: its lines if a report file has them, or else what to search for. */
export function CodePlaces({ finding }: { finding: FindingView }): ReactNode {
  const { diff, isMissing } = useFindingDiff(finding);
  const words = useMemo(() => findSearchWords(finding, listOwnChanges(finding, diff)), [finding, diff]);
  const suspect = describeSuspectCode(finding);
  const { sources = [], withheldSources, testName } = finding;
  if (!suspect && words.length === 0 && !finding.sources && !withheldSources) return null;
  const hasOnlyGuesses = sources.every(({ guess }) => guess);
  return (
    <Panel title="Where in your code">
      <div className="wrap-anywhere flex flex-col gap-2 px-3 pb-3" aria-busy={isMissing}>
        {sources.length > 0 && (
          <ol aria-label="Leads, best first" className="flex flex-col gap-2">
            {sources.map((lead) => (
              <Lead key={`${lead.file}:${lead.line}`} lead={lead} />
            ))}
          </ol>
        )}
        {hasOnlyGuesses && words.length > 0 && <SearchWords words={words} />}
        {hasOnlyGuesses && suspect && (
          <p>
            <Prose text={suspect} />
          </p>
        )}
        {testName && (
          <p className="text-muted text-xs">
            The call was made in the test <Code>{testName}</Code>.
          </p>
        )}
        {sources.length === 0 && (
          <p className="text-muted text-xs">
            <SourceNote finding={finding} />
          </p>
        )}
      </div>
    </Panel>
  );
}
