import { eq } from "drizzle-orm";
import { database } from "@/db/connection";
import { apiTokens, users } from "@/db/schema/auth";
import type { Caller } from "../caller";
import { hashToken, readBearerToken } from "../secret-token";
import { isTeamMode } from "../team/mode";

const ANONYMOUS: Caller = { kind: "anonymous" };
/** A token's `lastUsedAt` is written at most this often, to spare most requests a write. */
const USE_RECORDED_EVERY_MS = 60_000;

async function identifyByToken(token: string): Promise<Caller> {
  const [found] = await database()
    .select({ token: apiTokens, role: users.role })
    .from(apiTokens)
    .innerJoin(users, eq(users.id, apiTokens.userId))
    .where(eq(apiTokens.tokenHash, hashToken(token)));
  if (!found) return ANONYMOUS;
  const { id, userId, scope, lastUsedAt } = found.token;
  if (Date.now() - (lastUsedAt?.getTime() ?? 0) > USE_RECORDED_EVERY_MS) {
    await database().update(apiTokens).set({ lastUsedAt: new Date() }).where(eq(apiTokens.id, id));
  }
  return { kind: "token", userId, role: found.role, scope };
}

async function identifyByCookie(headers: Headers): Promise<Caller> {
  // Loaded on demand: local mode and the command line never need better-auth.
  const { getAuth } = await import("./instance");
  const user = (await (await getAuth()).api.getSession({ headers }))?.user;
  if (!user) return ANONYMOUS;
  const role = "role" in user && user.role === "admin" ? "admin" : "member";
  return { kind: "user", userId: user.id, role, name: user.name, email: user.email };
}

/**
 * Finds out who sent a request. Nothing is cached, so revoking a token, removing a member or changing a role takes effect at
 * once.
 */
export async function identifyCaller(headers: Headers): Promise<Caller> {
  if (!(await isTeamMode())) return { kind: "local" };
  const token = readBearerToken(headers);
  if (token !== null) return identifyByToken(token);
  return headers.has("cookie") ? identifyByCookie(headers) : ANONYMOUS;
}
