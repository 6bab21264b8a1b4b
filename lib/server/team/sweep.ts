import { lt } from "drizzle-orm";
import { database } from "@/db/connection";
import { invitations, signInAttempts, signIns, verifications } from "@/db/schema/auth";
import { shares } from "@/db/schema/shares";

/** Deletes expired rows. Security does not depend on this: all code that reads these tables tests the expiry itself. */
export async function sweepAccess(): Promise<void> {
  const now = new Date();
  for (const table of [invitations, signIns, verifications, shares]) {
    await database().delete(table).where(lt(table.expiresAt, now));
  }
  await database().delete(signInAttempts).where(lt(signInAttempts.resetsAt, now));
}
