import type { ShareLevel } from "@/lib/base/vocabulary";

/** The share levels that withhold log text. What they show is built from allow-lists. */
export type LimitedLevel = Exclude<ShareLevel, "full">;

/**
 * The queries allowed below `full`. `compare` is not among them: comparing two unrelated requests would reveal all their text.
 */
const LIMITED_QUERIES: string[] = ["view", "request", "edit", "block"];

export function isAllowedAtLevel(level: ShareLevel, kind: string): boolean {
  return level === "full" || LIMITED_QUERIES.includes(kind);
}

export const LEVEL_LABELS: Record<ShareLevel, string> = { structure: "Structure", edits: "Edits", full: "Full" };

export const LEVEL_MEANINGS: Record<ShareLevel, string> = {
  structure: "Timeline, causes and cost. No text from the log, not even titles or tool names.",
  edits: "Also short excerpts of the passages that changed.",
  full: "Everything: prompts, tools, replies and thinking. Secrets are masked.",
};
