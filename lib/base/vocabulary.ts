/** The terms that reports, the database and the screens share. Other programs depend on them: add values, never rename. */

/** Whether a replayed thinking block is still valid, judged only from the requests and replies in the log. */
export type Verdict = "bad_signature" | "unknown" | "model_mismatch" | "prefix_mismatch" | "unchecked_mismatch" | "valid";

/** What the API itself said about a replayed block. It is kept apart from the verdict, and neither is derived from the other. */
export type Reported = "dropped" | "flagged" | "rejected";

/**
 * What happened to a block in one request: what the API reported or, without a report, what the verdict predicts. "unread" means
 * that nothing is known against the block, but its request failed, so no model read it.
 */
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

/**
 * A session's overall result, worst first. "unknown" means that thinking was replayed, but the log cannot show that all of it
 * stayed valid.
 */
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

/** How much of a session a share link or a report file reveals, least first. */
export const SHARE_LEVELS = ["structure", "edits", "full"] as const;
export type ShareLevel = (typeof SHARE_LEVELS)[number];

/** The evidence by which a request was assigned to its conversation. */
export type LinkReason =
  | "signature"
  | "tool_call_id"
  | "previous_message_id"
  | "compaction_signature"
  | "reply_content"
  | "shared_signature"
  | "extends_messages"
  | "retry";

/** What a request was for. Only a request that got a reply from the model counts as a turn. */
export type RequestKind = "turn" | "error" | "count_tokens" | "compaction" | "warm_up";
