import { and, desc, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { users } from "@/db/schema/auth";
import { sessions } from "@/db/schema/sessions";
import { shares } from "@/db/schema/shares";
import type { ShareLevel } from "@/lib/base/vocabulary";
import { type Caller, requireMember } from "../caller";
import { findSession } from "../sessions/find-session";

export interface ShareLink {
  id: string;
  sessionId: string;
  sessionTitle: string;
  level: ShareLevel;
  /** The number of requests that the link shows. */
  requests: number;
  createdBy: string | null;
  createdAt: string;
  expiresAt: string | null;
}

export function isUnexpiredShare(): SQL | undefined {
  return or(isNull(shares.expiresAt), gt(shares.expiresAt, new Date()));
}

/** Lists the unexpired links of one session or of all, newest first. Only a token's hash is stored, so the list has no URLs. */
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
    .where(and(isUnexpiredShare(), ofSession))
    .orderBy(desc(shares.createdAt));
  return rows.map(({ title, customTitle, createdAt, expiresAt, ...share }) => ({
    ...share,
    sessionTitle: customTitle ?? title,
    createdAt: createdAt.toISOString(),
    expiresAt: expiresAt?.toISOString() ?? null,
  }));
}
