import type { Segment } from "@/lib/analysis/diff/word-diff";
import type { Fate, Reported, Severity, Status, Verdict } from "@/lib/base/vocabulary";
import type { Cause } from "@/lib/causes/causes";
import type { FixStep } from "@/lib/causes/fix-steps";
import type { Charges } from "@/lib/cost/figures";
import type { MediaFacts } from "@/lib/log/content-text";
import type { GapReason } from "@/lib/log/gaps";
import type { Part } from "@/lib/model/api-terms";
import type { Framework, Need, RecipeLanguage } from "@/lib/recipes/frameworks";
import type { Topic } from "@/lib/recipes/topics";
import type { SourceLead } from "./source-lead";

/**
 * The engine's results as plain data. This file has only types, so a browser may import it. "Log text" marks a field that can
 * quote the log, and that must therefore be masked, and limited to a share level, before it is shown.
 */

export type { Cause, Segment };

/** A block's state in consecutive requests of its conversation. `from` and `to` are request indexes, both included. */
export interface BlockRun {
  from: number;
  to: number;
  fate: Fate;
  /** Left out if the block was stripped. */
  verdict?: Verdict;
  /** What the API reported about this block. Without it, any fate other than `kept` and `stripped` is a prediction. */
  reported?: Reported;
  /** The API's report for these requests contradicts the verdict. */
  disagrees?: true;
}

export interface Fix {
  /** What to change, in a sentence or two. Holds no log text. */
  advice: string;
  /** The changes to make to the finding's first request. Log text, so a share level that hides `snippet` hides these too. */
  steps?: FixStep[];
  /** The steps as text for people to read and paste. Log text. */
  snippet: string | null;
  betaHeaders: string[];
  /** How to get a stuck conversation going until the fix ships. Holds no log text. */
  rescue: string | null;
  /** What to watch for in conversations that are under way when the fix ships. Holds no log text. */
  rollout?: string | null;
}

/** Who made an edit. It is known only if both sides of a gateway are logged. */
export type Author = "client" | "gateway" | "both";

/**
 * A finding as people see it. Its `Charges` are its share of the estimated extra output, and the cache rewrites that it caused.
 */
export interface FindingView extends Charges {
  cause: Cause;
  /** What the client did, within the cause, such as `date`. Empty if no kind fits. Holds no log text. */
  kind: string;
  severity: Severity;
  /** The API refused the conversation's last request because of this finding. */
  stuck: boolean;
  conversationIndex: number;
  /** The request that the message is about. */
  firstRequestIndex: number;
  /** Log text if it leads into a tool's input or schema, or into an unknown field. */
  path: string | null;
  /** Names the change: "The date in the system prompt changed". Log text. */
  label: string;
  /** The title of the cause: "The system prompt changed". */
  title: string;
  /** The label without log text: "A tool was added". */
  plainLabel: string;
  /** The label, followed by where it happened and what harm it did. Only the label is log text. */
  message: string;
  /** The number of requests in which the finding shows. */
  occurrences: number;
  blocksLost: number;
  fix: Fix | null;
  madeBy?: Author;
  /** The framework that sent the request, if the log shows it. */
  framework?: Framework;
  /** The language of the program that sent the request, if the log shows it. */
  language?: RecipeLanguage;
  /** API features that recipes use, and that the request's model, platform or library does not offer. */
  lacks?: Need[];
  /** The finding is a harmful edit by the client's code, so it has a recipe or is said to have none. */
  isClientEdit: boolean;
  /** The recipes that fit this finding, likeliest first. */
  recipeTopics: Topic[];
  /** Only in a report file that was written with the source: the places that may make the edit, best first. Log text. */
  sources?: SourceLead[];
  /** Takes the place of `sources` at the share level `structure`, and counts them. */
  withheldSources?: number;
  /** Only in a report file of `test`: the test that made the finding's first request. Treat it as log text. */
  testName?: string;
}

/**
 * Compares verdicts with the API's reports. It counts each replayed block once for each request whose report can confirm or deny
 * it.
 */
export interface Agreement {
  agreed: number;
  disagreed: number;
  /** Among the counted blocks: how many were predicted to fail, and how many the API reported as failing. */
  predicted: number;
  reported: number;
}

/** One of the six situations that often break thinking, and whether this session went through it. */
export interface Situation {
  id: "compaction" | "late_tool" | "instruction_change" | "long_tool_loop" | "model_round_trip" | "resume";
  label: string;
  covered: boolean;
}

/** Something that must happen in a run before a cause can show in it. `compare` requires these of the later run. */
export type Condition =
  /** Thinking was replayed, and some of it stayed valid. */
  | "thinking"
  /** The model verifies signatures. */
  | "checking_model"
  /** The log has the replies that the requests replay. */
  | "logged_replies"
  /** The log has responses, and not only requests. */
  | "answers"
  /** The API would have reported or refused a mismatch. */
  | "enforcement"
  /** The responses have `input_transformations`. */
  | "reports"
  /** The model ties its thinking to an account. */
  | "tied_model"
  | "retry"
  | "fallback"
  /** The conversation paused for an hour or more. */
  | "pause"
  /** The clock reached another second, or another minute, during the conversation. */
  | "new_second"
  | "new_minute"
  /** The client told the model a new date without editing the history. */
  | "new_date"
  /** Compaction, context editing or a restart from a summary made room in the context. */
  | "room_made"
  /** Like `room_made`, but context editing counts only if it cleared at least a tenth of the context. */
  | "context_shrunk";

