import { asc, desc, inArray } from "drizzle-orm";
import { database } from "@/db/connection";
import { sessionCauses, sessions } from "@/db/schema/sessions";
import { COST_TOTALS } from "@/lib/model/cost-figures";
import { pick } from "@/lib/model/maps";
import { SEVERITIES, type Status } from "@/lib/model/vocabulary";
import type { CauseSummary, SessionSummary } from "@/lib/report/session-view";
import { type Caller, mayDelete, requireMember } from "@/lib/server/caller";
import { parseInput } from "@/lib/server/input";
import { catchUp } from "@/lib/server/sessions/derive";
import { conditionOf, listQuerySchema } from "./list-query";

export interface ListedSession
  extends Pick<
    SessionSummary,
    "title" | "strip" | "models" | "efforts" | "conversations" | "turns" | "requests" | "blocksLost" | "cost"
  > {
  id: string;
  /** Null while it waits for analysis. The other figures are then those of its last analysis. */
  status: Status | null;
  tags: string[];
  /** Worst first. */
  causes: Pick<CauseSummary, "fingerprint" | "cause" | "severity" | "label">[];
  /** Its last request, or its upload where the log has no times. */
  activeAt: string;
  canDelete: boolean;
}

export interface SessionPage {
  sessions: ListedSession[];
  /** Of all pages. */
  total: number;
  page: number;
  pageSize: number;
}

const SORT_COLUMNS = { time: sessions.activeAt, cost: sessions.wasteUsd, blocks: sessions.blocksLost, turns: sessions.turns };

function listed(caller: Caller, row: typeof sessions.$inferSelect, causes: (typeof sessionCauses.$inferSelect)[]): ListedSession {
  return {
    id: row.id,
    title: row.customTitle ?? row.title,
    status: row.status,
    ...pick(row, "tags", "strip", "models", "efforts", "conversations", "turns", "requests", "blocksLost"),
    causes: causes
      .filter(({ sessionId }) => sessionId === row.id)
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || b.blocksLost - a.blocksLost)
      .map(({ fingerprint, cause, severity, label }) => ({ fingerprint, cause, severity, label })),
    cost: pick(row, ...COST_TOTALS),
    activeAt: row.activeAt.toISOString(),
    canDelete: mayDelete(caller, row.uploaderId),
  };
}

export async function listSessions(caller: Caller, input: unknown): Promise<SessionPage> {
  requireMember(caller);
  const query = parseInput(listQuerySchema, input);
  await catchUp();
  const { page, pageSize } = query;
  const condition = conditionOf(query);
  const direction = query.order === "asc" ? asc : desc;
  const rows = await database()
    .select()
    .from(sessions)
    .where(condition)
    .orderBy(direction(SORT_COLUMNS[query.sort]), direction(sessions.id))
    .limit(pageSize)
    .offset((page - 1) * pageSize);
  const ids = rows.map(({ id }) => id);
  const causes = await database().select().from(sessionCauses).where(inArray(sessionCauses.sessionId, ids));
  const total = await database().$count(sessions, condition);
  return { sessions: rows.map((row) => listed(caller, row, causes)), total, page, pageSize };
}
