import { eq } from "drizzle-orm";
import { z } from "zod";
import { withStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { type Caller, requireMember } from "../caller";
import { parseInput } from "../input";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import { findSession } from "./find-session";

export const MAX_TAGS = 20;

const line = z
  .string()
  .trim()
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be one line of text");

const changesSchema = z.strictObject({
  /** Empty or null goes back to the title that the log gives. */
  title: line.max(200).nullable().optional(),
  tags: z.array(line.min(1).max(50)).max(MAX_TAGS).optional(),
});

export async function updateSession(
  caller: Caller,
  sessionId: string,
  changes: unknown,
): Promise<{ id: string; title: string; tags: string[] }> {
  requireMember(caller);
  const input = parseInput(changesSchema, changes);
  return withStoreLock(async (tx) => {
    const session = await findSession(sessionId, tx);
    const customTitle = input.title === undefined ? session.customTitle : input.title || null;
    const tags = [...new Set(input.tags ?? session.tags)];
    await subtractFromRollups(tx, [session.id]);
    await tx.update(sessions).set({ customTitle, tags }).where(eq(sessions.id, session.id));
    await addToRollups(tx, [session.id]);
    return { id: session.id, title: customTitle ?? session.title, tags };
  });
}
