import { and, eq, isNotNull, min } from "drizzle-orm";
import { database } from "@/db/connection";
import { imports, placements } from "@/db/schema/imports";
import { sessionRequests } from "@/db/schema/requests";
import { sessions } from "@/db/schema/sessions";
import type { Report } from "@/lib/report/json-report";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { runTask } from "../workers/tasks";
import { type ImportResult, type ImportRow, resultOf } from "./import-result";

async function findImport(id: string): Promise<ImportRow> {
  const [row] = await database()
    .select()
    .from(imports)
    .where(and(eq(imports.id, id), isNotNull(imports.publishedAt)));
  if (!row) throw new ActionError(404, "not_found", "There is no such import. Its sessions may have been deleted.");
  return row;
}

export async function describeImport(id: string, origin: string): Promise<ImportResult> {
  const row = await findImport(id);
  const { title, customTitle, status, derivedVersion, failedAttempts, failureReason } = sessions;
  const held = await database()
    .select({ id: sessions.id, title, customTitle, status, derivedVersion, failedAttempts, failureReason })
    .from(placements)
    .innerJoin(sessionRequests, eq(sessionRequests.key, placements.key))
    .innerJoin(sessions, eq(sessions.id, sessionRequests.sessionId))
    .where(eq(placements.importId, id))
    .groupBy(sessions.id)
    .orderBy(min(placements.position));
  return resultOf({ ...row, sessions: held }, origin);
}

export function getImport(caller: Caller, id: string, origin: string): Promise<ImportResult> {
  requireMember(caller);
  return describeImport(id, origin);
}

/** The report of `check --json` for the import's requests, judged together with all that their sessions hold by now. */
export async function getImportReport(caller: Caller, id: string, options: { blocks: boolean }): Promise<Report> {
  requireMember(caller);
  const { problems, gaps } = await findImport(id);
  return runTask("reportImport", { importId: id, problems, gaps, blocks: options.blocks });
}
