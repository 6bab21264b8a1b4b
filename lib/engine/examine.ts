import { type AnalysedRequest, type Analysis, analyse, type Conversation, ENGINE_VERSION } from "@/lib/analysis/analyse";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { MeteredRequest } from "@/lib/cost/metered-request";
import { type Charges, priceLog } from "@/lib/cost/price-log";
import { type ContentStore, hashOf } from "@/lib/model/content-store";
import type { CostFigures } from "@/lib/model/cost-figures";
import type { Log } from "@/lib/model/log";
import { modelTableText } from "@/lib/model/models";
import { type Timeline, traceBlocks } from "./block-tracks";

/** A log, judged and priced. Every report, view and answer is read off one of these. */
export interface Examination extends Analysis {
  content: ContentStore;
  timeline: Timeline;
  metered: Map<Exchange, MeteredRequest<Finding>>;
  figures: CostFigures;
  charges: Map<Finding, Charges>;
}

/** Stored results that bear another stamp are stale. */
export function derivedVersion(): string {
  return `${ENGINE_VERSION}.${hashOf(modelTableText())}`;
}

function meter(
  request: AnalysedRequest,
  parent: MeteredRequest<Finding> | null,
  cacheOnly: Set<Exchange>,
): MeteredRequest<Finding> {
  const { exchange, link, edits, loss, conversation } = request;
  // The cache ends where the last request did, so a reply that is replayed in another shape rewrites nothing.
  const inCache = edits.filter(({ finding, harmful }) => harmful || finding.cause !== "reply_reshaped");
  const culprit = inCache.find(({ harmful }) => harmful)?.finding ?? loss.brokeCache ?? inCache[0]?.finding;
  const compacted = exchange.history.end?.compaction?.historyHash !== link?.parent.history.end?.compaction?.historyHash;
  const noted = cacheOnly.has(exchange) ? conversation.findings.byCause.get("cache_only") : undefined;
  const settingsChanged = (name: string): boolean =>
    JSON.stringify(exchange.params[name]) !== JSON.stringify(link?.parent.params[name]);
  return {
    isTurn: exchange.kind === "turn",
    model: request.judgement.model,
    repriced: request.hypothetical,
    effort: request.effort,
    startedAt: exchange.logged.startedAt,
    usage: exchange.usage,
    parent,
    paidFor: [...loss.paid],
    atRiskFor: [...loss.ifEnforced],
    cacheBrokenBy: culprit ? { finding: culprit, reason: culprit.cause } : null,
    cacheOnlyChange:
      noted || compacted || exchange.contextEdited || ["output_config", "thinking"].some(settingsChanged)
        ? { finding: noted ?? null }
        : null,
  };
}

export function priceConversations(
  conversations: Conversation[],
  metered: Examination["metered"],
): Pick<Examination, "figures" | "charges"> {
  return priceLog(conversations.map(({ requests }) => requests.flatMap(({ exchange }) => metered.get(exchange) ?? [])));
}

export function examine(log: Log, { target = null }: { target?: string | null } = {}): Examination {
  const analysis = analyse(log, target);
  const metered: Examination["metered"] = new Map();
  for (const { requests, findings } of analysis.conversations) {
    const cacheOnly = new Set(findings.byCause.get("cache_only")?.occurrences.map(({ exchange }) => exchange));
    for (const request of requests) {
      metered.set(request.exchange, meter(request, (request.link && metered.get(request.link.parent)) ?? null, cacheOnly));
    }
  }
  return {
    ...analysis,
    content: log.content,
    timeline: traceBlocks(analysis),
    metered,
    ...priceConversations(analysis.conversations, metered),
  };
}
