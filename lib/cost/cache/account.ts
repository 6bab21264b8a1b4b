import { groupBy, pluck, sumBy } from "@/lib/base/maps";
import { CACHE_FAULTS } from "@/lib/model/cache-faults";
import { LIFETIME_MS } from "@/lib/model/cache-rules";
import { adviseOnLifetime, type CacheFigures, type MissedRow, type ReadVerdict } from "../cache-figures";
import { addUsd, type RewriteRow } from "../figures";
import type { MeteredRequest } from "../metered-request";
import { type CacheUse, measureGap } from "./cache-use";
import { type CacheFault, type FaultSite, getFaultKey } from "./faults";
import { findMissedReads, type MissedRead } from "./missed-reads";
import { pricePolicies } from "./policies";
import { replayCache } from "./replay";
import { findRewrites, type Rewrite } from "./rewrites";

/**
 * The way in to this folder: everything that the model of the prompt cache says about one log. Read `replay.ts` first.
 *
 *     replay.ts         what each request found, read and left
 *     rewrites.ts       tokens that had been cached and were written again, by reason
 *     missed-reads.ts   tokens that a better marker would have read, by cause
 *     policies.ts       the same traffic under other lifetimes
 */
export interface CacheAccount<Finding = unknown> {
  /** Like the two lists after it, this leaves out the requests that are only context. */
  uses: CacheUse<Finding>[];
  rewrites: Rewrite<Finding>[];
  missed: MissedRead<Finding>[];
  faults: CacheFault<Finding>[];
  rewriteRows: RewriteRow[];
  figures: CacheFigures;
}

const MAX_API_REASONS = 6;

const listDistinct = (texts: (string | null | undefined)[]): string[] => [...new Set(texts.flatMap((text) => text ?? []))];

function buildRewriteRows(rewrites: Rewrite[]): RewriteRow[] {
  const hasFinding = ({ finding, site }: Rewrite): boolean => Boolean(finding ?? site);
  return [...groupBy(rewrites, (rewrite) => `${rewrite.reason} ${hasFinding(rewrite)}`).values()]
    .map((group) => ({
      reason: group[0]?.reason ?? "",
      label: group[0]?.label ?? "",
      hasFinding: group.some(hasFinding),
      advice: listDistinct(pluck(group, "advice")),
      apiReasons: listDistinct(group.map(({ use }) => use.request.cacheMissReason)).slice(0, MAX_API_REASONS),
      turns: new Set(pluck(group, "use")).size,
      tokens: sumBy(group, ({ tokens }) => tokens),
      estimated: group.some(({ estimated }) => estimated),
      usd: pluck(group, "usd").reduce(addUsd, null),
    }))
    .sort((a, b) => b.tokens - a.tokens);
}

function buildMissedRows(missed: MissedRead[]): MissedRow[] {
  return [...groupBy(missed, ({ cause }) => cause)]
    .map(([cause, group]) => ({
      cause,
      label: CACHE_FAULTS[cause],
      turns: group.filter(({ tokens }) => tokens > 0).length,
      tokens: sumBy(group, ({ tokens }) => tokens),
      usd: pluck(group, "usd").reduce(addUsd, null),
    }))
    .filter(({ tokens }) => tokens > 0)
    .sort((a, b) => b.tokens - a.tokens);
}

/** A log shorter than the short lifetime cannot show which lifetime its traffic needs. */
function spansLifetime(uses: CacheUse[]): boolean {
  const times = uses.flatMap(({ request }) => request.startedAt ?? []);
  return measureGap(times[0] ?? null, times.at(-1) ?? null) > LIFETIME_MS["5m"];
}

function buildFigures(allUses: CacheUse[], uses: CacheUse[], missed: MissedRead[]): CacheFigures {
  const countVerdicts = (...verdicts: ReadVerdict[]): number => uses.filter(({ verdict }) => verdicts.includes(verdict)).length;
  const passes = uses.flatMap(({ request }) => request.usage?.iterations ?? []);
  const policies = pricePolicies(allUses);
  const apiReasons = groupBy(
    uses.flatMap(({ request }) => request.cacheMissReason ?? []),
    (reason) => reason,
  );
  return {
    reads: {
      judged: countVerdicts("agreed", "disagreed"),
      agreed: countVerdicts("agreed"),
      warm: countVerdicts("warm"),
      summed: countVerdicts("summed"),
    },
    tokens: {
      read: sumBy(passes, ({ cacheReadTokens }) => cacheReadTokens),
      written: sumBy(passes, ({ cacheWriteTokens }) => cacheWriteTokens),
      uncached: sumBy(passes, ({ inputTokens }) => inputTokens),
    },
    policies,
    advice: spansLifetime(uses) ? adviseOnLifetime(policies) : null,
    missed: buildMissedRows(missed),
    apiReasons: [...apiReasons].slice(0, MAX_API_REASONS).map(([reason, { length }]) => ({ reason, requests: length })),
  };
}

function groupIntoFaults<Finding>(sites: FaultSite<Finding>[]): CacheFault<Finding>[] {
  return [...groupBy(sites, getFaultKey).values()].flatMap(([first, ...others]) => (first ? { sites: [first, ...others] } : []));
}

/** `requests` must be in time order, with no request before its parent. */
export function accountForCache<Finding>(requests: MeteredRequest<Finding>[]): CacheAccount<Finding> {
  const allUses = replayCache(requests);
  const allRewrites = findRewrites(allUses);
  const rewritesByUse = groupBy<CacheUse, Rewrite>(allRewrites, ({ use }) => use);
  const missed = findMissedReads(allUses, (use) => sumBy(rewritesByUse.get(use) ?? [], ({ tokens }) => tokens));
  const uses = allUses.filter(({ request }) => !request.isContext);
  const rewrites = allRewrites.filter(({ use }) => !use.request.isContext);
  return {
    uses,
    rewrites,
    missed,
    faults: groupIntoFaults([...rewrites.flatMap(({ site }) => site ?? []), ...missed]),
    rewriteRows: buildRewriteRows(rewrites),
    figures: buildFigures(allUses, uses, missed),
  };
}
