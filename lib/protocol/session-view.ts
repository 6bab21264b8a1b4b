import type { Charges, CostFigures, CostTotals, EffortRow } from "@/lib/cost/figures";
import type { Effort, Part, RequestKind, Severity, Status } from "@/lib/model/vocabulary";
import type { Agreement, BlockRun, Cause, Doubt, FindingView, RunEvidence, Situation } from "./results";

/**
 * What the session screen needs, with no message bodies. An `...Index` is a position in the list of that name in the
 * same view. Optional fields are left out where they say nothing, which keeps a 1,000-turn view small.
 * Fields marked "log text" can quote the log, and only share levels above `structure` may show them.
 */
export interface SessionView {
  /** `prefixscope test` wrote it. */
  synthetic?: true;
  /** Log text. */
  title: string;
  status: Status;
  doubts: Doubt[];
  /** What broke, what was lost, what it cost. Log text where something did harm. */
  headline: string[];
  /** The model that this view pretends served every turn, if any. */
  target: string | null;
  conversations: ConversationView[];
  /** In order of start time. */
  requests: RequestColumn[];
  /** In order of first appearance. */
  blocks: BlockRow[];
  edits: EditMark[];
  /** Worst first, then what a conversation is stuck on, then earliest. */
  findings: FindingView[];
  cost: CostFigures;
  agreement: Agreement;
  account: AccountInsight;
  situations: Situation[];
  /** The migration checks that were run. */
  checks: { cause: Cause; title: string }[];
  /** The models that `target` is meant for. */
  targets: string[];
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
  /** Where the API refused the last request and it cannot be repaired. Holds no text from the log. */
  whyNoRepair?: string;
}

export type RequestMark =
  | "retry"
  | "fork"
  | "compacted"
  | "fallback"
  | "gateway"
  | "thread"
  | "partial"
  | "refusal"
  | "no_response"
  | "let_through"
  | "would_be_refused";

export interface RequestColumn {
  /** Its serial number on the server. Unlike its index and turn, it stays when earlier requests arrive. */
  anchor?: number;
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
  /** The parts of which the log cannot show that they are as its parent had them. */
  hidden?: Part[];
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  rewrittenTokens?: number;
  /** A block became unreadable here for the first time (`paid`), or would have if the check were enforced. */
  loss?: "paid" | "if_enforced";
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

export interface AccountInsight {
  enforcement: "enforced_by_default" | "not_enforced_by_default" | "mixed" | "unknown";
  explanation: string;
}

export interface BlockCounts {
  /** Dropped, rejected or stripped, as reported or as predicted. */
  blocksLost: number;
  /** They fail to match, but were let through or met no check, so the model still read them. */
  blocksAtRisk: number;
}

/** What the session list and the overview keep of a session. */
export interface SessionSummary extends BlockCounts {
  title: string;
  status: Status;
  doubts: Doubt[];
  /** `prefixscope test` wrote all of it. */
  synthetic: boolean;
  /** At most 48 characters, each the worst of a run of requests: `.` fine, `?` unknown, `l` loss, `r` risk, `x` break. */
  strip: string;
  models: string[];
  efforts: Effort[];
  conversations: number;
  turns: number;
  requests: number;
  startedAt: number | null;
  endedAt: number | null;
  cost: CostTotals;
  byEffort: EffortRow[];
  agreement: Agreement;
  /** One for each fingerprint, of severity `loss` or worse. */
  causes: CauseSummary[];
  /** For a comparison with another run. It is not stored. */
  evidence: RunEvidence;
}

export interface CauseSummary extends Charges, BlockCounts {
  /** The same for the same edit in any session: the cause and the kind of change. Holds no text from the log. */
  fingerprint: string;
  cause: Cause;
  severity: Severity;
  /** The same for every session with this fingerprint. Holds no text from the log. */
  label: string;
}
