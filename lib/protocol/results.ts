import type { Segment } from "@/lib/analysis/diff/word-diff";
import type { Cause } from "@/lib/causes/causes";
import type { FixStep } from "@/lib/causes/fix-steps";
import type { Charges } from "@/lib/cost/figures";
import type { MediaFacts } from "@/lib/log/content-text";
import type { GapReason } from "@/lib/log/gaps";
import type { Fate, Part, Reported, Severity, Status, Verdict } from "@/lib/model/vocabulary";
import type { Framework, Need } from "@/lib/recipes/frameworks";

/** The engine's answers as plain data. It holds no code, so a browser may import it. "Log text" can quote the log. */

export type { Cause, Segment };

/** A block's state over consecutive requests of its conversation, `from` and `to` (request indexes) included. */
export interface BlockRun {
  from: number;
  to: number;
  fate: Fate;
  /** Left out where the block was stripped. */
  verdict?: Verdict;
  /** The API named this block. Without it, any fate but `kept` and `stripped` is a prediction. */
  reported?: Reported;
  /** The API's report for these requests contradicts the verdict. */
  disagrees?: true;
}

export interface Fix {
  /** What to change, in a sentence or two. Holds no text from the log. */
  advice: string;
  /** What `applyFix` does to the finding's first request. Log text, so left out where the snippet is. */
  steps?: FixStep[];
  /** The steps, printed. Log text. */
  snippet: string | null;
  betaHeaders: string[];
  /** How to get a stuck conversation going meanwhile. Holds no text from the log. */
  rescue: string | null;
  /** What to mind for conversations that are under way when the fix ships. Holds no text from the log. */
  rollout?: string | null;
}

/** Who makes an edit, where both sides of a gateway are logged. */
export type Author = "client" | "gateway" | "both";

/** Its charges are its share of the conversation's estimates, and the cache rewrites that it explains. */
export interface FindingView extends Charges {
  cause: Cause;
  /** What the client did, within the cause; empty where no kind fits. Holds no text from the log. */
  kind: string;
  severity: Severity;
  /** The API refused the conversation's last request over it. */
  stuck: boolean;
  conversationIndex: number;
  firstRequestIndex: number;
  /** Log text where it leads into a tool's input or schema, or an unknown field. */
  path: string | null;
  /** Names the change: "The date in the system prompt changed". Log text. */
  label: string;
  /** The cause's own. */
  title: string;
  /** The label with no text from the log: "A tool was added". */
  plainLabel: string;
  /** The label, then where it happened and what it did. Only the label is log text. */
  message: string;
  /** The number of requests that show it. */
  occurrences: number;
  blocksLost: number;
  fix: Fix | null;
  madeBy?: Author;
  /** The framework that sent the request, where the log shows it. */
  framework?: Framework;
  /** What recipes may use, and the request's model or platform does not take. */
  lacks?: Need[];
}

/** Counted over replayed blocks in the requests for which the API's report can confirm or deny a verdict. */
export interface Agreement {
  agreed: number;
  disagreed: number;
  /** Failures among them that we predicted, and that the API reported. */
  predicted: number;
  reported: number;
}

/** One of the six situations worth testing, and whether this session went through it. */
export interface Situation {
  id: "compaction" | "late_tool" | "instruction_change" | "long_tool_loop" | "model_round_trip" | "resume";
  label: string;
  covered: boolean;
}

/** Something that a run must have done or met before a cause can show in it. */
export type Condition =
  /** Thinking was replayed, and some of it held. */
  | "thinking"
  | "checking_model"
  | "logged_replies"
  /** The API answered, as against a log of requests only. */
  | "answers"
  /** The API would have reported or refused a mismatch. */
  | "enforcement"
  | "reports"
  | "tied_model"
  | "retry"
  | "fallback"
  | "pause"
  | "new_second"
  | "new_minute"
  /** The client told the model another date without editing the past. */
  | "new_date"
  /** Compaction, context editing or a restart from a summary made room in the context. */
  | "room_made"
  /** The same, where context editing counts only if it cleared a good part of the context. */
  | "context_shrunk";

/** How far a conversation has gone. */
export interface Reach {
  turn: number;
  /** The characters of its context, had nothing been cut, and those of them that came after the first request. */
  size: number;
  growth: number;
  /** The largest context that the API counted; 0 in a log without usage. */
  tokens: number;
}

/** In milliseconds since the epoch. */
export interface Period {
  from: number;
  to: number;
}

/** One finding, with what another run must do to put it to the test. Holds no text from the log but model ids. */
export interface ObservedFinding {
  cause: Cause;
  kind: string;
  label: string;
  severity: Severity;
  reach: Reach;
  /** From the request before the one that shows it, to that one. */
  period: Period | null;
  needs: Condition[];
  /** For a setting that was refused: the models that would refuse it too, the one that did first. */
  refusedBy: string[] | null;
  /** Clients make such an edit when the context has grown. */
  trims: boolean;
}

/** The turns of one conversation that met the same conditions on the same model. */
export interface Trial {
  met: Condition[];
  model: string | null;
  reach: Reach;
  /** Of the conversation. */
  period: Period | null;
  /** A simulator answered them. */
  synthetic: boolean;
}

/** What a log shows, and what it could have shown. */
export interface RunEvidence {
  sightings: ObservedFinding[];
  trials: Trial[];
  startedAt: number | null;
  doubts: Doubt[];
  /** Whether it has calls that a simulator answered, and others. */
  hasSynthetic: boolean;
  hasReal: boolean;
  /** Requests that got a 400. */
  refused: number;
}

export interface ShownChange {
  cause: Cause;
  part: Part;
  kind: "changed" | "added" | "removed" | "moved";
  /** In the later request; for removed content, where it would be. */
  path: string;
  /** For content that moved: its path in the earlier request, and in the later. */
  move: { from: string; to: string } | null;
  label: string;
  segments: Segment[];
  /** The segments can quote a thinking block's text or signature. */
  showsThinking: boolean;
  media: { before: MediaFacts[]; after: MediaFacts[] } | null;
}

export interface RequestDiff {
  /** Null where the earlier side is not in the log. */
  fromIndex: number | null;
  toIndex: number;
  /** The selected edit's changes come first. */
  changes: ShownChange[];
  /** Changes left out of a very long list. */
  moreChanges: number;
  /** Differences that the check ignores. The reason holds no text from the log. */
  ignored: { path: string; reason: string }[];
  /** Messages that only the later request has at its end, which is no edit. */
  appendedMessages: number;
}

/** What a gateway changed in one call. */
export interface GatewayChanges {
  /** All of it, in words that hold no text from the log. */
  names: string[];
  /** Of the prefix, from the client's record to the upstream's. */
  changes: ShownChange[];
}

export interface RepairedRequest {
  /** The whole body as JSON text, exact but for the removed blocks and the restored replies. */
  body: string;
  removedPaths: string[];
  /** Replies that are put back as the API returned them, by their place in the logged request. */
  restoredPaths: string[];
  keptBlocks: number;
  /** Kept blocks that the log cannot vouch for. */
  unknownBlocks: number;
  /** What else to know before sending it. They hold no text from the log. */
  cautions: string[];
}

/** Programs depend on these: add, never rename. */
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
  /** What is not accounted for, and then what would lift the doubt. Holds no text from the log. */
  message: string;
  /** Where it first shows. The file's name is log text. */
  place?: { file: string; line: number | null };
}

export interface Health {
  status: Status;
  doubts: Doubt[];
}
