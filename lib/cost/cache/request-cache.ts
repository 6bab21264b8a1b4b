import { CACHE_FAULTS } from "@/lib/model/cache-faults";
import type { MarkerResult, MarkerView, RequestCache } from "../cache-figures";
import { type CacheUse, countCached, type EntryState, isEstimate } from "./cache-use";
import { explainIdleMarkers, type MissedRead } from "./missed-reads";
import { canReach, formatPointPath, type Marker } from "./prompt";
import type { Rewrite } from "./rewrites";
import { measurePoint } from "./sizes";

/** Says what each marker of one request found, for that request's pane. */

const RESULT_OF_UNREAD: Record<EntryState, MarkerResult> = {
  live: "missed",
  lost: "missed",
  expired: "expired",
  pending: "not_ready",
  too_short: "new",
  outlasted: "new",
};

/** The first marker at or after the end of the entry that was read. */
function findReader({ prompt, read }: CacheUse): Marker | undefined {
  return read
    ? (prompt.markers.find(({ point }) => point.characters >= read.point.characters) ?? prompt.markers.at(-1))
    : undefined;
}

function findResult(marker: Marker, use: CacheUse, rewrites: Rewrite[]): MarkerResult {
  const { counts, found, read, prompt } = use;
  if (!counts) return "unknown";
  if (countCached(counts) === 0) return explainIdleMarkers(use) ?? "unknown";
  const readEnd = read?.point.characters ?? 0;
  const isUnread = ({ point }: { point: Marker["point"] }): boolean =>
    point.characters > readEnd && canReach(marker, point.position);
  const unread = found.findLast(isUnread);
  if (unread && RESULT_OF_UNREAD[unread.state] !== "new") return RESULT_OF_UNREAD[unread.state];
  const tooFarBack = rewrites.find(({ site }) => site?.cause === "cache_marker_out_of_reach");
  if (tooFarBack && marker === prompt.markers.at(-1)) return "out_of_reach";
  if (marker === findReader(use)) return "read";
  const size = measurePoint(use, marker.point);
  if (size && size.most < (prompt.minimum ?? 0)) return "too_short";
  return marker.point.characters < readEnd ? "renewed" : "new";
}

function viewMarker(marker: Marker, use: CacheUse, rewrites: Rewrite[]): MarkerView {
  const { point, lifetime, automatic } = marker;
  const result = findResult(marker, use, rewrites);
  const size = measurePoint(use, point);
  // The place of a warm read is only a guess.
  const foundPoint = result === "read" && use.verdict !== "warm" && use.read?.point !== point ? use.read?.point : undefined;
  return {
    path: formatPointPath(point),
    lifetime,
    automatic,
    result,
    foundPath: foundPoint && formatPointPath(foundPoint),
    tokens: size?.tokens ?? null,
    estimated: size !== null && isEstimate(size),
  };
}

/** `rewrites` and `missed` are those of this request. */
export function viewRequestCache(use: CacheUse, rewrites: Rewrite[], missed: MissedRead | undefined): RequestCache {
  const { prompt, markersHidden, verdict, predictedSize, request } = use;
  const isPredicted = predictedSize !== null && verdict !== "not_judged" && verdict !== "summed" && !markersHidden;
  return {
    markers: prompt.markers.map((marker) => viewMarker(marker, use, rewrites)),
    markersHidden,
    verdict,
    predicted: isPredicted ? { tokens: predictedSize.tokens, estimated: isEstimate(predictedSize) } : null,
    rewrites: rewrites.map(({ reason, label, tokens, usd, estimated }) => ({ reason, label, tokens, usd, estimated })),
    missed: missed?.tokens
      ? { cause: missed.cause, label: CACHE_FAULTS[missed.cause], tokens: missed.tokens, usd: missed.usd }
      : null,
    apiReason: request.cacheMissReason,
  };
}
