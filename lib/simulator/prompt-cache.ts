import { type CacheLifetime, LIFETIME_MS, LOOK_BACK_POSITIONS } from "@/lib/model/cache-rules";

/** A tool or block of the prompt, at which a cache entry could end. */
export interface RenderedPoint {
  /** The point's place in the prompt, from 0. */
  index: number;
  /** The hash and the token count of everything up to and including this point. */
  hash: string;
  tokens: number;
  /** The look-back counts positions. Adjacent tool calls, or tool results, can share one. */
  position: number;
  marker: CacheLifetime | null;
}

/** One request, as the cache sees it. Times are in milliseconds since the epoch. */
export interface CacheRequest {
  points: RenderedPoint[];
  /** A marker whose prefix has fewer tokens does nothing. */
  minimumTokens: number;
  startsAt: number;
  repliesAt: number;
}

/** The tokens that a request read, and those that it wrote with each lifetime. */
export interface CachedTokens {
  read: number;
  written: Record<CacheLifetime, number>;
}

interface Entry {
  lifetime: CacheLifetime;
  /** When the last request that wrote or read the entry began. */
  usedAt: number;
  /** When the reply to the entry's first writer began. */
  readableAt: number;
}

/** The simulated API's prompt cache. Unlike a real entry, which may linger, an entry here expires as soon as it is allowed to. */
export class PromptCache {
  private readonly entries = new Map<string, Entry>();

  /** Reads the longest entry that a marker finds, and writes from there to the last marker. */
  use(request: CacheRequest): CachedTokens {
    const { points, minimumTokens, startsAt } = request;
    const markers = points.filter(({ marker, tokens }) => marker !== null && tokens >= minimumTokens);
    const lastHourMarker = markers.findLast(({ marker }) => marker === "1h");
    const hit = points.findLast((point) => {
      const entry = markers.some((marker) => isInReach(point, marker)) && this.findLiveEntry(point, startsAt);
      if (!entry || entry.readableAt > startsAt) return false;
      // A one-hour entry cannot be built on a 5-minute one.
      return entry.lifetime === "1h" || point.index >= (lastHourMarker?.index ?? 0);
    });

    const read = hit?.tokens ?? 0;
    for (const point of hit ? [hit, ...markers] : markers) this.keep(point, point.tokens > read, request);
    const hourEnd = Math.max(read, lastHourMarker?.tokens ?? 0);
    const end = Math.max(hourEnd, markers.at(-1)?.tokens ?? 0);
    return { read, written: { "1h": hourEnd - read, "5m": end - hourEnd } };
  }

  private findLiveEntry({ hash }: RenderedPoint, now: number): Entry | undefined {
    const entry = this.entries.get(hash);
    return entry && now - entry.usedAt <= LIFETIME_MS[entry.lifetime] ? entry : undefined;
  }

  /** Writes a point's entry, or renews it. A live entry gets a longer lifetime only if the request pays to write it. */
  private keep(point: RenderedPoint, isPaidFor: boolean, { startsAt, repliesAt }: CacheRequest): void {
    const entry = this.findLiveEntry(point, startsAt);
    if (!entry) {
      this.entries.set(point.hash, { lifetime: point.marker ?? "5m", usedAt: startsAt, readableAt: repliesAt });
      return;
    }
    entry.usedAt = startsAt;
    entry.readableAt = Math.min(entry.readableAt, repliesAt);
    if (isPaidFor && point.marker === "1h") entry.lifetime = "1h";
  }
}

function isInReach(point: RenderedPoint, marker: RenderedPoint): boolean {
  return point.index <= marker.index && marker.position - point.position < LOOK_BACK_POSITIONS;
}
