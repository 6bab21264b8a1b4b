import { lt } from "drizzle-orm";
import { database } from "@/db/connection";
import { invitations, signInAttempts, signIns, verifications } from "@/db/schema/auth";
import { shares } from "@/db/schema/shares";

/** Only tidies: whatever reads these rows checks their time itself. */
export async function sweepAccess(): Promise<void> {
  const now = new Date();
  for (const table of [invitations, signIns, verifications, shares]) {
    await database().delete(table).where(lt(table.expiresAt, now));
  }
  await database().delete(signInAttempts).where(lt(signInAttempts.resetsAt, now));
}
