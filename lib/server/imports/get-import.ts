import { and, eq, isNotNull, min } from "drizzle-orm";
import { database } from "@/db/connection";
import { imports, placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import { resultStamp } from "@/lib/engine";
import type { Problem, SourceSummary } from "@/lib/model/log";
import type { Status } from "@/lib/model/vocabulary";
import type { Report } from "@/lib/report/json-report";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { serverModels } from "../models";
import { runTask } from "../workers/tasks";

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
  sessions: { id: string; url: string; title: string; status: Status | null }[];
}

async function findImport(id: string): Promise<typeof imports.$inferSelect> {
  const [row] = await database()
    .select()
    .from(imports)
    .where(and(eq(imports.id, id), isNotNull(imports.publishedAt)));
  if (!row) throw new ActionError(404, "not_found", "There is no such import. Its sessions may have been deleted.");
  return row;
}

export async function describeImport(id: string, origin: string): Promise<ImportResult> {
  const { name, createdAt, newRequests, duplicates, problems, sources } = await findImport(id);
  const { title, customTitle, status } = sessions;
  const held = await database()
    .select({ id: sessions.id, title, customTitle, status, version: sessions.derivedVersion })
    .from(placements)
    .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
    .innerJoin(sessions, eq(sessions.id, sessionRequests.sessionId))
    .where(eq(placements.importId, id))
    .groupBy(sessions.id)
    .orderBy(min(placements.position));
  const current = resultStamp(serverModels());
  return {
    id,
    name,
    createdAt: createdAt.toISOString(),
    requests: newRequests,
    duplicates,
    problems,
    sources,
    sessions: held.map((session) => ({
      id: session.id,
      url: `${origin}/sessions/${session.id}`,
      title: session.customTitle ?? session.title,
      status: session.version === current ? session.status : null,
    })),
  };
}

export function getImport(caller: Caller, id: string, origin: string): Promise<ImportResult> {
  requireMember(caller);
  return describeImport(id, origin);
}

/** The report of `check --json` for the import's requests, judged together with all that their sessions hold by now. */
export async function getImportReport(caller: Caller, id: string, options: { blocks: boolean }): Promise<Report> {
  requireMember(caller);
  const { problems } = await findImport(id);
  return runTask("reportImport", { importId: id, problems, blocks: options.blocks });
}
