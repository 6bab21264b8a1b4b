import { type CacheLifetime, LIFETIME_MS } from "@/lib/model/cache-rules";
import { countCachedTokens, type TokenCounts } from "@/lib/model/usage";
import type { MeteredRequest } from "../metered-request";
import {
  type CacheEntry,
  type CacheUse,
  countCached,
  type EntryState,
  findFirstChange,
  findInheritedPosition,
  isEstimate,
  measureGap,
  type PlacedEntry,
  type SeenEntry,
  toKnownSize,
} from "./cache-use";
import { identifyRead, judgeRead, mayBeUnready, predictRead } from "./judge-read";
import { type CachePrompt, IN_SYSTEM, NO_KEY, type PromptPoint } from "./prompt";
import { measurePoint } from "./sizes";

/**
 * The model of the prompt cache. It replays a log's requests in time order, across conversations, and does three things for each:
 *
 *     look      lists the entries that the markers reach, and predicts the read
 *     judge     compares that prediction with `usage`
 *     correct   renews and writes entries as `usage` says that the API did, and takes their sizes from it
 *
 * For example, turn 1 marks `system` and its message, and writes 601 tokens. That gives two entries: one of 601 tokens, and one
 * for `system` whose size is only estimated. When turn 4 reads 581 tokens, the model learns that size too.
 *
 * An entry is found by the key of its prefix. Where the log cannot show the prefix, as in a tracer's span or after a server tool
 * has run, the entry has no key, and only the request's children can find it.
 *
 * Invariant: logged `usage` wins. After a request, the model holds what that request's counts prove, whatever it predicted.
 */

/** Where markers are hidden, the entries of this many earlier turns count as within reach. A turn adds about four positions. */
const TURNS_IN_REACH = 4;

function readState({ size, lifetime, usedAt, isLost }: CacheEntry, { minimum }: CachePrompt, now: number | null): EntryState {
  if (size && isEstimate(size) && size.tokens < (minimum ?? 0)) return "too_short";
  if (measureGap(usedAt, now) > LIFETIME_MS[lifetime]) return "expired";
  return isLost ? "lost" : "live";
}

/** A request may be unable to read an entry that is alive. `isBeforeHourMarker`: it has a one-hour marker after the entry. */
function refineLiveState(entry: CacheEntry, request: MeteredRequest, isBeforeHourMarker: boolean): EntryState {
  if (entry.lifetime === "5m" && isBeforeHourMarker) return "outlasted";
  return mayBeUnready(entry.writtenAt, request) ? "pending" : "live";
}

const byLength = (a: PlacedEntry, b: PlacedEntry): number => a.point.characters - b.point.characters;

/** The state in which the request would find an entry of its parent, if it had changed nothing. */
function readInheritedState({ entry, point }: PlacedEntry, parent: CacheUse, use: CacheUse): EntryState {
  const { request, prompt } = use;
  const state = readState(entry, parent.prompt, request.startedAt);
  if (state !== "live" || point.key === NO_KEY) return state;
  const position = findInheritedPosition(point, use);
  const isBeforeHourMarker = prompt.markers.some((marker) => marker.lifetime === "1h" && marker.point.position > position);
  // The parent's entry is pending only if it had expired, and another call has just written it again.
  return refineLiveState(entry, request, isBeforeHourMarker);
}

function listInherited(parent: CacheUse, use: CacheUse): SeenEntry[] {
  const unused = parent.found.filter(({ entry }) => !parent.left.some((placed) => placed.entry === entry));
  const isKept = ({ point }: SeenEntry, index: number): boolean =>
    point.key !== NO_KEY || point.message < 0 || (parent.markersHidden && index >= unused.length - TURNS_IN_REACH);
  return [...unused.filter(isKept), ...parent.left]
    .sort(byLength)
    .map(({ entry, point }) => ({ entry, point, state: readInheritedState({ entry, point }, parent, use) }));
}

function writeEntry(entry: CacheEntry | undefined, lifetime: CacheLifetime, now: number | null): CacheEntry {
  const fresh = { lifetime, writtenAt: now, usedAt: now, isLost: false };
  return entry ? Object.assign(entry, fresh) : { size: null, lifetime, writtenAt: now, usedAt: now, isLost: false };
}

function renewEntry(entry: CacheEntry, now: number | null): void {
  entry.usedAt = now;
  entry.isLost = false;
}

class CacheModel<Finding> {
  private readonly entries = new Map<number, CacheEntry>();
  readonly uses = new Map<MeteredRequest<Finding>, CacheUse<Finding>>();

