import { DisjointSets } from "@/lib/base/disjoint-sets";
import { sortParentsFirst } from "@/lib/base/maps";
import type { LinkReason } from "@/lib/base/vocabulary";
import type { RequestsWithContent } from "@/lib/log/log";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn } from "../read/history/nodes";
import { iterateTurnsBack } from "../read/history/turns";
import { sortByStart } from "./order";
import { findRepeats } from "./repeats";
import { ReplayResolver } from "./replay-resolver";
import type { Reply } from "./reply";

/** A request's link to its parent: the request that it continues. */
export interface ParentLink {
  parent: Exchange;
  /** The evidence for the link. */
  reason: LinkReason;
  /** Whether the link rests on equal content, or on a reply that is not in the log. */
  inferred: boolean;
  /**
   * The assistant turn that the two have in common, as the parent has it (`before`) and as this request has it (`after`). Diff
   * compares the two requests up to the end of that turn.
   */
  shared: { reply: Reply; before: AssistantTurn; after: AssistantTurn };
}

/** The result of the link stage. */
export interface Linked {
  /** In order of time, except that no request comes before its parent. */
  exchanges: Exchange[];
  links: Map<Exchange, ParentLink>;
  /** Maps a request to the earlier failure, token count or warm-up that had the same messages. */
  repeats: Map<Exchange, Exchange>;
  conversations: Exchange[][];
  /** The requests again, with conversations merged if they have a reply in common. Session ids play no part. */
  clusters: Exchange[][];
  /** Pairs of requests that were joined on weak evidence. More of the log might have offered a better match for the first. */
  weakTies: [Exchange, Exchange][];
  /** Requests that seem to replay a logged reply, but changed it too much to be linked to it. */
  strays: Set<Exchange>;
  resolver: ReplayResolver;
}

/** Whether later requests may be compared with this one. A failed request is no baseline, as the client may have discarded it. */
export function canBeBaseline(exchange: Exchange): boolean {
  return exchange.kind !== "error";
}

/** The first request to replay a reply whose producer is not in the log. It stands in for the producer as a parent. */
interface FirstSender {
  exchange: Exchange;
  turn: AssistantTurn;
}

/** Links a request to the producer of the last reply that it replays. Also records the request in `firstSenders` where it is one. */
function findLinkByReplay(
  exchange: Exchange,
  resolver: ReplayResolver,
  firstSenders: Map<Reply, FirstSender>,
): ParentLink | null {
  let link: ParentLink | null = null;
  for (const ref of iterateTurnsBack(exchange.history.turn)) {
    const after = ref.resolve();
    for (const { reply, reason: replayReason } of resolver.getReplay(after).replies.toReversed()) {
      const parent = reply.producer ? { exchange: reply.producer, turn: reply.turn } : firstSenders.get(reply);
      if (!parent && canBeBaseline(exchange)) firstSenders.set(reply, { exchange, turn: after });
      if (link || !parent || parent.exchange === exchange) continue;
      const reason = exchange.continues === parent.exchange ? "previous_message_id" : replayReason;
      const inferred = reply.inferred || reason === "reply_content";
      link = { parent: parent.exchange, reason, inferred, shared: { reply, before: parent.turn, after } };
    }
    if (link) break;
  }
  return link;
}

/** A thread continuation names its parent, and that overrules what its messages suggest. */
function findLink(exchange: Exchange, resolver: ReplayResolver, firstSenders: Map<Reply, FirstSender>): ParentLink | null {
  const link = findLinkByReplay(exchange, resolver, firstSenders);
  const threadParent = exchange.continues;
  const reply = threadParent && resolver.replyByProducer.get(threadParent);
  if (!threadParent || !reply || link?.parent === threadParent) return link;
  const shared = { reply, before: reply.turn, after: reply.turn };
  return { parent: threadParent, reason: "previous_message_id", inferred: false, shared };
}

/**
 * The link stage. Sorts requests by time, has `ReplayResolver` find the replies that each replays, and joins them into
 * conversations.
 */
export class Linker {
  readonly resolver = new ReplayResolver();
  private readonly inOrder: Exchange[] = [];
  private readonly links = new Map<Exchange, ParentLink>();
  private readonly firstSenders = new Map<Reply, FirstSender>();
  private readonly conversations = new DisjointSets<Exchange>();
  private readonly clusters = new DisjointSets<Exchange>();
  private readonly weakTies: [Exchange, Exchange][] = [];
  private readonly strays = new Set<Exchange>();

  /**
   * Links more requests, and returns the result for all requests so far. `startRanks` gives the order if they are part of a
   * larger log.
   */
  add(unsorted: Exchange[], startRanks?: RequestsWithContent["startRanks"]): Linked {
    const { resolver, links } = this;
    const getRank = ({ logged }: Exchange): number => startRanks?.get(logged) ?? 0;
    const added = startRanks ? unsorted.toSorted((a, b) => getRank(a) - getRank(b)) : sortByStart(unsorted);
    resolver.add(added);
    for (const exchange of added) this.link(exchange);

    const exchanges = sortParentsFirst(this.inOrder, (exchange) => links.get(exchange)?.parent);
    const repeats = findRepeats(exchanges, resolver.layout);
    const weakTies = [...this.weakTies];
    for (const [retry, failed] of repeats) {
      if (links.has(failed) && links.has(retry)) continue;
      this.joinConversations(retry, failed);
      weakTies.push([retry, failed], [failed, retry]);
    }
    const conversations = this.conversations.partition(exchanges);
    const clusters = this.clusters.partition(exchanges);
    return { exchanges, links, repeats, conversations, clusters, weakTies, strays: this.strays, resolver };
  }

  private link(exchange: Exchange): void {
    const { resolver, clusters } = this;
    this.inOrder.push(exchange);
    for (const { reply, firm } of resolver.listFreshReplays(exchange).flatMap((replay) => replay.replies)) {
      clusters.join(exchange, reply.source);
      if (!firm) this.weakTies.push([exchange, reply.source]);
    }
    // A request joins the cluster of a reply that it only resembles, so that the stored session shows the doubt too.
    for (const { source } of resolver.listFreshReplays(exchange).flatMap((replay) => replay.resembles ?? [])) {
      this.strays.add(exchange);
      clusters.join(exchange, source);
      this.weakTies.push([exchange, source]);
    }
    const link = findLink(exchange, resolver, this.firstSenders);
    if (link) this.links.set(exchange, link);
    // A failed request is nobody's parent, but one that replayed the same reply is still of the same conversation.
    const relative = link?.parent ?? resolver.getLastReply(exchange.history.turn)?.firstReplay?.exchange;
    this.joinConversations(exchange, relative ?? exchange);
  }

  private joinConversations(a: Exchange, b: Exchange): void {
    this.conversations.join(a, b);
    this.clusters.join(a, b);
  }
}
