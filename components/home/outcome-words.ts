import type { Deletion, Tagging } from "@/lib/client/list";
import { MAX_TAGS } from "@/lib/model/tags";
import { counted, whole } from "@/lib/model/words";

/** What an action on many sessions did, and what it did not. */
export interface Outcome {
  tone: "ok" | "risk";
  text: string;
}

const were = (ids: string[]): string => `${whole(ids.length)} ${ids.length === 1 ? "was" : "were"}`;

function outcomeOf(done: string, refused: string[], refusal: string, missing: string[]): Outcome {
  const shortfalls = [
    refused.length > 0 && `${were(refused)} ${refusal}.`,
    missing.length > 0 && `${were(missing)} already gone.`,
  ];
  return { tone: shortfalls.some(Boolean) ? "risk" : "ok", text: [done, ...shortfalls].filter(Boolean).join(" ") };
}

export function deletionOutcome({ deleted, forbidden, missing }: Deletion, noun = "session"): Outcome {
  const refusal = "kept: only the uploader or an admin can delete a session";
  return outcomeOf(`Deleted ${counted(deleted.length, noun)}.`, forbidden, refusal, missing);
}

export function taggingOutcome({ tagged, full, missing }: Tagging): Outcome {
  const refusal = `left unchanged: a session can have at most ${MAX_TAGS} tags`;
  return outcomeOf(`Updated the tags of ${counted(tagged.length, "session")}.`, full, refusal, missing);
}
