import type { Fate, LinkReason, Reported, Verdict } from "@/lib/base/vocabulary";
import type { RequestCache } from "@/lib/cost/cache-figures";
import type { MediaFacts } from "@/lib/log/content-text";
import type { Place } from "@/lib/log/log";
import type { ErrorExplanation } from "@/lib/model/api-error";
import type { Part, Platform } from "@/lib/model/api-terms";
import type { Fix, GatewayChanges, RepairedRequest, RequestDiff } from "./results";
import type { SessionView } from "./session-view";

/**
 * The queries that the session screen makes, and their answers. Treat every string in an answer as log text, unless its type is
 * a union of fixed words.
 */

/** With a `target`, the indexes and the answer belong to the view for that model. */
export type SessionQuery = { target?: string } & (
  | { kind: "view" }
  /** With `reportedOnly`, the answer lists only the blocks that the API named. */
  | { kind: "request"; requestIndex: number; reportedOnly?: boolean }
  /** Diffs the request that has the edit against the earlier request that it differs from. */
  | { kind: "edit"; editIndex: number }
  /** Diffs the prefix that a block was signed for against the prefix before the block in this request. */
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

/** The diff and the fix for one edit mark on the timeline. */
export interface EditDetail extends RequestDiff {
  /** The fix for this edit. The finding's own fix is that of the edit which represents the finding. */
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
  /** The parts that the record lacks. `settings` means that it does not show the effort or `mismatchBehavior`. */
  unlogged?: (Part | "settings")[];
  /** The log's other records of this call. */
  alsoLogged?: Place[];
  /** What a gateway changed. Left out unless the log has both sides of the gateway. */
  gateway?: GatewayChanges;
  /** Why the request belongs to its conversation. Null for the first request. The explanation holds no log text. */
  link: { reason: LinkReason; inferred: boolean; explanation: string } | null;
  blocks: {
    blockIndex: number;
    path: string;
    verdict: Verdict;
    fate: Fate;
    reported: Reported | null;
    reportedReason: string | null;
  }[];
  /** Whether the response has `input_transformations`. Without that field, blocks may have failed unreported. */
  hasReport: boolean;
  error: ErrorExplanation | null;
  /** The mismatch header, cache diagnostics, applied context edits and report entries of unknown type, as the API sent them. */
  diagnostics: { name: string; value: string }[];
  stopReason: string | null;
  billedUsd: number | null;
  /** Null for a request that does not touch the prompt cache, such as one that failed. */
  cache: RequestCache | null;
}

export interface TranscriptBlock {
  path: string;
  type: string;
  /** The tool's name, for a tool or a tool call. */
  name: string | null;
  /** Cut to a size that a page can draw; `omitted` counts the characters left out. */
  text: string;
  omitted: number;
  media: MediaFacts[];
  thinking: { blockIndex: number; fate: Fate | "produced"; verdict: Verdict | null; reported: Reported | null } | null;
}

export interface TranscriptMessage {
  /** For a request in OpenAI's chat shape: the message's path in the client's body, which is shown in place of `path`. */
  clientPath?: string;
  /** `system`, `tools`, `messages.N` or `reply`. */
  path: string;
  role: string;
  blocks: TranscriptBlock[];
  /** The thinking blocks that the original reply had, and that this replay leaves out. */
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
