import { and, desc, eq, gt } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { invitations, users } from "@/db/schema/auth";
import { type Caller, getUserId, type Role, requireAdmin } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { emailField, roleField } from "./fields";
import { type IssuedLink, issueInvitation } from "./invitation-store";
import { hasAccounts } from "./mode";

export interface PendingInvitation {
  id: string;
  email: string | null;
  role: Role;
  expiresAt: string;
}

const invitationInput = z.object({ email: emailField, role: roleField.default("member") });

export async function invite(caller: Caller, input: unknown, origin: string): Promise<IssuedLink> {
  requireAdmin(caller);
  const { email, role } = parseInput(invitationInput, input);
  if (!(await hasAccounts())) {
    throw new ActionError(409, "no_team", "There is no team yet. Start the server with --team and use the link that it prints.");
  }
  const [member] = await database().select({ id: users.id }).from(users).where(eq(users.email, email));
  if (member) throw new ActionError(409, "already_member", "That address already has an account.");
  return issueInvitation({ kind: "invite", email, role, createdBy: getUserId(caller) }, origin);
}

export async function listInvitations(caller: Caller): Promise<PendingInvitation[]> {
  requireAdmin(caller);
  const rows = await database()
    .select()
    .from(invitations)
    .where(and(eq(invitations.kind, "invite"), gt(invitations.expiresAt, new Date())))
    .orderBy(desc(invitations.createdAt));
  return rows.map(({ id, email, role, expiresAt }) => ({ id, email, role, expiresAt: expiresAt.toISOString() }));
}

export async function withdrawInvitation(caller: Caller, id: string): Promise<void> {
  requireAdmin(caller);
  const removed = await database().delete(invitations).where(eq(invitations.id, id)).returning({ id: invitations.id });
  if (removed.length === 0) throw new ActionError(404, "not_found", "There is no such invitation.");
}
