import { randomUUID } from "node:crypto";
import { and, eq, gt, sql } from "drizzle-orm";
import { database, type Tx } from "@/db/connection";
import { invitations, users } from "@/db/schema/auth";
import { ActionError } from "../errors";
import { generateToken, hashToken } from "../secret-token";

type Invitation = typeof invitations.$inferSelect;
export type InvitationKind = Invitation["kind"];

const LIFETIME_DAYS: Record<InvitationKind, number> = { first_admin: 1, invite: 7, reset: 1 };

export interface IssuedLink {
  id: string;
  url: string;
  expiresAt: string;
}

/** Creates a one-time link, and withdraws any earlier link for the same e-mail address. */
export async function issueInvitation(
  fields: Pick<Invitation, "kind" | "email" | "role" | "createdBy">,
  origin: string,
): Promise<IssuedLink> {
  const { token, tokenHash } = generateToken();
  const id = randomUUID();
  const expiresAt = new Date(Date.now() + LIFETIME_DAYS[fields.kind] * 86_400_000);
  await database().transaction(async (tx) => {
    if (fields.email !== null) await tx.delete(invitations).where(eq(invitations.email, fields.email));
    await tx.insert(invitations).values({ ...fields, id, tokenHash, expiresAt });
  });
  return { id, url: `${origin}/join/${token}`, expiresAt: expiresAt.toISOString() };
}

/** Null if the link is unknown or expired, or if it is for the first admin and an account exists. */
export async function findInvitation(token: string, reader: Pick<Tx, "select"> = database()): Promise<Invitation | null> {
  const [invitation] = await reader
    .select()
    .from(invitations)
    .where(
      and(
        eq(invitations.tokenHash, hashToken(token)),
        gt(invitations.expiresAt, new Date()),
        sql`(${invitations.kind} <> 'first_admin' or not exists (select from ${users}))`,
      ),
    );
  return invitation ?? null;
}

export function createLinkGoneError(): ActionError {
  return new ActionError(404, "link_gone", "This link was used, was withdrawn or has expired. Ask an admin for a new one.");
}

/**
 * Uses a link up. If two people try at once, only one succeeds. Each server prints its own link for the first admin, so using
 * one of those deletes them all.
 */
export async function claimInvitation(tx: Tx, token: string, email: string): Promise<Invitation> {
  const invitation = await findInvitation(token, tx);
  if (!invitation) throw createLinkGoneError();
  if (invitation.email !== null && invitation.email !== email) {
    throw new ActionError(403, "wrong_email", "This link is for another e-mail address.");
  }
  const claimed = await tx
    .delete(invitations)
    .where(invitation.kind === "first_admin" ? eq(invitations.kind, "first_admin") : eq(invitations.id, invitation.id))
    .returning({ id: invitations.id });
  if (!claimed.some(({ id }) => id === invitation.id)) throw createLinkGoneError();
  return invitation;
}
