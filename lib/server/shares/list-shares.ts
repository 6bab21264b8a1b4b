import { and, desc, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { users } from "@/db/schema/auth";
import { sessions } from "@/db/schema/sessions";
import { shares } from "@/db/schema/shares";
import type { ShareLevel } from "@/lib/model/vocabulary";
import { type Caller, requireMember } from "../caller";
import { findSession } from "../sessions/find-session";

export interface ShareLink {
  id: string;
  sessionId: string;
  sessionTitle: string;
  level: ShareLevel;
  /** How many requests it covers. */
  requests: number;
  createdBy: string | null;
  createdAt: string;
  expiresAt: string | null;
}

export function unexpired(): SQL | undefined {
  return or(isNull(shares.expiresAt), gt(shares.expiresAt, new Date()));
}

/** The links that still open, of one session or of all, newest first. Their tokens are not stored, so they cannot be listed. */
export async function listShares(caller: Caller, sessionId?: string): Promise<ShareLink[]> {
  requireMember(caller);
  const ofSession = sessionId === undefined ? undefined : eq(shares.sessionId, (await findSession(sessionId)).id);
  const rows = await database()
    .select({
      id: shares.id,
      sessionId: shares.sessionId,
      title: sessions.title,
      customTitle: sessions.customTitle,
      level: shares.level,
      requests: sql<number>`json_array_length(${shares.scope}::json)`,
      createdBy: users.name,
      createdAt: shares.createdAt,
      expiresAt: shares.expiresAt,
    })
    .from(shares)
    .innerJoin(sessions, eq(sessions.id, shares.sessionId))
    .leftJoin(users, eq(users.id, shares.createdBy))
    .where(and(unexpired(), ofSession))
    .orderBy(desc(shares.createdAt));
  return rows.map(({ title, customTitle, createdAt, expiresAt, ...share }) => ({
    ...share,
    sessionTitle: customTitle ?? title,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
  }));
}
