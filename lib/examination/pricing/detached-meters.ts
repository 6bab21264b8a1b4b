import type { Finding } from "@/lib/analysis/blame/findings";
import type { Cause } from "@/lib/causes/causes";
import type { CostFigures } from "@/lib/cost/figures";
import type { MeteredRequest, RewriteReason } from "@/lib/cost/metered-request";
import { type Pricing, sumCosts } from "@/lib/cost/price-log";
import type { LoggedRequest } from "@/lib/log/log";
import { type Examination, revealStages } from "../examination";
import type { DescribedFinding } from "../findings/describe";
import type { CacheContext } from "./cache-context";
import { type Metered, preferRealConversations } from "./metering";

/**
 * Prices a large log whose parts were examined one after another. Totals and their rounding need all conversations at once,
 * but a metered request refers to findings, and a finding keeps its whole examination in memory. So each part's meters are
 * copied with a stand-in (a `Bearer` of the costs) in place of each finding, and are summed at the end.
 */

/** The metered requests of one conversation, with a `Bearer` in place of each finding. */
export type DetachedMeters<Bearer> = MeteredRequest<Bearer>[];

/** Shared by all requests without a loss, which saves two arrays for each. */
const NO_BEARERS: never[] = [];

function copyMeters<Bearer>(meters: Metered[], getBearer: (finding: Finding<Cause>) => Bearer): DetachedMeters<Bearer> {
  const getBearers = (findings: Finding<Cause>[]): Bearer[] => (findings.length > 0 ? findings.map(getBearer) : NO_BEARERS);
  type Detached<Reason> = Omit<Reason, "finding"> & { finding?: Bearer };
  function copyReason<Reason extends RewriteReason<Finding<Cause>>>(reason: Reason | null): Detached<Reason> | null {
    if (!reason) return null;
    const { finding, ...rest } = reason;
    return Object.assign(rest, { finding: finding && getBearer(finding) });
  }

  const copies = new Map<Metered | null, MeteredRequest<Bearer>>();
  for (const request of meters)
    copies.set(request, {
      ...request,
      parent: copies.get(request.parent) ?? null,
      paidFor: getBearers(request.paidFor),
      atRiskFor: getBearers(request.atRiskFor),
      modelChange: copyReason(request.modelChange),
      edit: copyReason(request.edit),
      cacheOnlyChange: copyReason(request.cacheOnlyChange),
    });
  return [...copies.values()];
}

/** Returns the meters of every conversation, in order. `bearers` must have a stand-in for each finding of the examination. */
export function detachMeters<Bearer>(examination: Examination, bearers: Map<DescribedFinding, Bearer>): DetachedMeters<Bearer>[] {
  const { conversations, getMeters } = revealStages(examination);
  const bearersByFinding = new Map([...bearers].map(([described, bearer]) => [revealStages(described).finding, bearer]));
  const getBearer = (finding: Finding<Cause>): Bearer => {
    const bearer = bearersByFinding.get(finding);
    if (bearer === undefined) throw new Error(`The costs of a ${finding.cause} finding have no bearer.`);
    return bearer;
  };
  return conversations.map((conversation) => copyMeters(getMeters(conversation), getBearer));
}

/** Returns an examination's requests as context for other examinations. They keep only the content store in memory. */
export function detachAsCacheContext(examination: Examination): CacheContext {
  const { conversations, getMeters } = revealStages(examination);
  const copies = conversations.flatMap((conversation) => copyMeters(getMeters(conversation), () => undefined as never));
  for (const copy of copies) copy.isContext = true;
  return copies;
}

/** Returns the totals of all conversations, and each bearer's share of them. `getPosition` orders the whole log's requests. */
export function priceDetachedMeters<Bearer>(
  conversations: { meters: DetachedMeters<Bearer>; health: { synthetic: boolean } }[],
  getPosition: (request: LoggedRequest) => number,
): Pricing<Bearer, Omit<CostFigures, "formulas">> {
  const counted = preferRealConversations(conversations, ({ health }) => health.synthetic).map(({ meters }) => meters);
  const positioned = counted.flat().map((request) => ({ request, position: getPosition(request.logged) }));
  return sumCosts(
    counted,
    positioned.sort((a, b) => a.position - b.position).map(({ request }) => request),
  );
}
