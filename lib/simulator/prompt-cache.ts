const LIFETIME_MS = 5 * 60_000;

/** What the model reads, up to and including one part of it. */
export interface PromptPoint {
  hash: string;
  tokens: number;
  /** The request has a `cache_control` marker here. */
  marked: boolean;
}

export class PromptCache {
  private readonly usedAt = new Map<string, number>();

  /** Reads the longest cached beginning, and writes from there to the last marker. */
  use(prompt: PromptPoint[], now: number): { read: number; written: number; uncached: number } {
    const cacheable = prompt.slice(0, prompt.findLastIndex(({ marked }) => marked) + 1);
    const hit = cacheable.findLast(({ hash }) => now - (this.usedAt.get(hash) ?? -Infinity) < LIFETIME_MS);
    for (const point of cacheable) if (point.marked || point === hit) this.usedAt.set(point.hash, now);
    const [read = 0, cached = 0, all = 0] = [hit, cacheable.at(-1), prompt.at(-1)].map((point) => point?.tokens);
    return { read, written: cached - read, uncached: all - cached };
  }
}
