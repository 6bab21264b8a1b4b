import type { ShareLevel } from "@/lib/model/vocabulary";

/** The levels that hold text back. What they show is built from allow-lists. */
export type LimitedLevel = Exclude<ShareLevel, "full">;

/** A free comparison is for `full` alone: between two unrelated requests, everything is a change. */
const LIMITED_QUERIES: string[] = ["view", "request", "edit", "block"];

export function levelAllows(level: ShareLevel, kind: string): boolean {
  return level === "full" || LIMITED_QUERIES.includes(kind);
}

export const LEVEL_LABELS: Record<ShareLevel, string> = { structure: "Structure", edits: "Edits", full: "Full" };

export const LEVEL_MEANINGS: Record<ShareLevel, string> = {
  structure: "Timeline, causes and cost. No text from the log, not even titles or tool names.",
  edits: "Also short excerpts of the passages that changed.",
  full: "Everything: prompts, tools, replies and thinking. Secrets are masked.",
};
