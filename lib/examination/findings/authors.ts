import type { AnalysedRequest, Analysis } from "@/lib/analysis/analysis";
import type { Finding, Occurrence } from "@/lib/analysis/blame/findings";
import { gatewayDiff } from "@/lib/analysis/diff/gateway-diff";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { groupBy } from "@/lib/base/maps";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { LoggedRequest } from "@/lib/log/log";
import { opens } from "@/lib/model/betas";
import type { Author } from "@/lib/protocol/results";

/** Whose an edit is, where both sides of a gateway are logged: the client's records are judged by themselves, and compared. */

type Judged = Pick<Analysis, "requests" | "requestOf"> & { findings: Finding<Cause>[] };

/** These come of the API's answer, which is the same on both sides. */
const NOBODYS: Cause[] = ["unexplained", "account_mismatch", "request_refused", "request_failed", "refusal", "data_retention"];
/** A client that replays faithfully what a gateway handed it shows these too. */
const OF_REPLIES: Cause[] = ["signature_damaged", "thinking_stripped", "thinking_gap", "reply_reshaped"];

export class Authors {
  private readonly clientRequests: Map<LoggedRequest, AnalysedRequest>;
  private readonly clientOccurrences: Map<Exchange, Occurrence<Cause>[]>;
  private readonly retries: Map<Exchange | null, Exchange>;

  constructor(
    private readonly upstream: Omit<Judged, "findings">,
    client: Judged,
  ) {
    this.clientRequests = new Map(client.requests.map((request) => [request.exchange.logged, request]));
    const occurrences = client.findings.flatMap((finding) => finding.occurrences);
    this.clientOccurrences = groupBy(occurrences, ({ exchange }) => exchange);
    this.retries = new Map(upstream.requests.map(({ repeats, exchange }) => [repeats, exchange]));
  }

  /** Undefined where the two logs cannot tell. */
  of({ cause, occurrences }: Finding<Cause>): Author | undefined {
    if (NOBODYS.includes(cause)) return undefined;
    const harmful = occurrences.filter((occurrence) => occurrence.harmful);
    const authors = new Set((harmful.length > 0 ? harmful : occurrences).flatMap((one) => this.authorOf(one) ?? []));
    return authors.size > 1 ? "both" : [...authors][0];
  }

  /** A gateway may try a call again without its client's knowing. */
  private asSent(exchange: Exchange): AnalysedRequest | undefined {
    const sent = exchange.sentByClient ?? this.retries.get(exchange)?.sentByClient;
    return sent ? this.clientRequests.get(sent.logged) : undefined;
  }

  private authorOf({ finding: { cause, severity }, exchange, part, detail }: Occurrence<Cause>): Author | undefined {
    const sent = this.asSent(exchange);
    if (!sent) return undefined;
    // The gateway hands the API's error back, so the client's side seems to lack the header too.
    const beta = CAUSES[cause].neededBeta?.(detail);
    if (beta && opens(sent.exchange.logged.betas ?? [], beta))
      return opens(exchange.logged.betas ?? [], beta) ? undefined : "gateway";
    const own = this.clientOccurrences.get(sent.exchange) ?? [];
    const showsToo = own.some(({ finding }) => finding.cause === cause);
    if (part === null) return !showsToo && severity !== "note" && gatewayDiff(exchange)?.names.length ? "gateway" : undefined;

    const parent = this.upstream.requestOf(exchange).link?.parent;
    if (!parent || !sent.link || this.asSent(parent)?.exchange !== sent.link.parent) return undefined;
    if (OF_REPLIES.includes(cause) && gatewayDiff(parent)?.changedReply) return "gateway";
    if (showsToo) return "client";
    const isHidden = (side: Exchange): boolean =>
      side.logged.unlogged.includes(part) || (part === "messages" ? side.history.end : side[part])?.masked === true;
    const editsToo = own.some((other) => other.part === part && other.changes.length > 0);
    return editsToo || [sent.exchange, sent.link.parent].some(isHidden) ? undefined : "gateway";
  }
}
