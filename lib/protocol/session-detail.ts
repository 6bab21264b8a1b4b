import type { MediaFacts } from "@/lib/log/content-text";
import type { Place } from "@/lib/log/log";
import type { ErrorExplanation } from "@/lib/model/api-error";
import type { Fate, LinkReason, Part, Platform, Reported, Verdict } from "@/lib/model/vocabulary";
import type { Fix, GatewayChanges, RepairedRequest, RequestDiff } from "./results";
import type { SessionView } from "./session-view";

/** What a pane loads for itself. Take every string here for log text, except the members of unions. */

/** With a target, the indexes and the answer are those of the view for that model. */
export type SessionQuery = { target?: string } & (
  | { kind: "view" }
  /** With `reportedOnly`, the answer lists only the blocks that the API named. */
  | { kind: "request"; requestIndex: number; reportedOnly?: boolean }
  /** The edit's request against the one that it departs from. */
  | { kind: "edit"; editIndex: number }
  /** A block's prefix when produced against its prefix in this request. */
  | { kind: "block"; blockIndex: number; requestIndex: number }
  | { kind: "compare"; fromIndex: number; toIndex: number }
  | { kind: "transcript"; requestIndex: number; offset: number; limit: number }
  | { kind: "raw"; requestIndex: number }
  | { kind: "repair"; requestIndex: number }
);

export const MAX_TRANSCRIPT_PAGE = 500;

export type PaneQuery = Exclude<SessionQuery, { kind: "view" }>;

export interface SessionAnswers {
  view: SessionView;
  request: RequestDetail;
  edit: EditDetail;
  block: RequestDiff;
  compare: RequestDiff;
  transcript: TranscriptPage;
  raw: RawRequest;
  repair: RepairedRequest;
}

/** One mark on the timeline. */
export interface EditDetail extends RequestDiff {
  /** For this very edit. A finding's own fix is that of the edit which stands for it. */
  fix: Fix | null;
}

export interface RequestDetail {
  place: Place;
  url: string | null;
  platform: Platform;
  betas: string[] | null;
  messageCount: number;
  toolCount: number;
  mismatchBehavior: "error" | "drop_block" | null;
  /** The parts that the record lacks, and `settings` where it does not show effort and `mismatchBehavior`. */
  unlogged?: (Part | "settings")[];
  /** Where else the log has this call. */
  alsoLogged?: Place[];
  /** Left out where the log has the call from one side only. */
  gateway?: GatewayChanges;
  /** Why it belongs to its conversation; null for the first request. The explanation holds no text from the log. */
  link: { reason: LinkReason; inferred: boolean; explanation: string } | null;
  blocks: {
    blockIndex: number;
    path: string;
    verdict: Verdict;
    fate: Fate;
    reported: Reported | null;
    reportedReason: string | null;
  }[];
  /** Whether the response carried `input_transformations`. Absent means not reported, not that nothing failed. */
  hasReport: boolean;
  error: ErrorExplanation | null;
  /** The mismatch header, cache diagnostics, applied context edits and entries of unknown type, as they came. */
  diagnostics: { name: string; value: string }[];
  stopReason: string | null;
  billedUsd: number | null;
}

export interface TranscriptBlock {
  path: string;
  type: string;
  /** A tool's name. */
  name: string | null;
  /** Cut to a size that a page can draw; `omitted` counts the characters left out. */
  text: string;
  omitted: number;
  media: MediaFacts[];
  thinking: { blockIndex: number; fate: Fate | "produced"; verdict: Verdict | null; reported: Reported | null } | null;
}

export interface TranscriptMessage {
  /** `system`, `tools`, `messages.N` or `reply`. */
  path: string;
  role: string;
  blocks: TranscriptBlock[];
  /** Blocks of the original reply that this replay leaves out. */
  strippedBlockIndexes: number[];
}

/** One page of a request: its system prompt, tools, messages and reply, in that order. */
export interface TranscriptPage {
  total: number;
  offset: number;
  messages: TranscriptMessage[];
}

/** Indented JSON, with very long strings shortened and the whole cut to a size that a page can draw. */
export interface RawRequest {
  request: string;
  response: string | null;
  shortened: boolean;
}