  add(request: MeteredRequest<Finding>, prompt: CachePrompt): void {
    const use = this.look(request, prompt);
    const read = use.counts ? identifyRead(use, use.counts.cacheReadTokens) : use.predicted;
    use.verdict = judgeRead(use, read);
    use.read = read;
    if (use.markersHidden) this.correctByCounts(use);
    else this.correctByMarkers(use);
    use.lifetimes = use.left.map(({ entry }) => entry.lifetime);
    this.uses.set(request, use);
  }

  private look(request: MeteredRequest<Finding>, prompt: CachePrompt): CacheUse<Finding> {
    const { usage } = request;
    const parent = (request.parent && this.uses.get(request.parent)) ?? null;
    const counts = request.isSummed ? null : (usage?.first ?? null);
    const cachesUnmarked = prompt.markers.length === 0 && counts !== null && countCached(counts) > 0;
    const use: CacheUse<Finding> = {
      request,
      prompt,
      parent,
      counts,
      markersHidden: prompt.fidelity === "hidden" || cachesUnmarked,
      found: [],
      inherited: [],
      predicted: null,
      predictedSize: null,
      verdict: "not_judged",
      read: null,
      left: [],
      lifetimes: [],
    };
    if (parent) use.inherited = listInherited(parent, use);
    // Without keys to compare, an entry of the parent is taken to match if no change that the analysis found lies in it.
    const firstChange = findFirstChange(request);
    const canInherit = use.markersHidden || prompt.markers.length > 0;
    const matchesUnseen = ({ point }: SeenEntry): boolean =>
      canInherit && (use.markersHidden || point.key === NO_KEY) && point.message < firstChange;
    for (const point of prompt.reachable) {
      const entry = this.entries.get(point.key);
      if (entry) use.found.push(this.see(entry, point, use));
    }
    use.found.push(...use.inherited.filter(matchesUnseen));
    use.found.sort(byLength);
    use.predicted = predictRead(use);
    use.predictedSize = use.predicted ? use.predicted.entry.size : toKnownSize(0);
    return use;
  }

  private see(entry: CacheEntry, point: PromptPoint, { request, prompt }: CacheUse): SeenEntry {
    const state = readState(entry, prompt, request.startedAt);
    if (state !== "live") return { entry, point, state };
    const isBeforeHourMarker = prompt.markers.some(
      ({ lifetime, point: marked }) => lifetime === "1h" && marked.characters > point.characters,
    );
    return { entry, point, state: refineLiveState(entry, request, isBeforeHourMarker) };
  }

  /** For a read of something that the log did not write: adds an entry at the point whose estimated size is nearest. */
  private placeWarmRead(use: CacheUse, counts: TokenCounts): PlacedEntry | null {
    const { cacheReadTokens: tokens, cacheWriteTokens } = counts;
    const { reachable, markers } = use.prompt;
    const lastMarked = markers.at(-1)?.point;
    const measureDistance = (point: PromptPoint): number => Math.abs((measurePoint(use, point)?.tokens ?? 0) - tokens);
    const earlier = reachable
      .filter((point) => point !== lastMarked)
      .map((point) => ({ point, distance: measureDistance(point) }));
    const point = cacheWriteTokens === 0 ? lastMarked : earlier.sort((a, b) => a.distance - b.distance)[0]?.point;
    if (!point) return null;
    const lifetime = markers.find((marker) => marker.point.characters >= point.characters)?.lifetime ?? "5m";
    const entry = writeEntry(this.entries.get(point.key), lifetime, use.request.startedAt);
    entry.writtenAt = null;
    // The place is a guess, so the size stays an estimate until a later read confirms it.
    if (!entry.size || isEstimate(entry.size)) entry.size = { tokens, least: 0, most: countCached(counts) };
    this.entries.set(point.key, entry);
    return { entry, point };
  }

