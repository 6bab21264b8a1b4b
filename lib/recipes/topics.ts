import { isHarmful, type Severity } from "@/lib/model/vocabulary";

/** The habits that have a recipe. Each names its two programs in `test/recipes`. */
export const TOPICS = [
  "system-prompt",
  "tools",
  "pruning",
  "trimming",
  "summarising",
  "reminders",
  "context",
  "reasoning",
  "jsonb",
] as const;

export type Topic = (typeof TOPICS)[number];

const VARYING = "date clock id counter reworded extended shortened cleared added removed replaced_throughout";

/**
 * A cause, its kinds, and what usually makes that edit. A kind that is not listed has no recipe: one that took out a secret must
 * not be told to keep its history as it was.
 */
export const HABITS: [cause: string, kinds: string, ...Topic[]][] = [
  ["system_changed", VARYING, "system-prompt"],
  ["tools_changed", "added removed emptied mixed", "tools"],
  ["tool_result_changed", "cleared shortened", "pruning"],
  ["history_truncated", "tool_calls_pruned", "pruning"],
  ["turns_removed", "tool_calls_pruned", "pruning"],
  ["history_truncated", "turns", "trimming"],
  ["turns_removed", "turns", "trimming"],
  ["history_summarised", "turns", "summarising"],
  ["reminder_removed", "system_removed system_moved system_text_removed", "reminders"],
  ["tool_result_changed", "not_stored", "reminders"],
  ["reminder_removed", "not_stored", "context"],
  // In a user message, a reminder and retrieved text look alike.
  ["reminder_removed", "block_not_stored", "context", "reminders"],
  ["reminder_removed", "text_removed text_moved", "reminders", "context"],
  ["thinking_stripped", "", "reasoning"],
  ["thinking_gap", "", "reasoning"],
];

export interface Named {
  cause: string;
  kind: string;
  severity: Severity;
  madeBy?: string;
  recipeTopics?: Topic[];
}

export function topicsOf(finding: Named): Topic[] {
  if (finding.recipeTopics) return finding.recipeTopics;
  if (!isHarmful(finding) || finding.madeBy === "gateway") return [];
  if (finding.kind === "reserialised") return ["jsonb"];
  const [, , ...topics] =
    HABITS.find(([cause, kinds]) => cause === finding.cause && kinds.split(" ").includes(finding.kind)) ?? [];
  return topics;
}
