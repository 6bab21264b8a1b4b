import type { Cause } from "@/lib/model/causes";
import type { CostFigures, CostTotals, EffortRow } from "@/lib/model/cost-figures";
import type { Effort, Fate, Part, Reported, RequestKind, Severity, Status, Verdict } from "@/lib/model/vocabulary";

/**
 * What the session screen needs, with no message bodies. An `...Index` is a position in the list of that name in the
 * same view. Optional fields are left out where they say nothing, which keeps a 1,000-turn view small.
 * Fields marked "log text" can quote the log, and only share levels above `structure` may show them.
 */
export interface SessionView {
  /** Log text. */
  title: string;
  status: Status;
  /** What broke, what was lost, what it cost. It holds log text only by starting with a finding's message. */
  headline: string[];
  /** The model that this view pretends served every turn, if any. */
  target: string | null;
  conversations: ConversationView[];
  /** In order of start time. */
  requests: RequestColumn[];
  /** In order of first appearance. */
  blocks: BlockRow[];
  edits: EditMark[];
  /** Worst first, then earliest. */
  findings: FindingView[];
  cost: CostFigures;
  agreement: Agreement;
  account: AccountInsight;
  situations: Situation[];
  /** What this log cannot prove. */
  cannotProve: string[];
}

export interface ConversationView {
  /** Log text. */
  title: string;
  status: Status;
  turns: number;
  requests: number;
  /** The last request, where it was or would be rejected, or has failing blocks: it can be repaired. */
  repairRequestIndex?: number;
}

export type RequestMark =
  "retry" | "fork" | "compacted" | "fallback" | "thread" | "partial" | "refusal" | "no_response" | "let_through";

export interface RequestColumn {
  conversationIndex: number;
  /** Left out for a turn. */
  kind?: Exclude<RequestKind, "turn">;
  /** Counts the conversation's turns from 1. A request that is no turn has the number of the next turn. */
  turn: number;
  parentIndex?: number;
  startedAt?: number;
  /** The plain id of the serving model. Log text where the model table does not know it. */
  model: string | null;
  effort: Effort;
  /** Left out for 200 and where no response was logged. */
  httpStatus?: number;
  marks?: RequestMark[];
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  rewrittenTokens?: number;
  /** A block became unreadable here for the first time (`paid`), or would have if the check were enforced. */
  loss?: "paid" | "if_enforced";
}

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

export interface BlockRow {
  conversationIndex: number;
  /** Left out where the producing request is not in the log. */
  producerIndex?: number;
  /** The producer's reply is not logged, so the link is inferred. */
  inferred?: true;
  redacted?: true;
  runs: BlockRun[];
  /** The edits that broke it. */
  editIndexes?: number[];
}

/** A request at which one cause shows. Lints and notes about parameters have no edit. */
export interface EditMark {
  requestIndex: number;
  findingIndex: number;
  part: Part;
  /** Log text where it leads into a tool's input or schema, or an unknown field. */
  path: string;
  /** No replayed block failed because of it. */
  harmless?: true;
}

export interface Fix {
  /** What to change, in a sentence or two. Holds no text from the log. */
  advice: string;
  /** Built from this session's own content. Log text. */
  snippet: string | null;
  betaHeaders: string[];
  /** How to get a stuck conversation going meanwhile. Holds no text from the log. */
  rescue: string | null;
}

export interface FindingView {
  cause: Cause;
  severity: Severity;
  conversationIndex: number;
  firstRequestIndex: number;
  /** Log text, as in `EditMark`. */
  path: string | null;
  /** Names the change: "The date in the system prompt changed". Log text. */
  label: string;
  /** The label with no text from the log: "A tool was added". */
  plainLabel: string;
  /** The label, then where it happened and what it did. Only the label is log text. */
  message: string;
  /** The number of requests that show it. */
  occurrences: number;
  blocksLost: number;
  /** This finding's share of the conversation's estimates, and the cache rewrites that it explains. */
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  extraOutputUsd: number | null;
  rewrittenTokens: number;
  rewriteUsd: number | null;
  fix: Fix | null;
}

/** Counted over replayed blocks in the requests for which the API's report can confirm or deny a verdict. */
export interface Agreement {
  agreed: number;
  disagreed: number;
  /** Failures among them that we predicted, and that the API reported. */
  predicted: number;
  reported: number;
}

export interface AccountInsight {
  enforcement: "enforced_by_default" | "not_enforced_by_default" | "mixed" | "unknown";
  explanation: string;
}

/** One of the six situations worth testing, and whether this session went through it. */
export interface Situation {
  id: "compaction" | "late_tool" | "instruction_change" | "long_tool_loop" | "model_round_trip" | "resume";
  label: string;
  covered: boolean;
}

/** What the session list and the overview keep of a session. */
export interface SessionSummary {
  title: string;
  status: Status;
  /** At most 48 characters, each the worst of a run of requests: `.` fine, `?` unknown, `l` loss, `r` risk, `x` break. */
  strip: string;
  models: string[];
  efforts: Effort[];
  conversations: number;
  turns: number;
  requests: number;
  blocksLost: number;
  startedAt: number | null;
  endedAt: number | null;
  cost: CostTotals;
  byEffort: EffortRow[];
  agreement: Agreement;
  /** One for each fingerprint, of severity `loss` or worse. */
  causes: CauseSummary[];
}

export interface CauseSummary {
  /** The same for the same edit in any session: the cause and the kind of change. Holds no text from the log. */
  fingerprint: string;
  cause: Cause;
  severity: Severity;
  /** The same for every session with this fingerprint. Holds no text from the log. */
  label: string;
  blocksLost: number;
  extraOutputTokens: number;
  extraOutputTokensIfEnforced: number;
  extraOutputUsd: number | null;
  rewrittenTokens: number;
  rewriteUsd: number | null;
}
