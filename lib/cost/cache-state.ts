import { countCachedTokens } from "@/lib/model/usage";
import type { MeteredRequest } from "./metered-request";

/**
 * A model of the prompt cache, built from `usage` alone.
 *
 * We cannot tokenise a prompt, so the only known token positions in it are where earlier turns' cache writes ended. If turn 1
 * cached 1,000 tokens in 1 message and turn 2 cached 1,400 in 3 messages, an edit to message 2 keeps the first 1,000 tokens and
 * loses 400. A prompt's entries form a linked list, longest first.
 */

/** A cached prefix of a prompt. */
export interface CacheEntry {
  tokens: number;
  /** The entry ends within this many messages. 0 means that it holds only `system` and the tools. */
  messages: number;
  /** How many of its leading tokens were written with a one-hour lifetime. The rest last five minutes. */
  hourTokens: number;
  usedAt: number | null;
  /** The next shorter entry for the same prompt. */
  previous: CacheEntry | null;
}

const MINUTE = 60_000;

/** The longest entry that a change to the message at `messageIndex` leaves intact. */
export function findEntryBefore(longest: CacheEntry | null, messageIndex: number): CacheEntry | null {
  let entry = longest;
  while (entry && entry.messages > messageIndex) entry = entry.previous;
  return entry;
}

/** How many of the entry's leading tokens are still cached at `now`. In a log without timestamps, all of them. */
export function countUnexpired({ tokens, hourTokens, usedAt }: CacheEntry, now: number | null): number {
  const idleMs = now !== null && usedAt !== null ? now - usedAt : 0;
  if (idleMs <= 5 * MINUTE) return tokens;
  return idleMs <= 60 * MINUTE ? hourTokens : 0;
}

/** The cache entries after a request, given the entries after its parent. */
export function updateEntries(parentEntry: CacheEntry | null, request: MeteredRequest): CacheEntry | null {
  const { usage, startedAt, modelChange, edit, cacheOnlyChange, cachedMessages } = request;
  const changedFrom = modelChange ? -Infinity : Math.min(edit?.from ?? Infinity, cacheOnlyChange?.from ?? Infinity);
  const intact = findEntryBefore(parentEntry, changedFrom);
  if (!usage) return intact;
  const tokens = countCachedTokens(usage);
  const read = usage.last.cacheReadTokens;
  const hourWrite = usage.iterations.findLast(({ hourWriteTokens }) => hourWriteTokens > 0);
  // In a prompt, one-hour writes come before five-minute writes.
  const hourTokens = hourWrite
    ? hourWrite.cacheReadTokens + hourWrite.hourWriteTokens
    : Math.min(parentEntry?.hourTokens ?? 0, read);
  // Reading an entry renews it.
  const renewed = intact && intact.tokens <= read ? { ...intact, usedAt: startedAt } : intact;
  // If the first message is new or edited, whatever was read can only be `system` and the tools. That reveals one more position.
  const setupTokens = usage.first.cacheReadTokens;
  const readsSetup = !intact && setupTokens > 0 && setupTokens < tokens && (edit?.from === 0 || cachedMessages === 1);
  const previous = readsSetup
    ? { tokens: setupTokens, messages: 0, hourTokens: Math.min(hourTokens, setupTokens), usedAt: startedAt, previous: null }
    : renewed;
  return tokens > 0 ? { tokens, messages: cachedMessages, hourTokens, usedAt: startedAt, previous } : intact;
}
