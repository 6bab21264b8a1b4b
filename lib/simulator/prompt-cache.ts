const LIFETIME_MS = 5 * 60_000;

/** A position in the prompt at which the cache could end. */
export interface PromptPoint {
  /** The hash and the token count of everything up to and including this position. */
  hash: string;
  tokens: number;
  /** The request has a `cache_control` marker here. */
  marked: boolean;
}

/** A simplified prompt cache, with a five-minute lifetime that each read renews. */
export class PromptCache {
  private readonly usedAt = new Map<string, number>();

  /** Reads the longest cached prefix, writes from there to the last marker, and returns the token counts. */
  use(prompt: PromptPoint[], now: number): { read: number; written: number; uncached: number } {
    const cacheable = prompt.slice(0, prompt.findLastIndex(({ marked }) => marked) + 1);
    const hit = cacheable.findLast(({ hash }) => now - (this.usedAt.get(hash) ?? -Infinity) < LIFETIME_MS);
    for (const point of cacheable) if (point.marked || point === hit) this.usedAt.set(point.hash, now);
    const read = hit?.tokens ?? 0;
    const cacheableTokens = cacheable.at(-1)?.tokens ?? 0;
    const totalTokens = prompt.at(-1)?.tokens ?? 0;
    return { read, written: cacheableTokens - read, uncached: totalTokens - cacheableTokens };
  }
}
