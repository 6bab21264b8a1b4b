import { and, eq, isNotNull, min } from "drizzle-orm";
import { database } from "@/db/connection";
import { imports, placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { Status } from "@/lib/base/vocabulary";
import { computeResultStamp } from "@/lib/engine";
import type { Problem, SourceSummary } from "@/lib/log/log";
import type { Report } from "@/lib/report/report-types";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { getServerModels, runTask } from "../runtime";
import { type AnalysisFailure, describeAnalysisFailure } from "../sessions/analysis-failure";
import type { SessionRow } from "../sessions/find-session";

/** The reply to `POST /api/imports` and to `GET /api/imports/:id`. */
export interface ImportResult {
  id: string;
  name: string;
  createdAt: string;
  /** The number of new requests. A stored request that only gained its reply counts as a duplicate. */
  requests: number;
  duplicates: number;
  problems: Problem[];
  sources: SourceSummary[];
  /** In the order of the files. `status` is null while a session waits to be analysed. */
  sessions: { id: string; url: string; title: string; status: Status | null; analysisFailure?: AnalysisFailure }[];
}

type ImportRow = typeof imports.$inferSelect;

interface ImportWithSessions
  extends Pick<ImportRow, "id" | "name" | "createdAt" | "newRequests" | "duplicates" | "problems" | "sources"> {
  sessions: Pick<SessionRow, "id" | "title" | "customTitle" | "status" | "derivedVersion" | "failedAttempts" | "failureReason">[];
}

export function toImportResult(stored: ImportWithSessions, origin: string): ImportResult {
  const { id, name, createdAt, newRequests, duplicates, problems, sources } = stored;
  const currentStamp = computeResultStamp(getServerModels());
  return {
    id,
    name,
    createdAt: createdAt.toISOString(),
    requests: newRequests,
    duplicates,
    problems,
    sources,
    sessions: stored.sessions.map((session) => ({
      id: session.id,
      url: `${origin}/sessions/${session.id}`,
      title: session.customTitle ?? session.title,
      status: session.derivedVersion === currentStamp ? session.status : null,
      analysisFailure: describeAnalysisFailure(session),
    })),
  };
}

async function findPublishedImport(id: string): Promise<ImportRow> {
  const [row] = await database()
    .select()
    .from(imports)
    .where(and(eq(imports.id, id), isNotNull(imports.publishedAt)));
  if (!row) throw new ActionError(404, "not_found", "There is no such import. Its sessions may have been deleted.");
  return row;
}

/** Does not check permissions: the calling action must. */
export async function loadImportResult(id: string, origin: string): Promise<ImportResult> {
  const row = await findPublishedImport(id);
  const { title, customTitle, status, derivedVersion, failedAttempts, failureReason } = sessions;
  const importSessions = await database()
    .select({ id: sessions.id, title, customTitle, status, derivedVersion, failedAttempts, failureReason })
    .from(placements)
    .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
    .innerJoin(sessions, eq(sessions.id, sessionRequests.sessionId))
    .where(eq(placements.importId, id))
    .groupBy(sessions.id)
    .orderBy(min(placements.position));
  return toImportResult({ ...row, sessions: importSessions }, origin);
}

export function getImport(caller: Caller, id: string, origin: string): Promise<ImportResult> {
  requireMember(caller);
  return loadImportResult(id, origin);
}

/** The report of `check --json` for the import's requests, judged together with everything that their sessions hold by now. */
export async function getImportReport(caller: Caller, id: string, options: { blocks: boolean }): Promise<Report> {
  requireMember(caller);
  const { problems, gaps } = await findPublishedImport(id);
  return runTask("reportImport", { importId: id, problems, gaps, blocks: options.blocks });
}
