import { getOrCreate } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import type { HistoryHash } from "../read/history/hash";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import { areDisjoint } from "../read/ids";
import type { ReplayedTurn } from "./evidence";
import { getFileKey, isInSameFile, type Layout, mayShareSession, scoreSetupSimilarity } from "./layout";
import { pickBest } from "./pick-best";
import type { Reply } from "./reply";

/** At most this many requests with the same messages are considered, so that a log of identical openings takes linear time. */
const MAX_CANDIDATES = 50;

/** The requests so far whose reply is not in the log. One of them may be the producer of a turn that no logged reply fits. */
export class UnloggedReplies {
  /** Each request is under three keys: the hash of its messages, that hash with its file, and the last reply that it replays. */
  private readonly byEnd = new Map<HistoryHash | string | Reply, Exchange[]>();

  constructor(
    private readonly layout: Layout,
    private readonly replyByProducer: Map<Exchange, Reply>,
  ) {}

  add(exchange: Exchange, lastReplayed: Reply | undefined): void {
    const end = getHistoryHash(exchange.history.end);
    for (const key of [end, `${end} ${getFileKey(exchange)}`, ...(lastReplayed ? [lastReplayed] : [])])
      getOrCreate(this.byEnd, key, () => []).push(exchange);
  }

  /** The request whose messages end where this turn begins, and whose reply no other turn has shown. */
  findWaitingRequest(turn: AssistantTurn, request: Exchange, lineage: Exchange | undefined): Exchange | undefined {
    if (this.byEnd.size === 0) return undefined;
    const free = this.listEndingAt(turn, request).filter((candidate) => this.isUnclaimed(candidate));
    return this.choose(free, request, lineage);
  }

  /** The waiting request or, if an edit has changed the messages before the turn, a request that followed the same reply. */
  findProducer({ waitingRequest, turn, marks, request, lineage, previousReply }: ReplayedTurn): Exchange | undefined {
    if (waitingRequest) return waitingRequest;
    const afterSameReply = previousReply ? this.listLatest(previousReply, request) : [];
    const unclaimed = afterSameReply.filter((candidate) => this.isUnclaimed(candidate));
    if (unclaimed.length > 0) return this.choose(unclaimed, request, lineage);
    // The turn may be an edited version of a reply that another turn has shown, unless its ids say that it is a different reply.
    const claimed = this.listEndingAt(turn, request).filter((candidate) => {
      const shown = this.replyByProducer.get(candidate)?.marks;
      const isNear = isInSameFile(candidate, request) || this.layout.getLineage(candidate) === lineage;
      return isNear && shown && !areDisjoint(shown.signatures, marks.signatures) && !areDisjoint(shown.callIds, marks.callIds);
    });
    return this.choose(claimed, request, lineage);
  }

  private isUnclaimed(candidate: Exchange): boolean {
    return !this.replyByProducer.get(candidate)?.firstReplay;
  }

  private listEndingAt(turn: AssistantTurn, request: Exchange): Exchange[] {
    const end = getHistoryHash(turn.from.end);
    return [...new Set([...this.listLatest(end, request), ...this.listLatest(`${end} ${getFileKey(request)}`, request)])];
  }

  private listLatest(key: HistoryHash | string | Reply, request: Exchange): Exchange[] {
    return (this.byEnd.get(key) ?? []).slice(-MAX_CANDIDATES).filter((candidate) => mayShareSession(candidate, request));
  }

  private choose(candidates: Exchange[], request: Exchange, lineage: Exchange | undefined): Exchange | undefined {
    const { layout } = this;
    const isPossible = (candidate: Exchange): boolean => {
      if (lineage) return layout.getLineage(candidate) === lineage;
      return (
        isInSameFile(candidate, request) || (layout.mayResume(candidate, request) && !layout.isContinuedInOwnFile(candidate))
      );
    };
    const possible = candidates.filter(isPossible);
    return pickBest(possible, (candidate) => [
      isInSameFile(candidate, request),
      scoreSetupSimilarity(candidate, request),
      layout.getRank(candidate),
    ]);
  }
}
