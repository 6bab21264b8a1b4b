import type { ReactNode } from "react";
import { SourceFile } from "@/components/home/source-file";
import { StatusBadge, SyntheticBadge } from "@/components/shell/status-badge";
import { Badge } from "@/components/ui/badge";
import { Time } from "@/components/ui/time";
import { formatCount } from "@/lib/base/words";
import type { ListedSession } from "@/lib/client/list";
import type { ListedImport } from "@/lib/client/overview";

/**
 * Summaries of a session or an import, for choosing what to compare. Reruns have the same title, so a summary also shows the
 * time, tags, file and start of the id.
 */

interface RunProps {
  id: string;
  tags: string[];
  at: string;
  /** The summary's first line. */
  name: ReactNode;
  children: ReactNode;
}

const SHORT_ID_LENGTH = 8;

function Run({ id, tags, at, name, children }: RunProps): ReactNode {
  return (
    <span className="flex min-w-0 flex-1 flex-col gap-0.5 text-left">
      <span className="flex items-center gap-2 font-medium">{name}</span>
      <span className="flex flex-wrap items-center gap-x-3 text-muted text-xs">
        <Time at={at} />
        {children}
        {tags.map((tag) => (
          <span key={tag} className="max-w-40 truncate">
            #{tag}
          </span>
        ))}
        <span className="font-mono">{id.slice(0, SHORT_ID_LENGTH)}</span>
      </span>
    </span>
  );
}

export function SessionRun({ session }: { session: ListedSession }): ReactNode {
  const { id, title, status, sample, synthetic, tags, turns, activeAt } = session;
  const name = (
    <>
      {status ? <StatusBadge status={status} /> : <Badge>Analysing…</Badge>}
      <span className="truncate">{title || "Untitled session"}</span>
      <SyntheticBadge sample={sample} synthetic={synthetic} />
    </>
  );
  return (
    <Run id={id} tags={tags} at={activeAt} name={name}>
      <span>{formatCount(turns, "turn")}</span>
      <SourceFile {...session} />
    </Run>
  );
}

export function ImportRun({ listed: { id, name, files, tags, requests, createdAt } }: { listed: ListedImport }): ReactNode {
  return (
    <Run id={id} tags={tags} at={createdAt} name={<SourceFile file={name} files={files} />}>
      <span>{formatCount(requests, "request")}</span>
    </Run>
  );
}
