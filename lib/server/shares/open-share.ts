import { and, eq } from "drizzle-orm";
import { database } from "@/db/connection";
import { shares } from "@/db/schema/shares";
import type { ShareLevel } from "@/lib/base/vocabulary";
import type { SessionAnswers, SessionQuery } from "@/lib/protocol/session-detail";
import type { SessionView } from "@/lib/protocol/session-view";
import { ActionError } from "../errors";
import { hashToken } from "../secret-token";
import { parseSessionQuery } from "../sessions/query-session";
import { isUnexpiredShare } from "./list-shares";
import { readAtLevel } from "./read-at-level";

export interface SharedSession extends SessionView {
  level: ShareLevel;
  expiresAt: string | null;
}

/**
 * The token alone grants access. A revoked, an expired and a made-up token all get the same error, so the error reveals nothing.
 */
async function findShare(token: string): Promise<typeof shares.$inferSelect> {
  const [share] = await database()
    .select()
    .from(shares)
    .where(and(eq(shares.tokenHash, hashToken(token)), isUnexpiredShare()));
  if (!share) throw new ActionError(404, "not_found", "This link has expired or was revoked. Ask its sender for a new one.");
  return share;
}

export async function openShare(token: string, target?: string): Promise<SharedSession> {
  const share = await findShare(token);
  const view = await readAtLevel(share)({ kind: "view", target });
  return { level: share.level, expiresAt: share.expiresAt?.toISOString() ?? null, ...view };
}

export async function getSharedDetail(token: string, q: string | null): Promise<SessionAnswers[SessionQuery["kind"]]> {
  return readAtLevel(await findShare(token))(parseSessionQuery(q));
}
