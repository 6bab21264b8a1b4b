import { eq } from "drizzle-orm";
import { database } from "@/db/connection";
import { shares } from "@/db/schema/shares";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";

/** Any member may revoke any link, so that whoever finds one in the wrong place can end it. */
export async function revokeShare(caller: Caller, id: string): Promise<void> {
  requireMember(caller);
  const revoked = await database().delete(shares).where(eq(shares.id, id)).returning({ id: shares.id });
  if (revoked.length === 0) throw new ActionError(404, "not_found", "There is no such link.");
}
