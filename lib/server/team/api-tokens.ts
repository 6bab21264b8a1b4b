import { randomUUID } from "node:crypto";
import { and, desc, eq, type SQL } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { apiTokens, users } from "@/db/schema/auth";
import { type Caller, isAdmin, requireAccount, type TokenScope } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { generateToken } from "../secret-token";
import { nameField } from "./fields";

export interface ApiToken {
  id: string;
  name: string;
  scope: TokenScope;
  owner: string;
  createdAt: string;
  lastUsedAt: string | null;
}

/** A condition for the tokens that the caller may see and revoke: all of them for an admin, and otherwise the caller's own. */
function selectManagedTokens(caller: Caller): SQL | undefined {
  const { userId } = requireAccount(caller);
  return isAdmin(caller) ? undefined : eq(apiTokens.userId, userId);
}

const tokenInput = z.object({ name: nameField, scope: z.enum(["full", "upload"]).default("upload") });

export async function createToken(caller: Caller, input: unknown): Promise<{ id: string; token: string }> {
  const { userId } = requireAccount(caller);
  const fields = parseInput(tokenInput, input);
  const { token, tokenHash } = generateToken("pfx_");
  const id = randomUUID();
  await database()
    .insert(apiTokens)
    .values({ ...fields, id, userId, tokenHash });
  return { id, token };
}

export async function listTokens(caller: Caller): Promise<ApiToken[]> {
  const managed = selectManagedTokens(caller);
  const rows = await database()
    .select({ token: apiTokens, owner: users.name })
    .from(apiTokens)
    .innerJoin(users, eq(users.id, apiTokens.userId))
    .where(managed)
    .orderBy(desc(apiTokens.createdAt));
  return rows.map(({ token: { id, name, scope, createdAt, lastUsedAt }, owner }) => ({
    id,
    name,
    scope,
    owner,
    createdAt: createdAt.toISOString(),
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
  }));
}

export async function revokeToken(caller: Caller, id: string): Promise<void> {
  const managed = selectManagedTokens(caller);
  const revoked = await database()
    .delete(apiTokens)
    .where(and(eq(apiTokens.id, id), managed))
    .returning({ id: apiTokens.id });
  if (revoked.length === 0) throw new ActionError(404, "not_found", "There is no such token.");
}
