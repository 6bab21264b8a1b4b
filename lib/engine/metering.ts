import type { Conversation } from "@/lib/analysis/analyse";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { MeteredRequest, RewriteReason } from "@/lib/cost/metered-request";
import type { ModelTable } from "@/lib/model/models";

export type Metered = MeteredRequest<Finding<Cause>>;

function reasonOf(cause: Cause, finding: Finding<Cause> | null): RewriteReason<Finding<Cause>> {
  return { reason: cause, label: CAUSES[cause].title, finding };
}

/** What pricing needs to know of each request of one conversation. */
export function meter({ requests }: Conversation, findings: Finding<Cause>[], models: ModelTable): Map<Exchange, Metered> {
  const metered = new Map<Exchange, Metered>();
  const cacheOnly = findings.find(({ cause }) => cause === "cache_only");
  const noted = new Map(cacheOnly?.occurrences.map(({ exchange, finding }) => [exchange, finding]));
  for (const { exchange, link, edits, loss, judgement, hypothetical, effort } of requests) {
    // The cache ends where the last request did, so a reply that is replayed in another shape rewrites nothing.
    const inCache = edits.filter(({ finding, harmful }) => harmful || finding.cause !== "reply_reshaped");
    const culprit = inCache.find(({ harmful }) => harmful)?.finding ?? loss.brokeCache ?? inCache[0]?.finding;
    const compacted = exchange.history.end?.compaction?.historyHash !== link?.parent.history.end?.compaction?.historyHash;
    const differs = (name: string): boolean =>
      JSON.stringify(exchange.params[name]) !== JSON.stringify(link?.parent.params[name]);
    const costsCache = noted.has(exchange) || compacted || exchange.contextEdited || ["output_config", "thinking"].some(differs);
    metered.set(exchange, {
      isTurn: exchange.kind === "turn",
      models,
      model: judgement.model,
      repriced: hypothetical,
      effort,
      startedAt: exchange.logged.startedAt,
      usage: exchange.usage,
      parent: (link && metered.get(link.parent)) ?? null,
      paidFor: [...loss.paid],
      atRiskFor: [...loss.ifEnforced],
      cacheBrokenBy: culprit ? reasonOf(culprit.cause, culprit) : null,
      cacheOnlyChange: costsCache ? reasonOf("cache_only", noted.get(exchange) ?? null) : null,
    });
  }
  return metered;
}
