import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { HistoryHash } from "../read/history-hash";
import { disjoint } from "../read/ids";
import { best } from "./best";
import type { ReplayedTurn } from "./evidence";
import { fileOf, type Layout, likeness, sameFile, sameSession } from "./layout";
import type { Reply } from "./reply";

/** Only so many of the requests that end alike are weighed, which keeps a log of identical openings linear. */
const WEIGHED = 50;

/** The requests so far whose reply is not logged. One of them is the producer of a turn that no logged reply fits. */
export class UnloggedReplies {
  /** By where they end: after which history, anywhere and in each file, and after which reply. */
  private readonly byEnd = new Map<HistoryHash | string | Reply, Exchange[]>();

  constructor(
    private readonly layout: Layout,
    private readonly replyOf: Map<Exchange, Reply>,
  ) {}

  add(exchange: Exchange, last: Reply | undefined): void {
    const end = hashUpTo(exchange.history.end);
    for (const key of [end, `${end} ${fileOf(exchange)}`, ...(last ? [last] : [])])
      remembered(this.byEnd, key, () => []).push(exchange);
  }

  /** The request that ends where this turn begins, and whose reply no other turn has shown. */
  waitingAt(turn: AssistantTurn, by: Exchange, line: Exchange | undefined): Exchange | undefined {
    if (this.byEnd.size === 0) return undefined;
    const free = this.endingAt(turn, by).filter((candidate) => this.isFree(candidate));
    return this.choose(free, by, line);
  }

  producerOf({ waiting, turn, marks, by, line, previous }: ReplayedTurn): Exchange | undefined {
    if (waiting) return waiting;
    const sharing = (previous ? this.latest(previous, by) : []).filter((candidate) => this.isFree(candidate));
    if (sharing.length > 0) return this.choose(sharing, by, line);
    // The turn may be an edit of the reply that another turn has shown, unless its ids say that it is another reply.
    const edited = this.endingAt(turn, by).filter((candidate) => {
      const shown = this.replyOf.get(candidate)?.marks;
      const near = sameFile(candidate, by) || this.layout.lineOf(candidate) === line;
      return near && shown && !disjoint(shown.signatures, marks.signatures) && !disjoint(shown.callIds, marks.callIds);
    });
    return this.choose(edited, by, line);
  }

  private isFree(candidate: Exchange): boolean {
    return !this.replyOf.get(candidate)?.firstReplay;
  }

  private endingAt(turn: AssistantTurn, by: Exchange): Exchange[] {
    const end = hashUpTo(turn.from.end);
    return [...new Set([...this.latest(end, by), ...this.latest(`${end} ${fileOf(by)}`, by)])];
  }

  private latest(key: HistoryHash | string | Reply, by: Exchange): Exchange[] {
    return (this.byEnd.get(key) ?? []).slice(-WEIGHED).filter((candidate) => sameSession(candidate, by));
  }

  private choose(candidates: Exchange[], by: Exchange, line: Exchange | undefined): Exchange | undefined {
    const { layout } = this;
    const possible = candidates.filter((candidate) =>
      line
        ? layout.lineOf(candidate) === line
        : sameFile(candidate, by) || (layout.mayResume(candidate, by) && !layout.goesOnInOwnFile(candidate)),
    );
    return best(possible, (candidate) => [sameFile(candidate, by), likeness(candidate, by), layout.placeOf(candidate)]);
  }
}
