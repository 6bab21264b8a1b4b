import { randomUUID } from "node:crypto";
import { z } from "zod";
import { database } from "@/db/connection";
import { shares } from "@/db/schema/shares";
import { SHARE_LEVELS, type ShareLevel } from "@/lib/base/vocabulary";
import { type Caller, getUserId, requireMember } from "../caller";
import { parseInput } from "../input";
import { generateToken } from "../secret-token";
import { findSession } from "../sessions/find-session";
import { takeSnapshot } from "../sessions/load-log";

const DEFAULT_LIFETIME_MS = 30 * 86_400_000;

const shareInput = z.object({
  level: z.enum(SHARE_LEVELS),
  /** Null for a link that never expires. */
  expiresAt: z
    .union([z.iso.datetime({ offset: true }), z.iso.date(), z.number()], "Give an ISO time, such as 2027-01-31T12:00:00Z.")
    .transform((time) => new Date(time))
    .refine((time) => time > new Date() && time.getUTCFullYear() <= 9999, "Give a time in the future.")
    .nullable()
    .default(() => new Date(Date.now() + DEFAULT_LIFETIME_MS)),
});

export interface CreatedShare {
  id: string;
  token: string;
  url: string;
  level: ShareLevel;
  expiresAt: string | null;
}

export async function createShare(caller: Caller, sessionId: string, input: unknown, origin: string): Promise<CreatedShare> {
  requireMember(caller);
  const { level, expiresAt } = parseInput(shareInput, input);
  const session = await findSession(sessionId);
  const snapshot = await takeSnapshot(session.id);
  const { token, tokenHash } = generateToken();
  const id = randomUUID();
  const link = { id, tokenHash, level, expiresAt, createdBy: getUserId(caller) };
  await database()
    .insert(shares)
    .values({ ...link, sessionId: session.id, ...snapshot, customTitle: session.customTitle });
  return { id, token, url: `${origin}/s/${token}`, level, expiresAt: expiresAt?.toISOString() ?? null };
}
