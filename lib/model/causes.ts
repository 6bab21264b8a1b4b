/** Everything that a finding can be about, with a title that holds no text from any log. */

/** Ways to lose reasoning. */
const LOSS_TITLES = {
  system_changed: "The system prompt changed",
  tools_changed: "The tool list changed",
  first_message_changed: "The first message changed",
  tool_result_changed: "An old tool result changed",
  tool_input_changed: "An old tool call's input changed",
  media_changed: "An image or document changed",
  reminder_removed: "A reminder was removed",
  content_inserted: "Content was inserted into the past",
  message_edited: "An earlier message was edited",
  reply_reshaped: "A reply was replayed in another shape",
  history_truncated: "The oldest turns were cut",
  history_summarised: "The oldest turns were replaced by a summary",
  turns_removed: "Turns were removed from the middle",
  thinking_gap: "A thinking block is missing from the middle",
  thinking_restored: "A removed thinking block came back",
  signature_damaged: "A signature was damaged",
  unexplained: "The API reported a mismatch that the log does not show",
  thinking_stripped: "Replies were replayed without their thinking",
  model_switch: "The model could not read earlier thinking",
  account_mismatch: "Thinking was sent from another account",
} as const;

/** Migration checks. */
export const LINT_TITLES = {
  forced_tool_choice: "Forced tool choice",
  thinking_config_refused: "A thinking setting that the model refuses",
  prefill: "Prefilled reply",
  sampling_parameters: "Sampling parameters",
  block_binding_misused: "block_binding where it is not accepted",
  beta_header_missing: "A feature without its beta header",
  clear_at_with_tool_changes: "clear_at on a message with tool changes",
  system_message_in_tool_call: "A system message inside a tool call",
  effort_changed: "Top-level effort changed mid-conversation",
  fallback_not_allowed: "A fallback that is not allowed",
  refusal: "Refusals",
  single_tool_calls: "A long run of one tool call a turn",
  drop_block_left_on: "drop_block hides an edit that keeps happening",
  rejected_body_resent: "A rejected body was sent again",
  compaction_in_tool_call: "Compaction in the middle of a tool call",
  all_tools_deferred: "Every tool is deferred",
  priority_tier: "Priority Tier",
  progress_text_hidden: "Progress text is empty",
  data_retention: "The model needs 30-day data retention",
  request_refused: "The API refused how thinking was sent",
} as const;

/** Observations that harm no block. */
const NOTE_TITLES = {
  cache_only: "A change that costs only cache",
  media_url_changed: "An image or document URL changed",
  attribution_block: "An attribution block that varies",
  thinking_text_edited: "Thinking text was edited",
  model_unconfirmed: "The rules for this model are not confirmed",
  report_disagrees: "The API's report contradicts the verdict",
  report_unrecognised: "The API reported something new",
} as const;

export type LossCause = keyof typeof LOSS_TITLES;
export type LintCause = keyof typeof LINT_TITLES;
export type NoteCause = keyof typeof NOTE_TITLES;
export type Cause = LossCause | LintCause | NoteCause;

export const CAUSE_TITLES: Record<Cause, string> = { ...LOSS_TITLES, ...LINT_TITLES, ...NOTE_TITLES };

export function isCause(name: string): name is Cause {
  return Object.hasOwn(CAUSE_TITLES, name);
}
