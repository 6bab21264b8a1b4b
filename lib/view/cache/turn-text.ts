import { formatApproximate, formatCount, formatInteger } from "@/lib/base/words";
import type { MarkerResult, MarkerView, RequestCache } from "@/lib/cost/cache-figures";
import type { CacheLifetime } from "@/lib/model/cache-rules";
import type { RequestColumn } from "@/lib/protocol/session-view";

/** What a turn's pane says about the prompt cache. Paths stand in `backticks`, and nothing here is log text. */

const LIFETIMES: Record<CacheLifetime, string> = { "5m": "5 minutes", "1h": "1 hour" };

const RESULTS: Record<MarkerResult, string> = {
  read: "Found its entry, which was read.",
  renewed: "A longer entry was read, which renewed this one.",
  new: "Found nothing more to read, so a new entry was written.",
  expired: "Its entry had expired.",
  not_ready: "Its entry was not ready: another call had only just begun to write it.",
  out_of_reach: "The previous request's entry lies further back than a marker looks.",
  missed: "Its entry should have been there, and was not read.",
  too_short: "The prefix is below the model's minimum, so this marker does nothing.",
  no_effect: "The prefix is long enough, yet nothing was read or written.",
  unknown: "The usage does not show what it found.",
};

/** "1,204 tokens", or "≈ 1,200 tokens" for an estimate. */
export function formatTokens(tokens: number, estimated: boolean): string {
  return estimated ? `≈\u00a0${formatApproximate(tokens)} tokens` : formatCount(tokens, "token");
}

/** "5 minutes", "top-level cache_control", "prefix of ≈ 1,200 tokens". */
export function listMarkerFacts({ lifetime, automatic, tokens, estimated }: MarkerView): string[] {
  const facts = [
    LIFETIMES[lifetime],
    automatic && "top-level",
    tokens !== null && `prefix of ${formatTokens(tokens, estimated)}`,
  ];
  return facts.filter((fact) => typeof fact === "string");
}

export function describeMarkerResult({ result, foundPath }: MarkerView): string {
  return foundPath ? `Found the entry that ends at \`${foundPath}\`, which was read.` : RESULTS[result];
}

/** Says why a request lists no marker, or why its list may be wrong. Null if the list can be trusted. */
export function describeMarkerGap({ markers, markersHidden }: RequestCache): string | null {
  if (markersHidden) {
    return "The log does not show the markers that the API saw. A tracer may leave them out, or a gateway may add them.";
  }
  return markers.length === 0 ? "None" : null;
}

/** Sets the predicted read against usage. Null if nothing was predicted and there is nothing to explain. */
export function describePredictedRead(
  { verdict, predicted }: RequestCache,
  { cacheReadTokens = 0 }: RequestColumn,
): string | null {
  if (verdict === "summed") return "Not judged: a server tool ran, so usage is the sum of its steps.";
  const prediction = predicted && formatTokens(predicted.tokens, predicted.estimated);
  const usage = `Usage shows ${formatInteger(cacheReadTokens)}`;
  if (verdict === "warm") {
    return `${prediction ? `${prediction}. ` : ""}${usage}: a warm start. The entry was written outside this log, or outlived its lifetime. That is no fault.`;
  }
  if (!prediction || verdict === "not_judged") return null;
  return `${prediction}. ${usage}, which ${verdict === "agreed" ? "agrees" : "does not agree"}.`;
}
