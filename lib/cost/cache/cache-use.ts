import type { CacheLifetime } from "@/lib/model/cache-rules";
import type { TokenCounts } from "@/lib/model/usage";
import type { ReadVerdict } from "../cache-figures";
import type { MeteredRequest } from "../metered-request";
import type { CachePrompt, PromptPoint } from "./prompt";

/** The results of `replay.ts`, which the other files of this folder read. */

/** A number of tokens. It is known if `least` equals `most`, and otherwise `tokens` is an estimate between the two. */
export interface Size {
  tokens: number;
  least: number;
  most: number;
}

export const toKnownSize = (tokens: number): Size => ({ tokens, least: tokens, most: tokens });
export const isEstimate = ({ least, most }: Size): boolean => least !== most;

/** One prefix in the cache. The replay changes it in place, so afterwards only `size` is of use: it is the best that the log gives. */
export interface CacheEntry {
  /** Null while no request with `usage` has marked or read the entry. */
  size: Size | null;
  lifetime: CacheLifetime;
  writtenAt: number | null;
  usedAt: number | null;
  /** A request should have read the entry and did not. */
  isLost: boolean;
}

/** An entry, with the point of one request's prompt at which it ends. */
export interface PlacedEntry {
  entry: CacheEntry;
  point: PromptPoint;
}

export type EntryState =
  | "live"
  | "expired"
  /** Another call began to write it moments ago, and that call's reply may not have begun. */
  | "pending"
  /** Its estimated size is below the model's minimum, so it may not exist. */
  | "too_short"
  /** It lives for 5 minutes, and the request has a one-hour marker after it. */
  | "outlasted"
  | "lost";

/** An entry as it stood when a request began. */
export interface SeenEntry extends PlacedEntry {
  state: EntryState;
}

/** What one request did with the cache. Each list of entries runs from the shortest to the longest. */
export interface CacheUse<Finding = unknown> {
  request: MeteredRequest<Finding>;
  prompt: CachePrompt;
  parent: CacheUse<Finding> | null;
  /** The counts of the request's first pass over its prompt. Null if the log has none, or only a server tool's sum. */
  counts: TokenCounts | null;
  /** The log shows the prompt badly, or `usage` shows caching where it shows no marker. */
  markersHidden: boolean;
  /** The entries that match the prompt, within the markers' reach. */
  found: SeenEntry[];
  /** The entries that the parent found or left, whether or not they match this prompt. Their points are the parent's. */
  inherited: SeenEntry[];
  /** The longest entry that the model expected the request to read, and the size that it expected. */
  predicted: SeenEntry | null;
  predictedSize: Size | null;
  verdict: ReadVerdict;
  read: PlacedEntry | null;
  /** The entries that the request read, renewed or wrote. */
  left: PlacedEntry[];
  /** The lifetime that each entry of `left` had after the request. */
  lifetimes: CacheLifetime[];
}

/** Reads plus writes: the size of the prompt through its last marker. */
export const countCached = ({ cacheReadTokens, cacheWriteTokens }: TokenCounts): number => cacheReadTokens + cacheWriteTokens;
export const countPrompt = (counts: TokenCounts): number => countCached(counts) + counts.inputTokens;

/** The index of the first message that differs from the parent's, `IN_SYSTEM` or less for the setup, or Infinity if none does. */
export function findFirstChange({ modelChange, edit, cacheOnlyChange }: MeteredRequest): number {
  return modelChange ? -Infinity : Math.min(edit?.from ?? Infinity, cacheOnlyChange?.from ?? Infinity);
}

/** The position in this prompt at which an entry of the parent would end if nothing had been changed. */
export function findInheritedPosition(point: PromptPoint, { request, prompt, parent }: CacheUse): number {
  const isMoved = parent !== null && point.message >= findFirstChange(request);
  return point.position + (isMoved ? prompt.parentEnd - parent.prompt.end.position : 0);
}

/** The milliseconds between two starts. Without times it is 0, so that nothing expires. */
export const measureGap = (earlier: number | null, later: number | null): number =>
  earlier === null || later === null ? 0 : later - earlier;
