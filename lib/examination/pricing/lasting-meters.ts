import type { Charges, CostFigures } from "@/lib/cost/figures";
import type { MeteredRequest, RewriteReason } from "@/lib/cost/metered-request";
import { sumCosts } from "@/lib/cost/price-log";
import { realOrAll } from "../examine";
import type { RankedFinding } from "../findings/describe";
import type { Metered } from "./metering";

/** Prices a log whose parts were examined one after another. Sums and their rounding need all conversations at once. */

type Finding = RankedFinding["finding"];

/** One conversation's requests, with some `Bearer` of the costs in place of each finding. */
export type LastingMeters<Bearer> = MeteredRequest<Bearer>[];

const NONE: never[] = [];

/** A copy that holds nothing of the examination, which a finding would keep alive. */
export function detachMeters<Bearer>(metered: Metered[], bearerOf: (finding: Finding) => Bearer): LastingMeters<Bearer> {
  const copies = new Map<Metered | null, MeteredRequest<Bearer>>();
  const bearers = (findings: Finding[]): Bearer[] => (findings.length > 0 ? findings.map(bearerOf) : NONE);
  const reason = <Own extends RewriteReason<Finding>>(own: Own | null): (Omit<Own, "finding"> & { finding?: Bearer }) | null =>
    own &&
    (Object.assign({}, own, { finding: own.finding && bearerOf(own.finding) }) as Omit<Own, "finding"> & { finding?: Bearer });
  for (const request of metered)
    copies.set(request, {
      ...request,
      parent: copies.get(request.parent) ?? null,
      paidFor: bearers(request.paidFor),
      atRiskFor: bearers(request.atRiskFor),
      modelChange: reason(request.modelChange),
      edit: reason(request.edit),
      cacheOnlyChange: reason(request.cacheOnlyChange),
    });
  return [...copies.values()];
}

export function priceConversations<Bearer>(
  conversations: { meters: LastingMeters<Bearer>; standing: { synthetic: boolean } }[],
): { figures: Omit<CostFigures, "formulas">; charges: Map<Bearer, Charges> } {
  return sumCosts(realOrAll(conversations, ({ standing }) => standing.synthetic).map(({ meters }) => meters));
}