/** How far a conversation has gone. */
export interface Reach {
  turn: number;
  /** The characters that the context would have if nothing had been cut. */
  size: number;
  /** The part of `size` that was added after the first request. */
  growth: number;
  /** The largest context that the API counted. It is 0 in a log without usage. */
  tokens: number;
}

/** In milliseconds since the epoch. */
export interface Period {
  from: number;
  to: number;
}

/** A finding, with what another run must do before its absence there means anything. Its only log text is model ids. */
export interface ObservedFinding {
  cause: Cause;
  kind: string;
  label: string;
  severity: Severity;
  /** How far the conversation had gone when the finding showed. */
  reach: Reach;
  /** From the start of the parent request to the start of the request that shows the finding. */
  period: Period | null;
  needs: Condition[];
  /** For a finding about a setting: the logged model, followed by the other models that would refuse the setting too. */
  refusedBy: string[] | null;
  /** The edit is a trim, a summary or a pruning, which clients make when the context has grown large. */
  trims: boolean;
  /** The parts of the prefix that the edit changed. Empty for a finding that is no such change. */
  parts: Part[];
}

/** What the writer of a log can leave out, so that no thinking in the log counts as valid. */
export const BLIND_SPOTS = ["chat_shape", "signatures", "system", "tools", "detail"] as const;
export type BlindSpot = (typeof BLIND_SPOTS)[number];

/**
 * A chance that a run gave a cause to show: the turns of one conversation that met the same conditions on the same model.
 * For example, "turns up to 12 on claude-opus-5-5 replayed thinking, with the API's reports, after a retry".
 */
export interface Opportunity {
  met: Condition[];
  model: string | null;
  /** The farthest that any of these turns went. */
  reach: Reach;
  /** From the conversation's first request to its last. */
  period: Period | null;
  /** A simulator answered these turns. */
  synthetic: boolean;
}

/** What a run showed, and what it had the opportunity to show. `compare` needs nothing else from a log. */
export interface RunEvidence {
  findings: ObservedFinding[];
  opportunities: Opportunity[];
  startedAt: number | null;
  doubts: Doubt[];
  /** Whether a simulator answered any conversation, and whether the real API did. */
  hasSynthetic: boolean;
  hasReal: boolean;
  /** The number of requests that got a 400. */
  refused: number;
  blindSpots: BlindSpot[];
  /** Whether any turn is logged without a blind spot. */
  hasFullTurns: boolean;
}

/** One change between two requests, ready to be drawn. */
export interface ShownChange {
  cause: Cause;
  part: Part;
  kind: "changed" | "added" | "removed" | "moved";
  /** The path in the later request. For removed content, it is where the content would have been. */
  path: string;
  /** For content that moved: its path in the earlier request, and in the later. */
  move: { from: string; to: string } | null;
  label: string;
  segments: Segment[];
  /** The segments may quote a thinking block's text or signature, which only the share level `full` shows. */
  showsThinking: boolean;
  media: { before: MediaFacts[]; after: MediaFacts[] } | null;
}

export interface RequestDiff {
  /** Null if the earlier request is not in the log. */
  fromIndex: number | null;
  toIndex: number;
  /** The selected edit's changes come first. */
  changes: ShownChange[];
  /** The number of changes that were left out of a very long list. */
  moreChanges: number;
  /** Differences that do not affect signatures, such as a moved cache marker. The reason holds no log text. */
  ignored: { path: string; reason: string }[];
  /** The number of messages that the later request adds at its end. Appending is not an edit. */
  appendedMessages: number;
}

/** What a gateway changed in one call. */
export interface GatewayChanges {
  /** Names everything that the gateway changed, without log text. */
  names: string[];
  /** The changes to the prefix, from the client's record to the upstream record. */
  changes: ShownChange[];
}

export interface RepairedRequest {
  /** The whole body as JSON text, exact but for the removed blocks and the restored replies. */
  body: string;
  removedPaths: string[];
  /** The paths, in the logged request, of the replies that were restored to what the API returned. */
  restoredPaths: string[];
  keptBlocks: number;
  /** The number of kept blocks whose verdict is `unknown`. */
  unknownBlocks: number;
  /** What to know before sending the body. Holds no log text. */
  cautions: string[];
}

/** Programs depend on these names: add more, but never rename one. */
export type DoubtReason =
  | GapReason
  | "unexplained_400"
  | "unlinked_request"
  | "unexplained_under_target"
  | "real_calls_untested"
  | "origin_not_logged"
  | "content_not_logged"
  | "signatures_unusable"
  | "answer_not_logged"
  | "report_unrecognised"
  | "failure_without_finding";

/** Something that a log cannot account for. It keeps a log without a finding from being healthy. */
export interface Doubt {
  reason: DoubtReason;
  /** What is not accounted for, followed by what to do about it. Holds no log text. */
  message: string;
  /** Where the doubt first shows. The file's name is log text. */
  place?: { file: string; line: number | null };
}

export interface Health {
  status: Status;
  doubts: Doubt[];
}
