import type { RequestsWithContent } from "@/lib/log/log";
import type { AnalysedRequest, Analysis, AnalysisOptions } from "./analysis";
import { readAppendedRequests } from "./appending";
import { type ConversationBlamer, createConversationBlamer, toJudgedRequest } from "./blame-conversation";
import { findPresumedLetThrough } from "./judge/fate";
import { Judge } from "./judge/verdicts";
import { type Linked, Linker } from "./link/link";
import type { Replay } from "./link/reply";
import { type Exchange, readExchanges } from "./read/exchange";

/**
 * The entry point of the analysis. It takes a log's requests, which come in any order and do not say how they are related, and
 * finds which thinking blocks no longer match what they were signed for, and which edit is to blame.
 *
 * Take request 3 of a conversation whose system prompt changed from "It is Monday." to "It is Tuesday.":
 *
 *     read    read/exchange.ts         hashes `system`, `tools` and the messages        LoggedRequest -> Exchange
 *     link    link/link.ts             finds reply 2's signature in the messages, so request 2 is the parent
 *     judge   judge/verdicts.ts        blocks 1 and 2 were signed for another `system`: both are a `prefix_mismatch`
 *             judge/fate.ts            the request set `drop_block`, so both were dropped            -> JudgedRequest
 *     diff    diff/parent-diff.ts      one `Change` since the parent: `system_changed` at `system.0.text`
 *     blame   blame-conversation.ts    notes that edit, and charges both blocks to its finding       -> AnalysedRequest
 *
 * Diff is a library and not a pass: judge calls it to compare hashes, and blame calls it to explain a difference.
 *
 * Invariant: the result depends only on the log and the options. Analysing a log in one go, growing an analysis request by
 * request, and analysing with `plain` all give the same result (`test/unit/engine/sharing.test.ts`).
 */

/**
 * A request with no logged response is judged as enforced, unless other requests of its conversation show that the account lets
 * mismatches through. Only their verdicts can show that, so such a log is judged twice.
 */
function judgeAll({ exchanges, conversations, resolver }: Linked, { models, target, plain }: AnalysisOptions): Judge {
  const runJudge = (presumedLetThrough: Exchange[]): Judge => {
    const judge = new Judge(resolver, models, target, new Set(presumedLetThrough), plain);
    for (const exchange of exchanges) judge.getJudgement(exchange);
    return judge;
  };
  const judge = runJudge([]);
  const presumed = conversations.flatMap((conversation) =>
    findPresumedLetThrough(conversation.map((exchange) => toJudgedRequest(judge, exchange, target))),
  );
  return presumed.length > 0 ? runJudge(presumed) : judge;
}

/** An id is the start of the first request's key. Conversations that open with equal requests get `-2`, `-3` and so on added. */
function assignConversationIds(conversations: Exchange[][]): string[] {
  const counts = new Map<string, number>();
  return conversations.map(([first]) => {
    const id = first?.logged.key.slice(0, 12) ?? "";
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count === 1 ? id : `${id}-${count}`;
  });
}

/** Analyses a log when it is constructed, and keeps each stage's state so that the log can grow. */
export class Analyser {
  private readonly linker = new Linker();
  /** Each request's index in `requests`. */
  private readonly order = new Map<Exchange, number>();
  private readonly blamers: ConversationBlamer[] = [];
  private readonly requests: AnalysedRequest[] = [];
  private readonly judge: Judge;
  private linked: Linked;
  readonly analysis: Analysis;

  constructor(
    private log: RequestsWithContent,
    private readonly options: AnalysisOptions,
  ) {
    const exchanges = readExchanges(log, options.models, options.plain);
    this.linked = this.linker.add(exchanges, log.startRanks);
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
   * Updates `analysis` in place for a log that has grown, analysing only the new requests. Returns false if they could change the
   * results of earlier requests. The analyser may then be half updated: discard it, and analyse the whole log again.
   */
  grow(log: RequestsWithContent): boolean {
    const { linked: before, linker, options } = this;
    const added = readAppendedRequests(this.log, before, log, options.models);
    if (!added) return false;
    const revisionsBefore = linker.resolver.revisions;
    const linked = linker.add(added);
    const mergesConversations = before.conversations.some(([first], index) => linked.conversations[index]?.[0] !== first);
    if (linker.resolver.revisions !== revisionsBefore || mergesConversations) return false;

    this.log = log;
    this.linked = linked;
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
      const blamedCount = conversation.requests.length;
      for (const exchange of exchanges.slice(blamedCount)) add(exchange, linked);
      return conversation.requests.slice(blamedCount);
    });
    for (const request of added.sort((a, b) => a.index - b.index)) this.requests.push(request);
    this.analysis.conversations = blamers.map(({ conversation }) => conversation);
  }
}
