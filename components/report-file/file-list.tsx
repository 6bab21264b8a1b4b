import { type ReactNode, useEffect, useMemo, useState } from "react";
import { StatusBadge } from "@/components/shell/status-badge";
import { Button } from "@/components/ui/button";
import { Prose } from "@/components/ui/code-block";
import { Panel } from "@/components/ui/panel";
import { Table, Td, Th } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import { formatCount } from "@/lib/base/words";
import type { ReportFile } from "@/lib/protocol/report-file";
import { formatBill } from "@/lib/view/cost-text";
import { describePrediction, listSessionFacts } from "@/lib/view/timeline/names";
import { createFileReader } from "./file-reader";

const PAGE_SIZE = 100;

function Row({ file, index }: { file: ReportFile; index: number }): ReactNode {
  const { target } = file;
  const view = useMemo(() => createFileReader(file, index).readView(target), [file, index, target]);
  const startedAt = view.requests[0]?.startedAt;
  return (
    <tr className="align-top">
      <Td className="wrap-anywhere w-80 min-w-48">
        <a
          href={`#${new URLSearchParams({ session: String(index + 1), ...(target && { target }) })}`}
          className="link font-medium"
        >
          {file.level === "full" ? view.title : `Session ${index + 1}`}
        </a>
        <p className="text-muted text-xs">{listSessionFacts(view).join(" · ")}</p>
      </Td>
      <Td>
        <StatusBadge status={view.status} />
      </Td>
      <Td className="wrap-anywhere min-w-64">
        <Prose text={view.headline.join(" ")} />
      </Td>
      <Td numeric>{formatBill(view.cost)}</Td>
      <Td numeric>{startedAt !== undefined && <Time at={startedAt} />}</Td>
    </tr>
  );
}

/** The sessions of a report file, worst first. */
export function FileList({ file, actions }: { file: ReportFile; actions: ReactNode }): ReactNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const title = formatCount(file.sessions.length, "session");
  useEffect(() => {
    document.title = `${title} · Prefixscope`;
  }, [title]);
  return (
    <div className="page">
      <h1 className="sr-only">Report</h1>
      <Panel title={`${title}, worst first`} description={file.target && describePrediction(file.target)} actions={actions}>
        <Table label="Sessions">
          <thead>
            <tr>
              <Th>Session</Th>
              <Th>Status</Th>
              <Th>What happened</Th>
              <Th numeric>{file.target ? "On the target model" : "Billed"}</Th>
              <Th numeric>Started</Th>
            </tr>
          </thead>
          <tbody>
            {[...file.sessions.keys()].slice(0, limit).map((index) => (
              <Row key={index} file={file} index={index} />
            ))}
          </tbody>
        </Table>
        {file.sessions.length > limit && (
          <Button variant="ghost" size="sm" className="m-1" onClick={() => setLimit(limit * 4)}>
            Show more
          </Button>
        )}
      </Panel>
    </div>
  );
}
