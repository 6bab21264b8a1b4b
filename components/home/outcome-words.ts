import { counted, whole } from "@/lib/base/words";
import type { Deletion, TaggingResult } from "@/lib/client/list";
import { MAX_TAGS } from "@/lib/log/tags";

/** What an action on many sessions did, and what it did not. */
export interface BulkActionSummary {
  tone: "ok" | "risk";
  text: string;
}

const were = (ids: string[]): string => `${whole(ids.length)} ${ids.length === 1 ? "was" : "were"}`;

/** Each shortfall is some sessions, and what became of them. */
function outcomeOf(done: string, shortfalls: [ids: string[], fate: string][]): BulkActionSummary {
  const sentences = shortfalls.flatMap(([ids, fate]) => (ids.length > 0 ? `${were(ids)} ${fate}.` : []));
  return { tone: sentences.length > 0 ? "risk" : "ok", text: [done, ...sentences].join(" ") };
}

export function deletionOutcome({ deleted, forbidden, missing, unlisted = [] }: Deletion, noun = "session"): BulkActionSummary {
  return outcomeOf(`Deleted ${counted(deleted.length, noun)}.`, [
    [forbidden, "kept: only the uploader or an admin can delete a session"],
    [unlisted, "no longer in this list, and left alone"],
    [missing, "already gone"],
  ]);
}

export function taggingOutcome({ tagged, full, missing }: TaggingResult): BulkActionSummary {
  return outcomeOf(`Updated the tags of ${counted(tagged.length, "session")}.`, [
    [full, `left unchanged: a session can have at most ${MAX_TAGS} tags`],
    [missing, "already gone"],
  ]);
}
