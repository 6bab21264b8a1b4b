import { DisjointSets } from "@/lib/base/disjoint-sets";
import { parentsFirst } from "@/lib/base/maps";
import type { RequestsWithContent } from "@/lib/log/log";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn } from "../read/history";
import { sortByStart } from "./order";
import { findRepeats } from "./repeats";
import { ReplayResolver } from "./replay-resolver";
import type { Reply } from "./reply";

/** Why a request follows another. */
export interface ParentLink {
  parent: Exchange;
  reason: LinkReason;
  inferred: boolean;
  /** The same assistant turn as the parent has it and as this request has it: the two are compared up to there. */
  shared: { reply: Reply; before: AssistantTurn; after: AssistantTurn };
}

export interface Linked {
  /** In order of time, and no request before its parent. */
  exchanges: Exchange[];
  links: Map<Exchange, ParentLink>;
  /** For a request that repeats the messages of one which got no reply, that one. */
  repeats: Map<Exchange, Exchange>;
  conversations: Exchange[][];
  /** Conversations that have a reply in common. Session ids play no part in these. */
  clusters: Exchange[][];
  /** Requests, each with one that it was joined to for want of a better. More of the log might have offered one. */
  weakTies: [Exchange, Exchange][];
  /** Requests that seem to replay a logged reply which they could not be linked to. */
  strays: Set<Exchange>;
  resolver: ReplayResolver;
}

export function canBeBaseline(exchange: Exchange): boolean {
  return exchange.kind !== "error";
}

/** The parent is the request whose reply this one replays last, or else the first to have carried that reply. */
function findLink(
  exchange: Exchange,
  resolver: ReplayResolver,
  carriers: Map<Reply, [Exchange, AssistantTurn]>,
): ParentLink | null {
  let link: ParentLink | null = null;
  for (let after = exchange.history.turn; after && !link; after = after.previous) {
    for (const { reply, reason } of resolver.getReplay(after).replies.toReversed()) {
      const [parent, before] = reply.producer ? [reply.producer, reply.turn] : (carriers.get(reply) ?? []);
      if (!parent && canBeBaseline(exchange)) carriers.set(reply, [exchange, after]);
      if (link || !parent || !before || parent === exchange) continue;
      const why = exchange.continues === parent ? "previous_message_id" : reason;
      link = { parent, reason: why, inferred: reply.inferred || why === "reply_content", shared: { reply, before, after } };
    }
  }
  const reply = exchange.continues && resolver.replyByProducer.get(exchange.continues);
  if (!exchange.continues || !reply || link?.parent === exchange.continues) return link;
  const shared = { reply, before: reply.turn, after: reply.turn };
  return { parent: exchange.continues, reason: "previous_message_id", inferred: false, shared };
}

/** Links a log, and then what is appended to it. */
export class Linker {
  readonly resolver = new ReplayResolver();
  private readonly inOrder: Exchange[] = [];
  private readonly links = new Map<Exchange, ParentLink>();
  private readonly carriers = new Map<Reply, [Exchange, AssistantTurn]>();
  private readonly conversations = new DisjointSets<Exchange>();
  private readonly clusters = new DisjointSets<Exchange>();
  private readonly weakTies: [Exchange, Exchange][] = [];

  private readonly strays = new Set<Exchange>();

  /** Gives all that is linked by now. */
  add(read: Exchange[], startRanks?: RequestsWithContent["startRanks"]): Linked {
    const { resolver, links } = this;
    const rankOf = ({ logged }: Exchange): number => startRanks?.get(logged) ?? 0;
    const added = startRanks ? read.toSorted((a, b) => rankOf(a) - rankOf(b)) : sortByStart(read);
    resolver.add(added);
    for (const exchange of added) this.link(exchange);

    const exchanges = parentsFirst(this.inOrder, (exchange) => links.get(exchange)?.parent);
    const repeats = findRepeats(exchanges, resolver.layout);
    const weakTies = [...this.weakTies];
    for (const [retry, failed] of repeats) {
      if (links.has(failed) && links.has(retry)) continue;
      this.joinConversations(retry, failed);
      weakTies.push([retry, failed], [failed, retry]);
    }
    const [conversations, clusters] = [this.conversations.partition(exchanges), this.clusters.partition(exchanges)];
    return { exchanges, links, repeats, conversations, clusters, weakTies, strays: this.strays, resolver };
  }

  private link(exchange: Exchange): void {
    const { resolver, clusters } = this;
    this.inOrder.push(exchange);
    for (const { reply, firm } of resolver.listFreshReplays(exchange).flatMap((replay) => replay.replies)) {
      clusters.join(exchange, reply.source);
      if (!firm) this.weakTies.push([exchange, reply.source]);
    }
    // It joins the session of the reply that it resembles, so that a stored session shows the doubt too.
    for (const { source } of resolver.listFreshReplays(exchange).flatMap((replay) => replay.resembles ?? [])) {
      this.strays.add(exchange);
      clusters.join(exchange, source);
      this.weakTies.push([exchange, source]);
    }
    const link = findLink(exchange, resolver, this.carriers);
    if (link) this.links.set(exchange, link);
    // A failed request is no parent, but one that carried the same signatures is of the same conversation.
    this.joinConversations(
      exchange,
      link?.parent ?? resolver.getLastReply(exchange.history.turn)?.firstReplay?.exchange ?? exchange,
    );
  }

  private joinConversations(a: Exchange, b: Exchange): void {
    this.conversations.join(a, b);
    this.clusters.join(a, b);
  }
}
