import type { ReadVerdict } from "../cache-figures";
import type { MeteredRequest } from "../metered-request";
import { type CacheUse, countCached, isEstimate, measureGap, type PlacedEntry, type SeenEntry } from "./cache-use";
import { fitsSize, isSurelyAboveMinimum } from "./sizes";

/** Compares the read that the model predicted with the read in `usage`. */

/** A log has only start times. An entry may be unreadable for this long after its writer started, until the reply begins. */
const PARALLEL_MS = 5000;
/** Hardly any reply begins sooner than this. */
const QUICKEST_REPLY_MS = 1000;

const hasKnownSize = ({ entry: { size } }: PlacedEntry): boolean => size !== null && !isEstimate(size);

/** Whether the reply to an entry's writer may not have begun. The parent has been answered, so what it could have written is ready. */
export function mayBeUnready(writtenAt: number | null, { startedAt, parent }: MeteredRequest): boolean {
  if (writtenAt === null || startedAt === null) return false;
  return startedAt - writtenAt < PARALLEL_MS && writtenAt > (parent?.startedAt ?? -Infinity);
}

export function predictRead({ found, request }: CacheUse): SeenEntry | null {
  const isReadable = ({ state, entry }: SeenEntry): boolean =>
    state === "live" || (state === "pending" && measureGap(entry.writtenAt, request.startedAt) >= QUICKEST_REPLY_MS);
  return found.findLast(isReadable) ?? null;
}

/** The entry of the log that a read of `tokens` was of. Null if it read nothing, or something that the log did not write. */
export function identifyRead({ found, predicted, counts, prompt }: CacheUse, tokens: number): SeenEntry | null {
  if (tokens === 0) return null;
  const fitting = found.filter(({ entry }) => fitsSize(entry.size, tokens));
  const known = fitting.findLast(hasKnownSize);
  if (known) return known;
  // A read that leaves nothing to write ends at the last marker.
  const endsAtLastMarker = counts !== null && countCached(counts) === tokens;
  const possible = fitting.filter(({ point }) => !endsAtLastMarker || point === prompt.markers.at(-1)?.point);
  return possible.find((seen) => seen === predicted) ?? possible.at(-1) ?? null;
}

/** `read` is the result of `identifyRead`. */
export function judgeRead(use: CacheUse, read: SeenEntry | null): ReadVerdict {
  const { request, counts, predicted, predictedSize, markersHidden, inherited } = use;
  if (request.isSummed) return "summed";
  if (!counts) return "not_judged";
  const tokens = counts.cacheReadTokens;
  const isUnknownEntry = !read && tokens > (predictedSize?.tokens ?? 0);
  // The model ruled the parent's entry out, for a change or for its distance, and the request read it all the same.
  const readsRuledOut = inherited.some((seen) => hasKnownSize(seen) && seen.entry.size?.tokens === tokens);
  if (isUnknownEntry && !readsRuledOut) return predicted && !predictedSize ? "not_judged" : "warm";
  if (markersHidden || request.isClearedByServer || request.usage?.batch || !predictedSize) return "not_judged";
  if (read === predicted && (read !== null || tokens === 0)) return "agreed";
  if (read?.state === "expired" || read?.state === "lost") return "warm";
  // Whether these entries were there depends on what the log cannot show: the moment of a reply, or an exact size.
  const mayBeTooShort = read?.state === "too_short" || (tokens === 0 && !isSurelyAboveMinimum(predictedSize, use.prompt));
  const mayBePending = [read, predicted].some((seen) => seen?.state === "pending");
  return mayBeTooShort || mayBePending ? "not_judged" : "disagreed";
}