  private correctByMarkers(use: CacheUse): void {
    const { prompt, counts, found, request } = use;
    if (counts && countCached(counts) === 0) return;
    if (counts && use.read) use.read.entry.size = toKnownSize(counts.cacheReadTokens);
    if (counts && !use.read && counts.cacheReadTokens > 0) use.read = this.placeWarmRead(use, counts);
    const readEnd = use.read?.point.characters ?? 0;
    const isMissed = ({ state, point }: SeenEntry): boolean => state === "live" && point.characters > readEnd;
    if (use.verdict === "disagreed") for (const { entry } of found.filter(isMissed)) entry.isLost = true;
    if (use.read) {
      renewEntry(use.read.entry, request.startedAt);
      // A read proves that the entry's writer has begun its reply.
      use.read.entry.writtenAt = null;
      use.left.push(use.read);
    }

    for (const { point, lifetime } of prompt.markers) {
      if (point === use.read?.point) continue;
      const seen = found.find((candidate) => candidate.point === point);
      // Inside the read, a marker pays for no write, so it renews its entry with the lifetime that the entry has.
      const isRenewed = point.characters <= readEnd && (seen?.state === "live" || seen?.state === "outlasted");
      const isKept = seen && (isRenewed || seen.state === "pending");
      const entry = isKept ? seen.entry : writeEntry(seen?.entry, lifetime, request.startedAt);
      if (point.characters > readEnd && lifetime === "1h") entry.lifetime = lifetime;
      renewEntry(entry, request.startedAt);
      this.entries.set(point.key, entry);
      use.left.push({ entry, point });
    }
    use.left.sort(byLength);
    if (counts) this.learnSizes(use, counts);
    this.addServerToolEntry(use);
  }

  private learnSizes(use: CacheUse, counts: TokenCounts): void {
    const { left, prompt } = use;
    const setKnown = (point: PromptPoint | undefined, tokens: number): void => {
      const placed = left.find((candidate) => candidate.point === point);
      if (placed) placed.entry.size = toKnownSize(tokens);
    };
    const lastHourMarker = prompt.markers.findLast(({ lifetime }) => lifetime === "1h");
    if (counts.hourWriteTokens > 0) setKnown(lastHourMarker?.point, counts.cacheReadTokens + counts.hourWriteTokens);
    setKnown(prompt.markers.at(-1)?.point, countCached(counts));
    for (const { entry, point } of left) entry.size ??= measurePoint(use, point);
  }

  /** A server tool's later passes cache part of the reply too, which is one more message. */
  private addServerToolEntry({ request: { usage, isSummed, startedAt }, prompt, left }: CacheUse): void {
    if (!usage || left.length === 0 || (usage.first === usage.last && !isSummed)) return;
    const entry = writeEntry(undefined, "5m", startedAt);
    entry.size = isSummed ? null : toKnownSize(countCachedTokens(usage));
    const { characters, position, message } = prompt.end;
    left.push({
      entry,
      point: { key: NO_KEY, characters: characters + 1, position: position + 1, message: message + 1, block: null },
    });
  }

  /** Without markers, the counts still show two entries: the part that was written for an hour, and all that was cached. */
  private correctByCounts(use: CacheUse): void {
    const { request, prompt, counts, found, read } = use;
    const { usage, startedAt } = request;
    if (!counts || !usage) return;
    const lastMessage = prompt.end.message + Number(usage.first !== usage.last);
    const write = (lifetime: CacheLifetime, tokens: number, message = lastMessage): PlacedEntry => {
      const entry = writeEntry(undefined, lifetime, startedAt);
      entry.size = toKnownSize(tokens);
      // A tracer may cut the text, so the tokens are what orders these entries.
      return { entry, point: { ...prompt.end, key: NO_KEY, characters: tokens, message } };
    };
    const hourPass = usage.iterations.findLast(({ hourWriteTokens }) => hourWriteTokens > 0);
    const isRenewed = ({ entry }: SeenEntry): boolean =>
      entry.lifetime === "1h" && (entry.size?.tokens ?? 0) <= counts.cacheReadTokens;
    const hourPart = hourPass ? write("1h", hourPass.cacheReadTokens + hourPass.hourWriteTokens) : found.findLast(isRenewed);
    const cached = countCachedTokens(usage);
    // If the first message is new or edited, whatever was read can only be `system` and the tools.
    const { cacheReadTokens } = counts;
    const readsSetup =
      !read && cacheReadTokens > 0 && cacheReadTokens < cached && (lastMessage === 0 || request.edit?.from === 0);
    const setup = readsSetup ? write("5m", cacheReadTokens, IN_SYSTEM) : null;
    use.left = [...new Set([setup, read, hourPart])].flatMap((placed) => placed ?? []);
    use.left.sort(byLength);
    for (const { entry } of use.left) renewEntry(entry, startedAt);
    if (cached > (use.left.at(-1)?.entry.size?.tokens ?? 0)) use.left.push(write("5m", cached));
  }
}

/** `requests` must be in time order, with no request before its parent. Requests that do not touch the cache are left out. */
export function replayCache<Finding>(requests: MeteredRequest<Finding>[]): CacheUse<Finding>[] {
  const model = new CacheModel<Finding>();
  for (const request of requests) if (request.prompt) model.add(request, request.prompt);
  return [...model.uses.values()];
}
