import { z } from "zod";
import { updateRows } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import { changeTags, findTagFault, MAX_TAGS, type TagChanges, TOO_MANY_TAGS } from "@/lib/log/tags";
import { updateStarts } from "../neighbours/starts";
import { addToRollups, subtractFromRollups } from "../overview/rollups";
import type { SessionRow } from "./find-session";

const tag = z
  .string()
  .trim()
  .superRefine((text, context) => {
    const fault = findTagFault(text);
    if (fault) context.addIssue(fault);
  });

export const tagsSchema = z
  .array(tag)
  .transform((tags) => [...new Set(tags)])
  .refine((tags) => tags.length <= MAX_TAGS, TOO_MANY_TAGS);

export const tagChangesSchema = z.strictObject({ addTags: tagsSchema.default([]), removeTags: z.array(tag).default([]) });

type Tagged = Pick<SessionRow, "id" | "tags">;

/** Saves these sessions' tags, and moves their figures to the new tags' rollups and pool. Call this with the sessions locked. */
export async function writeTags(tx: Tx, changed: Tagged[]): Promise<void> {
  if (changed.length === 0) return;
  const rows = changed.map(({ id, tags }) => ({ id, tags }));
  await subtractFromRollups(tx, pluck(rows, "id"));
  await tx.execute(updateRows(sessions, rows));
  await addToRollups(tx, pluck(rows, "id"));
  await updateStarts(tx, pluck(rows, "id"));
}

/**
 * Adds and removes tags. Returns the ids of sessions left unchanged because they would have too many. Call this under the
 * store's lock.
 */
export async function retag(tx: Tx, chosen: Tagged[], changes: TagChanges): Promise<Set<string>> {
  const full = new Set<string>();
  const changed: Tagged[] = [];
  for (const { id, tags: before } of chosen) {
    const tags = changeTags(before, changes);
    if (tags.length > MAX_TAGS) full.add(id);
    else if (tags.join("\n") !== before.join("\n")) changed.push({ id, tags });
  }
  await writeTags(tx, changed);
  return full;
}
