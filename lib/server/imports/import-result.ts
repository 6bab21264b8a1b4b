import type { imports } from "@/db/schema/imports";
import { resultStamp } from "@/lib/engine";
import type { Problem, SourceSummary } from "@/lib/log/log";
import type { Status } from "@/lib/model/vocabulary";
import { serverModels } from "../models";
import { type AnalysisFailure, describeAnalysisFailure } from "../sessions/analysis-failure";
import type { SessionRow } from "../sessions/find-session";

export interface ImportResult {
  id: string;
  name: string;
  createdAt: string;
  /** The new ones. A request that only gained its reply counts as a duplicate. */
  requests: number;
  duplicates: number;
  problems: Problem[];
  sources: SourceSummary[];
  /** In the order of the files. `status` is null while a session waits to be analysed. */
  sessions: { id: string; url: string; title: string; status: Status | null; analysisFailure?: AnalysisFailure }[];
}

export type ImportRow = typeof imports.$inferSelect;

export type DescribedImport = Pick<
  ImportRow,
  "id" | "name" | "createdAt" | "newRequests" | "duplicates" | "problems" | "sources"
> & {
  sessions: Pick<SessionRow, "id" | "title" | "customTitle" | "status" | "derivedVersion" | "failedAttempts" | "failureReason">[];
};

export function resultOf(described: DescribedImport, origin: string): ImportResult {
  const { id, name, createdAt, newRequests, duplicates, problems, sources } = described;
  const current = resultStamp(serverModels());
  return {
    id,
    name,
    createdAt: createdAt.toISOString(),
    requests: newRequests,
    duplicates,
    problems,
    sources,
    sessions: described.sessions.map((session) => ({
      id: session.id,
      url: `${origin}/sessions/${session.id}`,
      title: session.customTitle ?? session.title,
      status: session.derivedVersion === current ? session.status : null,
      analysisFailure: describeAnalysisFailure(session),
    })),
  };
}
