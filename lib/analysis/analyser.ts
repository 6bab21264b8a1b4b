import type { RequestsWithContent } from "@/lib/log/log";
import type { AnalysedRequest, Analysis, AnalysisOptions } from "./analysis";
import { readAppendedRequests } from "./appending";
import { createConversationBlamer, toJudgedRequest } from "./blame-conversation";
import { findPresumedLetThrough } from "./judge/fate";
import { Judge } from "./judge/verdicts";
import { type Linked, Linker } from "./link/link";
import type { Replay } from "./link/reply";
import { type Exchange, readExchanges } from "./read/exchange";

/** What an account does with a mismatch shows only in verdicts, so a log that lacks responses may be judged twice. */
function judgeAll({ exchanges, conversations, resolver }: Linked, { models, target, plain }: AnalysisOptions): Judge {
  const judgedWith = (presumedLetThrough: Exchange[]): Judge => {
    const judge = new Judge(resolver, models, target, new Set(presumedLetThrough), plain);
    for (const exchange of exchanges) judge.getJudgement(exchange);
    return judge;
  };
  const judge = judgedWith([]);
  const presumed = conversations.flatMap((own) =>
    findPresumedLetThrough(own.map((exchange) => toJudgedRequest(judge, exchange, target))),
  );
  return presumed.length > 0 ? judgedWith(presumed) : judge;
}

/** Equal requests have keys that begin alike, so the conversations that they open are numbered. */
function assignConversationIds(conversations: Exchange[][]): string[] {
  const counts = new Map<string, number>();
  return conversations.map(([first]) => {
    const id = first?.logged.key.slice(0, 12) ?? "";
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count === 1 ? id : `${id}-${count}`;
  });
}

/** The stages in their order: read, link, judge and blame. The last two call on diff. */
export class Analyser {
  private readonly linker = new Linker();
  private readonly order = new Map<Exchange, number>();
  private readonly blamers: ReturnType<typeof createConversationBlamer>[] = [];
  private readonly requests: AnalysedRequest[] = [];
  private readonly judge: Judge;
  private linked: Linked;
  readonly analysis: Analysis;

  constructor(
    private log: RequestsWithContent,
    private readonly options: AnalysisOptions,
  ) {
    this.linked = this.linker.add(readExchanges(log, options.models, options.plain), log.startRanks);
    this.judge = judgeAll(this.linked, options);
    this.analysis = {
      target: options.target,
      requests: this.requests,
      conversations: [],
      requestOf: (exchange): AnalysedRequest => {
        const request = this.requests[this.order.get(exchange) ?? -1];
        if (!request) throw new Error("The request is not part of this analysis.");
        return request;
      },
      replayOf: (turn): Replay => this.linker.resolver.getReplay(turn),
      compactions: this.judge.compactions,
    };
    this.blameNewRequests();
  }

  /**
   * Brings the analysis up to a log that has grown, at the cost of what is new in it. False where the new requests could
   * change what the earlier ones mean: then this analysis may be spoilt, and the log must be analysed whole.
   */
  grow(log: RequestsWithContent): boolean {
    const { linked: before, linker, options } = this;
    const added = readAppendedRequests(this.log, before, log, options.models);
    if (!added) return false;
    const { revisions } = linker.resolver;
    const linked = linker.add(added);
    const staysApart = before.conversations.every(([first], index) => linked.conversations[index]?.[0] === first);
    if (linker.resolver.revisions !== revisions || !staysApart) return false;

    [this.log, this.linked] = [log, linked];
    for (const exchange of linked.exchanges.slice(before.exchanges.length)) this.judge.getJudgement(exchange);
    this.blameNewRequests();
    return true;
  }

  private blameNewRequests(): void {
    const { linked, order, judge, options, blamers } = this;
    for (const exchange of linked.exchanges.slice(order.size)) order.set(exchange, order.size);
    const ids = assignConversationIds(linked.conversations);
    const added = linked.conversations.flatMap((exchanges, index) => {
      blamers[index] ??= createConversationBlamer(index, ids[index] ?? "", { ...options, judge, order });
      const { conversation, add } = blamers[index];
      const blamed = conversation.requests.length;
      for (const exchange of exchanges.slice(blamed)) add(exchange, linked);
      return conversation.requests.slice(blamed);
    });
    for (const request of added.sort((a, b) => a.index - b.index)) this.requests.push(request);
    this.analysis.conversations = blamers.map(({ conversation }) => conversation);
  }
}
