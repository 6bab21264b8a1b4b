/** The words that reports, the database and the screens share. Programs depend on them: add, never rename. */

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

/** What the log's contents say of a replayed block. */
export type Verdict = "bad_signature" | "unknown" | "model_mismatch" | "prefix_mismatch" | "unchecked_mismatch" | "valid";

/** What the API said of a replayed block. Never derived from the verdict, nor the verdict from it. */
export type Reported = "dropped" | "flagged" | "rejected";

/** What became of a block in one request: the API's word where it gave one, else what the verdict predicts.
 * `unread`: nothing is known against the block, but its request failed, so no model read it. */
export type Fate = "kept" | "unread" | "dropped" | "flagged" | "rejected" | "stripped" | "unknown";

/** Worst first. */
export const SEVERITIES = ["break", "risk", "loss", "lint", "note"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Whether reasoning was lost or put at risk. */
export function isHarmful<Rated extends { severity: Severity }>(
  rated: Rated,
): rated is Rated & { severity: "break" | "risk" | "loss" } {
  return rated.severity !== "lint" && rated.severity !== "note";
}

/** Worst first. `unknown`: thinking was replayed, and the log cannot show that all of it held. */
export const STATUSES = ["broken", "at_risk", "reasoning_lost", "unknown", "healthy", "untested"] as const;
export type Status = (typeof STATUSES)[number];

export const STATUS_LABELS: Record<Status, string> = {
  broken: "Broken",
  at_risk: "At risk",
  reasoning_lost: "Reasoning lost",
  unknown: "Unknown",
  healthy: "Healthy",
  untested: "Untested",
};

export type Platform = "anthropic" | "bedrock" | "vertex" | "foundry" | "other" | "unknown";

/** The three parts of a prefix. */
export type Part = "system" | "tools" | "messages";

export const SHARE_LEVELS = ["structure", "edits", "full"] as const;
export type ShareLevel = (typeof SHARE_LEVELS)[number];

/** The evidence that puts a request in its conversation. */
export type LinkReason =
  | "signature"
  | "tool_call_id"
  | "previous_message_id"
  | "compaction_signature"
  | "reply_content"
  | "shared_signature"
  | "extends_messages"
  | "retry";

/** Only a request that got a reply is a turn. */
export type RequestKind = "turn" | "error" | "count_tokens" | "compaction" | "warm_up";
