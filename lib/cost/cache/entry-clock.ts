import { type CacheLifetime, LIFETIME_MS } from "@/lib/model/cache-rules";
import { type CacheEntry, type CacheUse, measureGap, type SeenEntry } from "./cache-use";
import { mayBeUnready } from "./judge-read";
import type { PromptPoint } from "./prompt";

/** Follows when each entry of a replayed log would expire under one lifetime, for `policies.ts`. */

const PING_INTERVAL_MS = 4 * 60_000;

/** The pings that keep a 5-minute entry alive through a pause. */
export const countPings = (pauseMs: number): number => Math.max(0, Math.ceil((pauseMs - LIFETIME_MS["5m"]) / PING_INTERVAL_MS));

interface Timing {
  lifetime: CacheLifetime;
  /** Null once the writer's reply is known to have begun. */
  writtenAt: number | null;
  lastUser: CacheUse;
  /** The last user marked the entry. A ping repeats that request, so it lets an entry lapse that was only read. */
  isMarked: boolean;
}

const measureIdle = ({ lastUser }: Timing, { request }: CacheUse): number =>
  measureGap(lastUser.request.startedAt, request.startedAt);

export class EntryClock {
  private readonly timings = new Map<CacheEntry, Timing>();

  /** With a `lifetime` of null, each entry has the lifetime that it had in the log. */
  constructor(private readonly lifetime: CacheLifetime | null) {}

  /** The longest entry that the request could read, if a pause is bridged with up to `maxPings`. */
  findReadable(use: CacheUse, maxPings: number): SeenEntry | undefined {
    return use.found.findLast((seen) => this.isReadable(seen, use, maxPings));
  }

  private isReadable({ entry, state }: SeenEntry, use: CacheUse, maxPings: number): boolean {
    const { request, read, parent } = use;
    const timing = this.timings.get(entry);
    const wasRead = entry === read?.entry;
    if (!timing || (state === "too_short" && !wasRead) || (state === "outlasted" && this.lifetime === null)) return false;
    const idleMs = measureIdle(timing, use);
    // A conversation pings with its latest request. Between conversations, a service pings the prefix that they share.
    const isPinged = timing.lastUser.prompt.canPing && (parent === null || (timing.lastUser === parent && timing.isMarked));
    if (idleMs > LIFETIME_MS[timing.lifetime] && !(isPinged && countPings(idleMs) <= maxPings)) return false;
    return !mayBeUnready(timing.writtenAt, request) || (wasRead && state === "pending");
  }

  /** The pings that would be sent for an entry during the pause that this request ends. */
  countPingsBefore({ parent, request }: CacheUse, entry: CacheEntry): number {
    const pinger = parent ?? this.timings.get(entry)?.lastUser;
    return pinger?.prompt.canPing ? countPings(measureGap(pinger.request.startedAt, request.startedAt)) : 0;
  }

  /** Writes or renews the request's entries. `best` is the entry that it would have read. */
  record(use: CacheUse, best: SeenEntry | undefined): void {
    const { left, lifetimes, read, found, request, prompt, markersHidden } = use;
    const readTiming = best && this.timings.get(best.entry);
    const isMarked = (point: PromptPoint): boolean => markersHidden || prompt.markers.some((marker) => marker.point === point);
    for (const [index, { entry, point }] of left.entries()) {
      const isWarm = entry === read?.entry && !found.some((seen) => seen.entry === entry);
      const isOnlyRead = entry === read?.entry && !isMarked(point);
      if (isOnlyRead && !isWarm) continue;
      const earlier = this.timings.get(entry);
      const writtenAt =
        earlier && measureIdle(earlier, use) <= LIFETIME_MS[earlier.lifetime] ? earlier.writtenAt : request.startedAt;
      const lifetime = this.lifetime ?? lifetimes[index] ?? "5m";
      this.timings.set(entry, { lifetime, writtenAt: isWarm ? null : writtenAt, lastUser: use, isMarked: !isOnlyRead });
    }
    if (readTiming)
      this.timings.set(best.entry, { ...readTiming, writtenAt: null, lastUser: use, isMarked: isMarked(best.point) });
  }
}
