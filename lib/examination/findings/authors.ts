import type { AnalysedRequest, Analysis } from "@/lib/analysis/analysis";
import type { Finding, Occurrence } from "@/lib/analysis/blame/findings";
import { diffGateway } from "@/lib/analysis/diff/gateway-diff";
import { isIncomplete } from "@/lib/analysis/link/reply";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { groupBy } from "@/lib/base/maps";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import { wasChatShaped } from "@/lib/log/format-traits";
import type { LoggedRequest } from "@/lib/log/log";
import { hasBeta } from "@/lib/model/betas";
import type { Author } from "@/lib/protocol/results";
import type { FullExamination } from "../examination";

/**
 * Decides whether the client or a gateway made an edit, when the log has both sides of the gateway. Findings come from the
 * upstream records, which are what the API saw. The client's records are examined separately. An edit that shows in both is the
 * client's, and an edit that shows only upstream is the gateway's.
 */
export class Authors {
  private readonly clientRequests: Map<LoggedRequest, AnalysedRequest>;
  private readonly clientOccurrences: Map<Exchange, Occurrence<Cause>[]>;
  /** Maps a failed upstream request to the request that repeats it. */
  private readonly retries: Map<Exchange | null, Exchange>;

  constructor(
    private readonly upstream: Analysis,
    client: FullExamination,
  ) {
    this.clientRequests = new Map(client.requests.map((request) => [request.exchange.logged, request]));
    const occurrences = client.conversations.flatMap(client.getFindings).flatMap((finding) => finding.occurrences);
    this.clientOccurrences = groupBy(occurrences, ({ exchange }) => exchange);
    this.retries = new Map(upstream.requests.map(({ repeats, exchange }) => [repeats, exchange]));
  }

  /** Returns undefined if the two logs cannot tell, or if the cause lies in the API's answer, which both sides see. */
  findAuthor({ cause, occurrences }: Finding<Cause>): Author | undefined {
    if (CAUSES[cause].arisesIn === "api") return undefined;
    const harmful = occurrences.filter((occurrence) => occurrence.harmful);
    const deciding = harmful.length > 0 ? harmful : occurrences;
    const authors = new Set(deciding.flatMap((occurrence) => this.findOccurrenceAuthor(occurrence) ?? []));
    return authors.size > 1 ? "both" : [...authors][0];
  }

  /** A gateway may retry a call without telling its client. Then the client's record is paired with the retry. */
  private findClientRequest(exchange: Exchange): AnalysedRequest | undefined {
    const sent = exchange.sentByClient ?? this.retries.get(exchange)?.sentByClient;
    return sent ? this.clientRequests.get(sent.logged) : undefined;
  }

  private findOccurrenceAuthor({ finding, exchange, part, detail }: Occurrence<Cause>): Author | undefined {
    const { cause, severity } = finding;
    const sent = this.findClientRequest(exchange);
    if (!sent) return undefined;

    // A gateway that drops a beta header passes the API's error back, so the client's side shows the finding too.
    // Only the headers themselves tell who lacked it.
    const beta = CAUSES[cause].neededBeta?.(detail);
    if (beta && hasBeta(sent.exchange.logged.betas ?? [], beta))
      return hasBeta(exchange.logged.betas ?? [], beta) ? undefined : "gateway";

    const clientOccurrences = this.clientOccurrences.get(sent.exchange) ?? [];
    const clientShowsCause = clientOccurrences.some((occurrence) => occurrence.finding.cause === cause);
    if (part === null) {
      // The gateway writes a chat-shape client's settings, so the two records do not show whose choice one was.
      if (wasChatShaped(sent.exchange)) return undefined;
      const isGatewaySetting = !clientShowsCause && severity !== "note" && diffGateway(exchange)?.names.length;
      return isGatewaySetting ? "gateway" : undefined;
    }

    // An edit is a difference from the parent request, so both sides must agree on which request that is.
    const parent = this.upstream.requestOf(exchange).link?.parent;
    if (!parent || !sent.link || this.findClientRequest(parent)?.exchange !== sent.link.parent) return undefined;
    // If the gateway altered the reply, even a client that replays it faithfully shows the cause.
    if (CAUSES[cause].arisesIn === "reply" && diffGateway(parent)?.changedReply) return "gateway";
    if (clientShowsCause) return "client";
    if (wasChatShaped(sent.exchange)) {
      // A translation can move the client's edit to another part, as when it makes `system` of a later system message.
      const clientEdits = clientOccurrences.some(({ changes }) => changes.length > 0);
      const mayHideStripping = CAUSES[cause].arisesIn === "reply" && isIncomplete(sent.link.parent);
      if (clientEdits || (mayHideStripping && !diffGateway(exchange)?.names.length)) return undefined;
    }

    const hidesPart = (side: Exchange): boolean => {
      const content = part === "messages" ? side.history.end : side[part];
      return side.logged.unlogged.includes(part) || content?.masked === true;
    };
    const clientEditsPart = clientOccurrences.some((occurrence) => occurrence.part === part && occurrence.changes.length > 0);
    return clientEditsPart || hidesPart(sent.exchange) || hidesPart(sent.link.parent) ? undefined : "gateway";
  }
}
