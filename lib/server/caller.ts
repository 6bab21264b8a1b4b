import { ActionError } from "./errors";

export type Role = "admin" | "member";
export type TokenScope = "full" | "upload";

/** Who is making a request. Routes and pages only identify the caller, and each action checks permissions itself. */
export type Caller =
  /** Anyone who reaches a server without sign-in, which only this machine can. Also the operator at the command line. */
  | { kind: "local" }
  | { kind: "anonymous" }
  | { kind: "user"; userId: string; role: Role; name: string; email: string }
  | { kind: "token"; userId: string; role: Role; scope: TokenScope };

/** The account to record as an uploader or author. Local mode has none. */
export function getUserId(caller: Caller): string | null {
  return "userId" in caller ? caller.userId : null;
}

export function isAdmin(caller: Caller): boolean {
  return caller.kind === "local" || ("role" in caller && caller.role === "admin");
}

export function requireUploader(caller: Caller): void {
  if (caller.kind === "anonymous") {
    throw new ActionError(401, "unauthorized", "Sign in, or send a valid API token as `Authorization: Bearer TOKEN`.");
  }
}

export function requireMember(caller: Caller): void {
  requireUploader(caller);
  if (caller.kind === "token" && caller.scope === "upload") {
    throw new ActionError(403, "forbidden", "This token can only upload.");
  }
}

/**
 * Refuses API tokens. Actions that grant access need this, or a leaked token could create access that outlives its revocation.
 */
function requirePerson(caller: Caller): void {
  requireMember(caller);
  if (caller.kind === "token") throw new ActionError(403, "forbidden", "An API token cannot do this. Sign in with a browser.");
}

export function requireAccount(caller: Caller): Extract<Caller, { kind: "user" }> {
  requirePerson(caller);
  if (caller.kind !== "user")
    throw new ActionError(409, "no_team", "This server runs without sign-in, so it has no accounts and needs no tokens.");
  return caller;
}

export function requireAdmin(caller: Caller): void {
  requirePerson(caller);
  if (!isAdmin(caller)) throw new ActionError(403, "forbidden", "Only an admin can do this.");
}

/** A session that was stored in local mode, or by a member who has been removed, has no uploader. Only admins can delete it. */
export function canDeleteSession(caller: Caller, uploaderId: string | null): boolean {
  if (caller.kind === "token" && caller.scope === "upload") return false;
  return isAdmin(caller) || (uploaderId !== null && uploaderId === getUserId(caller));
}
