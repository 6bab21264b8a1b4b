import { randomUUID } from "node:crypto";
import { hashPassword } from "better-auth/crypto";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { database } from "@/db/connection";
import { accounts, signIns, users } from "@/db/schema/auth";
import { startSignIn } from "../auth/sign-in";
import { clearAttempts } from "../auth/throttle";
import type { Role } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { emailField, nameField, passwordField } from "./fields";
import { claimInvitation, createLinkGoneError, findInvitation, type InvitationKind } from "./invitation-store";

export interface OpenInvitation {
  kind: InvitationKind;
  email: string | null;
  role: Role;
}

/** Anyone who has the link may read it. Reading does not use it up, since chat programs open links to preview them. */
export async function readInvitation(token: string): Promise<OpenInvitation> {
  const invitation = await findInvitation(token);
  if (!invitation) throw createLinkGoneError();
  return { kind: invitation.kind, email: invitation.email, role: invitation.role };
}

const joinInput = z.object({ email: emailField, name: nameField.optional(), password: passwordField });

/** Creates the account, or replaces its password if the link is for a reset, and signs the browser in. */
export async function join(token: string, input: unknown, headers: Headers): Promise<Response> {
  await readInvitation(token);
  const { email, name, password } = parseInput(joinInput, input);
  const passwordHash = await hashPassword(password);

  await database().transaction(async (tx) => {
    const { kind, role } = await claimInvitation(tx, token, email);
    const [user] =
      kind === "reset"
        ? await tx.select({ id: users.id }).from(users).where(eq(users.email, email))
        : await tx
            .insert(users)
            // An admin vouched for the address. Marking it as verified lets the same person sign in through OIDC later.
            .values({ id: randomUUID(), email, emailVerified: true, name: name ?? email, role })
            .onConflictDoNothing()
            .returning({ id: users.id });
    if (!user && kind === "reset") throw createLinkGoneError();
    if (!user) throw new ActionError(409, "already_member", "That address has an account.");
    await tx
      .insert(accounts)
      .values({ id: randomUUID(), userId: user.id, providerId: "credential", accountId: user.id, password: passwordHash })
      .onConflictDoUpdate({ target: [accounts.providerId, accounts.accountId], set: { password: passwordHash } });
    await tx.delete(signIns).where(eq(signIns.userId, user.id));
  });
  await clearAttempts(email);
  return startSignIn(email, password, headers);
}
