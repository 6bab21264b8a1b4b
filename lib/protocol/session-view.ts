import type { RequestKind, Severity, Status } from "@/lib/base/vocabulary";
import type { CacheFigures } from "@/lib/cost/cache-figures";
import type { Charges, CostFigures, CostTotals, EffortRow, RewriteRow } from "@/lib/cost/figures";
import type { Effort, Part } from "@/lib/model/api-terms";
import type { Agreement, BlockRun, Cause, Doubt, FindingView, RunEvidence, Situation } from "./results";

/**
 * All that the session screen needs, without message bodies. A field named `...Index` is a position in the list of that name in
 * the same view. Optional fields are left out when they are empty, which keeps the view of 1,000 turns small. "Log text" marks a
 * field that can quote the log, and that the share level `structure` therefore may not show.
 */
export interface SessionView {
  /** A simulator answered every call, as under `prefixscope test`. */
  synthetic?: true;
  /** Log text. */
  title: string;
  status: Status;
  doubts: Doubt[];
  /** What broke, what was lost and what it cost. Log text if some finding did harm. */
  headline: string[];
  /** The model for which every turn was judged and priced, if one was chosen. */
  target: string | null;
  conversations: ConversationView[];
  /** In order of start time. */
  requests: RequestColumn[];
  /** In order of first appearance. */
  blocks: BlockRow[];
  edits: EditMark[];
  /** Findings that a conversation is stuck on come first. The others are sorted by severity, then by time. */
  findings: FindingView[];
  cost: CostFigures;
  agreement: Agreement;
  account: AccountInsight;
  situations: Situation[];
  /** The checks of request settings that were run, with neutral names such as "Data retention". */
  checks: { cause: Cause; title: string }[];
  /** The models that the screen offers as `target`. */
  targets: string[];
  /** Sentences that say what this log's format cannot prove. */
  cannotProve: string[];
}

export interface ConversationView {
  /** Log text. */
  title: string;
  status: Status;
  turns: number;
  requests: number;
  /** The last request, if it can be repaired by removing thinking blocks or restoring a reply. */
  repairRequestIndex?: number;
  /** Set if the API refused the last request and no repair would help. Holds no log text. */
  whyNoRepair?: string;
}

/** Something unusual about a request, which its column on the timeline shows. */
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
  /**
   * Identifies the request in a URL (`?at=17`). On a server it is the stored row's arrival number, which no later upload or merge
   * changes. Without a database it is the position in `requests`, from 1.
   */
  anchor: number;
  /**
   * The anchors of the call's other records, such as the client's side of a gateway. A URL holds one of these if it was copied
   * before the record nearer to the API was uploaded.
   */
  otherAnchors?: number[];
  conversationIndex: number;
  /** Left out if the request is a turn, which means that it got a reply. */
  kind?: Exclude<RequestKind, "turn">;
  /** Counts the conversation's turns from 1. A request that got no reply has the number of the next turn. */
  turn: number;
  parentIndex?: number;
  startedAt?: number;
  /** The plain id of the model that served the request. Log text if the model table does not have it. */
  model: string | null;
  effort: Effort;
  /** Left out for a 200, and if no response was logged. */
  httpStatus?: number;
  marks?: RequestMark[];
  /** The parts that the log masks, cuts or omits, so that it cannot show whether they changed since the parent request. */
  hidden?: Part[];
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  /** The input after the last cache marker, which is never cached. */
  uncachedTokens?: number;
  /** The part of the writes that had been cached before. */
  rewrittenTokens?: number;
  /** An estimate of another part of the writes: what other conversations had just sent, and a better marker would have read. */
  missedWriteTokens?: number;
  /** `warm`: the request read more than the log explains. `summed`: its counts are the sum of a server tool's steps. */
  cacheNote?: "warm" | "summed";
  /** Some block was lost here for the first time (`paid`), or would have been if signatures were enforced (`if_enforced`). */
  loss?: "paid" | "if_enforced";
}

export interface BlockRow {
  conversationIndex: number;
  /** Left out if the request that produced the block is not in the log. */
  producerIndex?: number;
  /** The producer's reply is not logged, so the link to the producer is inferred. */
  inferred?: true;
  redacted?: true;
  runs: BlockRun[];
  /** The edits that broke the block. */
  editIndexes?: number[];
}

/** One occurrence of a finding that concerns the prefix. Findings about a request's settings have no marks. */
export interface EditMark {
  requestIndex: number;
  findingIndex: number;
  part: Part;
  /** Log text if it leads into a tool's input or schema, or into an unknown field. */
  path: string;
  /** No replayed block failed because of this edit. */
  harmless?: true;
}

/** Whether the account refuses a prefix mismatch when `prefix_mismatch_behavior` is unset. */
export interface AccountInsight {
  enforcement: "enforced_by_default" | "not_enforced_by_default" | "mixed" | "unknown";
  explanation: string;
}

export interface BlockCounts {
  /** Blocks that were dropped, rejected or stripped, as reported by the API or as predicted. */
  blocksLost: number;
  /** Blocks that no longer match, but that the model still read, because the API let them through or did not verify them. */
  blocksAtRisk: number;
}

/** What the server stores about a session, for the session list and the overview. */
export interface SessionSummary extends BlockCounts {
  title: string;
  status: Status;
  doubts: Doubt[];
  /** A simulator answered every call, as under `prefixscope test`. */
  synthetic: boolean;
  /**
   * Up to 48 characters, each for the worst of some consecutive requests: `.` fine, `?` unknown, `l` loss, `r` risk, `x` break.
   */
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
  /** One entry for each fingerprint that has a finding which is harmful, has a cost, or is a fault in the use of the cache. */
  causes: CauseSummary[];
  /** The rewrites that no finding bears, by reason. With those of `causes` they add up to `cost.rewrittenTokens`. */
  remainder: Pick<RewriteRow, "reason" | "tokens" | "usd">[];
  cache: Pick<CacheFigures, "policies" | "reads">;
  /** What a comparison with another run needs. It is not stored. */
  evidence: RunEvidence;
}

export interface CauseSummary extends Charges, BlockCounts {
  /** `cause:kind`, which is the same for the same edit in any session. Holds no log text. */
  fingerprint: string;
  cause: Cause;
  severity: Severity;
  /** The same for every session with this fingerprint. Holds no log text. */
  label: string;
}
