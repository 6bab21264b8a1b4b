import { cachedBy } from "@/lib/model/usage";
import type { MeteredRequest } from "./metered-request";

/** A log has no tokenizer. The only known places in a prompt are those up to which an earlier turn cached it. */
export interface CacheEntry {
  tokens: number;
  /** It lies within this many messages. */
  messages: number;
  /** Its first tokens, which live for an hour. */
  hourTokens: number;
  usedAt: number | null;
  /** The next shorter one of the same prompt. */
  previous: CacheEntry | null;
}

const MINUTE = 60_000;

/** The longest entry that ends before a message. */
export function entryBefore(longest: CacheEntry | null, messageIndex: number): CacheEntry | null {
  let entry = longest;
  while (entry && entry.messages > messageIndex) entry = entry.previous;
  return entry;
}

/** The number of its first tokens that have not expired. Without times, nothing is known to have. */
export function aliveIn({ tokens, hourTokens, usedAt }: CacheEntry, now: number | null): number {
  const idleMs = now !== null && usedAt !== null ? now - usedAt : 0;
  return idleMs <= 5 * MINUTE ? tokens : idleMs <= 60 * MINUTE ? hourTokens : 0;
}

/** The entries of a request's prompt, given those of its parent's. */
export function entriesAfter(parents: CacheEntry | null, request: MeteredRequest): CacheEntry | null {
  const { usage, startedAt, modelChange, edit, cacheOnlyChange, cachedMessages } = request;
  const changedFrom = modelChange ? -Infinity : Math.min(edit?.from ?? Infinity, cacheOnlyChange?.from ?? Infinity);
  const kept = entryBefore(parents, changedFrom);
  if (!usage) return kept;
  const [tokens, read] = [cachedBy(usage), usage.last.cacheReadTokens];
  const hourWrite = usage.iterations.findLast(({ hourWriteTokens }) => hourWriteTokens > 0);
  // Writes for an hour come before those for five minutes, and reading an entry renews it.
  const hourTokens = hourWrite ? hourWrite.cacheReadTokens + hourWrite.hourWriteTokens : Math.min(parents?.hourTokens ?? 0, read);
  const renewed = kept && kept.tokens <= read ? { ...kept, usedAt: startedAt } : kept;
  // What is read before a first message that is new or edited is `system` and the tools.
  const setup = usage.first.cacheReadTokens;
  const readsSetup = !kept && setup > 0 && setup < tokens && (edit?.from === 0 || cachedMessages === 1);
  const previous = readsSetup
    ? { tokens: setup, messages: 0, hourTokens: Math.min(hourTokens, setup), usedAt: startedAt, previous: null }
    : renewed;
  return tokens > 0 ? { tokens, messages: cachedMessages, hourTokens, usedAt: startedAt, previous } : kept;
}
