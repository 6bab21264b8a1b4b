import { and, eq } from "drizzle-orm";
import { database } from "@/db/connection";
import { accounts } from "@/db/schema/auth";
import { readOidcSettings } from "../auth/oidc-settings";
import type { Caller, Role } from "../caller";
import { hasAccounts, isReachableByOthers } from "./mode";

export interface Me {
  mode: "local" | "team";
  /** Null in local mode and when signed out. */
  user: { id: string; name: string; email: string; role: Role; hasPassword: boolean } | null;
  /** The server is reachable only from this machine, so links to it are of no use to others. */
  thisMachineOnly: boolean;
  /** The name of the OIDC provider, where one is set. */
  oidcName: string | null;
  /** The team has no account yet, so nobody can sign in. */
  awaitsFirstAdmin: boolean;
}

/** Needs no sign-in. It tells callers about themselves, and tells the sign-in page what to offer. */
export async function describeCaller(caller: Caller): Promise<Me> {
  const me: Me = {
    mode: caller.kind === "local" ? "local" : "team",
    user: null,
    thisMachineOnly: !isReachableByOthers(),
    oidcName: readOidcSettings()?.name ?? null,
    awaitsFirstAdmin: caller.kind === "anonymous" && !(await hasAccounts()),
  };
  if (caller.kind !== "user") return me;
  const { userId, name, email, role } = caller;
  const passwords = await database().$count(accounts, and(eq(accounts.userId, userId), eq(accounts.providerId, "credential")));
  return { ...me, user: { id: userId, name, email, role, hasPassword: passwords > 0 } };
}
