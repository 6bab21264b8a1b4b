import { formatCount, formatInteger } from "@/lib/base/words";
import type { Deletion, TaggingResult } from "@/lib/client/list";
import { MAX_TAGS } from "@/lib/log/tags";

/** The message after an action on many sessions: what was done, and what was not. */
export interface BulkActionSummary {
  tone: "ok" | "risk";
  text: string;
}

const countWithVerb = (ids: string[]): string => `${formatInteger(ids.length)} ${ids.length === 1 ? "was" : "were"}`;

/** Each shortfall lists the sessions that the action did not apply to, and says why: "2 were already gone." */
function summarise(done: string, shortfalls: [ids: string[], reason: string][]): BulkActionSummary {
  const sentences = shortfalls.flatMap(([ids, reason]) => (ids.length > 0 ? `${countWithVerb(ids)} ${reason}.` : []));
  return { tone: sentences.length > 0 ? "risk" : "ok", text: [done, ...sentences].join(" ") };
}

export function summariseDeletion({ deleted, forbidden, missing, unlisted = [] }: Deletion, noun = "session"): BulkActionSummary {
  return summarise(`Deleted ${formatCount(deleted.length, noun)}.`, [
    [forbidden, "kept: only the uploader or an admin can delete a session"],
    [unlisted, "no longer in this list, and left alone"],
    [missing, "already gone"],
  ]);
}

export function summariseTagging({ tagged, full, missing }: TaggingResult): BulkActionSummary {
  return summarise(`Updated the tags of ${formatCount(tagged.length, "session")}.`, [
    [full, `left unchanged: a session can have at most ${MAX_TAGS} tags`],
    [missing, "already gone"],
  ]);
}
