import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { database, type Tx } from "@/db/connection";
import { accounts, invitations, signIns, users } from "@/db/schema/auth";
import { type Caller, getUserId, type Role, requireAdmin, requireMember } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { roleField } from "./fields";
import { type IssuedLink, issueInvitation } from "./invitation-store";

export interface Member {
  id: string;
  name: string;
  email: string;
  role: Role;
}

const memberColumns = { id: users.id, name: users.name, email: users.email, role: users.role };

export async function listMembers(caller: Caller): Promise<Member[]> {
  requireMember(caller);
  return database().select(memberColumns).from(users).orderBy(users.email);
}

async function findMember(tx: Tx, id: string): Promise<Member> {
  const [member] = await tx.select(memberColumns).from(users).where(eq(users.id, id));
  if (!member) throw new ActionError(404, "not_found", "There is no such member.");
  return member;
}

/**
 * Throws if the member who is leaving is the last admin. The admins' rows are locked, so that two admins cannot remove each
 * other at once. With an account always left, the server also never falls back to local mode.
 */
async function requireAnotherAdmin(tx: Tx, leavingId: string): Promise<void> {
  const admins = await tx.select({ id: users.id }).from(users).where(eq(users.role, "admin")).orderBy(users.id).for("update");
  if (admins.every(({ id }) => id === leavingId)) {
    throw new ActionError(409, "last_admin", "A team needs an admin. Make someone else an admin first.");
  }
}

export async function setRole(caller: Caller, id: string, input: unknown): Promise<void> {
  requireAdmin(caller);
  const { role } = parseInput(z.object({ role: roleField }), input);
  await database().transaction(async (tx) => {
    await findMember(tx, id);
    if (role === "member") {
      await requireAnotherAdmin(tx, id);
      // An invitation that they made as an admin could give them that role back.
      await tx.delete(invitations).where(eq(invitations.createdBy, id));
    }
    await tx.update(users).set({ role }).where(eq(users.id, id));
  });
}

/** Also deletes the member's sign-ins, API tokens, invitations and share links. Their uploads stay. */
export async function removeMember(caller: Caller, id: string): Promise<void> {
  requireAdmin(caller);
  await database().transaction(async (tx) => {
    const { email } = await findMember(tx, id);
    await requireAnotherAdmin(tx, id);
    await tx.delete(invitations).where(eq(invitations.email, email));
    await tx.delete(users).where(eq(users.id, id));
  });
}

/** Deletes the member's password and sign-ins at once, and returns a one-time link at which they choose a new password. */
export async function resetPassword(caller: Caller, id: string, origin: string): Promise<IssuedLink> {
  requireAdmin(caller);
  const { email, role } = await database().transaction(async (tx) => {
    await tx.delete(accounts).where(and(eq(accounts.userId, id), eq(accounts.providerId, "credential")));
    await tx.delete(signIns).where(eq(signIns.userId, id));
    return findMember(tx, id);
  });
  return issueInvitation({ kind: "reset", email, role, createdBy: getUserId(caller) }, origin);
}
