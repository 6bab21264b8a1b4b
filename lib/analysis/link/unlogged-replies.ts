import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { HistoryHash } from "../read/history/hash";
import { areDisjoint } from "../read/ids";
import { pickBest } from "./best";
import type { ReplayedTurn } from "./evidence";
import { fileOf, isInSameFile, type Layout, mayShareSession, scoreSetupSimilarity } from "./layout";
import type { Reply } from "./reply";

/** Only so many of the requests that end alike are weighed, which keeps a log of identical openings linear. */
const MAX_CANDIDATES = 50;

/** The requests so far whose reply is not logged. One of them is the producer of a turn that no logged reply fits. */
export class UnloggedReplies {
  /** By where they end: after which history, anywhere and in each file, and after which reply. */
  private readonly byEnd = new Map<HistoryHash | string | Reply, Exchange[]>();

  constructor(
    private readonly layout: Layout,
    private readonly replyByProducer: Map<Exchange, Reply>,
  ) {}

  add(exchange: Exchange, last: Reply | undefined): void {
    const end = hashUpTo(exchange.history.end);
    for (const key of [end, `${end} ${fileOf(exchange)}`, ...(last ? [last] : [])])
      remembered(this.byEnd, key, () => []).push(exchange);
  }

  /** The request that ends where this turn begins, and whose reply no other turn has shown. */
  findWaitingRequest(turn: AssistantTurn, by: Exchange, line: Exchange | undefined): Exchange | undefined {
    if (this.byEnd.size === 0) return undefined;
    const free = this.listEndingAt(turn, by).filter((candidate) => this.isUnclaimed(candidate));
    return this.choose(free, by, line);
  }

  findProducer({
    waitingRequest: waiting,
    turn,
    marks,
    request: by,
    lineage: line,
    previousReply: previous,
  }: ReplayedTurn): Exchange | undefined {
    if (waiting) return waiting;
    const sharing = (previous ? this.listLatest(previous, by) : []).filter((candidate) => this.isUnclaimed(candidate));
    if (sharing.length > 0) return this.choose(sharing, by, line);
    // The turn may be an edit of the reply that another turn has shown, unless its ids say that it is another reply.
    const edited = this.listEndingAt(turn, by).filter((candidate) => {
      const shown = this.replyByProducer.get(candidate)?.marks;
      const near = isInSameFile(candidate, by) || this.layout.getLineage(candidate) === line;
      return near && shown && !areDisjoint(shown.signatures, marks.signatures) && !areDisjoint(shown.callIds, marks.callIds);
    });
    return this.choose(edited, by, line);
  }

  private isUnclaimed(candidate: Exchange): boolean {
    return !this.replyByProducer.get(candidate)?.firstReplay;
  }

  private listEndingAt(turn: AssistantTurn, by: Exchange): Exchange[] {
    const end = hashUpTo(turn.from.end);
    return [...new Set([...this.listLatest(end, by), ...this.listLatest(`${end} ${fileOf(by)}`, by)])];
  }

  private listLatest(key: HistoryHash | string | Reply, by: Exchange): Exchange[] {
    return (this.byEnd.get(key) ?? []).slice(-MAX_CANDIDATES).filter((candidate) => mayShareSession(candidate, by));
  }

  private choose(candidates: Exchange[], by: Exchange, line: Exchange | undefined): Exchange | undefined {
    const { layout } = this;
    const possible = candidates.filter((candidate) =>
      line
        ? layout.getLineage(candidate) === line
        : isInSameFile(candidate, by) || (layout.mayResume(candidate, by) && !layout.isContinuedInOwnFile(candidate)),
    );
    return pickBest(possible, (candidate) => [
      isInSameFile(candidate, by),
      scoreSetupSimilarity(candidate, by),
      layout.getRank(candidate),
    ]);
  }
}
