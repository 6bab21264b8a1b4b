import { eq } from "drizzle-orm";
import { z } from "zod";
import { withExclusiveStoreLock } from "@/db/locks";
import { sessions } from "@/db/schema/sessions";
import { changeTags, MAX_TAGS, TOO_MANY_TAGS } from "@/lib/log/tags";
import { type Caller, requireMember } from "../caller";
import { ActionError } from "../errors";
import { parseInput } from "../input";
import { updateStarts } from "../neighbours/starts";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import { findSession } from "./find-session";
import { tagChangesSchema, tagsSchema } from "./tags";

const MAX_TITLE_LENGTH = 200;

const changesSchema = tagChangesSchema.extend({
  /** An empty string or null restores the title that is derived from the log. */
  title: z
    .string()
    .trim()
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "A title must be one line of text.")
    .max(MAX_TITLE_LENGTH, `A title can have at most ${MAX_TITLE_LENGTH} characters.`)
    .nullable()
    .optional(),
  /** Replaces all of the session's tags. */
  tags: tagsSchema.optional(),
});

export async function updateSession(
  caller: Caller,
  sessionId: string,
  changes: unknown,
): Promise<{ id: string; title: string; tags: string[] }> {
  requireMember(caller);
  const input = parseInput(changesSchema, changes);
  return withExclusiveStoreLock(async (tx) => {
    const session = await findSession(sessionId, tx);
    const customTitle = input.title === undefined ? session.customTitle : input.title || null;
    const tags = changeTags(input.tags ?? session.tags, input);
    if (tags.length > MAX_TAGS) throw new ActionError(400, "invalid_input", TOO_MANY_TAGS);
    await subtractFromRollups(tx, [session.id]);
    await tx.update(sessions).set({ customTitle, tags }).where(eq(sessions.id, session.id));
    await addToRollups(tx, [session.id]);
    await updateStarts(tx, [session.id]);
    return { id: session.id, title: customTitle ?? session.title, tags };
  });
}
