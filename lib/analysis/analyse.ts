import { effortIn } from "@/lib/model/blocks";
import type { Cause } from "@/lib/model/causes";
import type { Log } from "@/lib/model/log";
import { rulesOf } from "@/lib/model/models";
import type { Effort } from "@/lib/model/vocabulary";
import { Findings, type Occurrence } from "./blame/findings";
import { type FreshLoss, Losses } from "./blame/losses";
import { Tracer } from "./blame/tracer";
import { noteEdits, noteHarmlessDifferences } from "./diff/parent-diff";
import { HabitChecks } from "./habit-checks";
import type { JudgedRequest } from "./judge/fate";
import { Judge } from "./judge/verdicts";
import type { Compactions } from "./link/compaction";
import { type Link, type Linked, linkRequests } from "./link/link";
import type { Replay, Reply } from "./link/reply";
import { requestLints, successionLints } from "./migration-checks";
import { NO_REPORT } from "./read/api-report";
import type { Exchange } from "./read/exchange";
import type { AssistantTurn } from "./read/history";
import { traitsOf } from "./read/message-traits";

/** Raise it with any change that can alter a verdict, a finding or a figure: stored results are then computed anew. */
export const ENGINE_VERSION = 1;

export interface AnalysedRequest extends JudgedRequest {
  /** Its place in `Analysis.requests`. */
  index: number;
  conversation: Conversation;
  /** Counts the turns of its conversation from 1. A request that is no turn has the number of the next one. */
  turn: number;
  effort: Effort;
  link: Link | null;
  /** The failure, token count or warm-up with the same messages that came before it. */
  repeats: Exchange | null;
  reply: Reply | null;
  edits: Occurrence[];
  loss: FreshLoss;
}

export interface Conversation {
  index: number;
  /** The same wherever the conversation's first request is read. */
  id: string;
  requests: AnalysedRequest[];
  findings: Findings;
}

export interface Analysis {
  target: string | null;
  /** In order of time. */
  requests: AnalysedRequest[];
  conversations: Conversation[];
  requestOf(exchange: Exchange): AnalysedRequest;
  replayOf(turn: AssistantTurn): Replay;
  compactions: Compactions;
}

function analyseConversation(
  exchanges: Exchange[],
  index: number,
  linked: Linked,
  judge: Judge,
  order: Map<Exchange, number>,
  target: string | null,
): Conversation {
  const findings = new Findings();
  const conversation: Conversation = { index, id: exchanges[0]?.logged.key.slice(0, 12) ?? "", requests: [], findings };
  const losses = new Losses(findings, new Tracer(findings, judge.compactions, judge.judgements, order));
  const habits = new HabitChecks(findings);
  const lineages = new Map<Exchange, Map<Cause, Occurrence>>();
  let turns = 0;

  for (const exchange of exchanges) {
    const judgement = judge.judgementOf(exchange);
    const judged: JudgedRequest = {
      exchange,
      judgement,
      report: target ? NO_REPORT : exchange.report,
      hypothetical: target !== null,
    };
    const link = linked.links.get(exchange) ?? null;
    const repeats = linked.repeats.get(exchange);

    const edits = link ? noteEdits(exchange, link, judge.compactions, findings) : [];
    const lineage = new Map([
      ...((link && lineages.get(link.parent)) ?? []),
      ...edits.map((edit) => [edit.finding.cause, edit] as const),
    ]);
    lineages.set(exchange, lineage);
    const loss = losses.charge(judged, { exchange, edits, lineage, failing: new Map(), stripped: new Map() });

    if (link) noteHarmlessDifferences(exchange, link, findings);
    const lints = [
      ...requestLints(exchange, target ?? exchange.requestedModel ?? exchange.model, traitsOf(exchange.history)),
      ...(link ? successionLints(exchange, link.parent) : []),
    ];
    for (const { cause, ...evidence } of lints) findings.note(cause, "lint", { exchange, ...evidence });
    habits.check(judged, link?.parent, repeats, loss);

    conversation.requests.push({
      ...judged,
      index: order.get(exchange) ?? 0,
      conversation,
      turn: exchange.kind === "turn" ? ++turns : turns + 1,
      effort: exchange.history.effort ?? effortIn(exchange.params) ?? rulesOf(judgement.model).defaultEffort,
      link,
      repeats: repeats ?? null,
      reply: linked.resolver.replyOf.get(exchange) ?? null,
      edits,
      loss,
    });
  }
  return conversation;
}

/** Links a log's requests, judges every replayed block and names the causes. */
export function analyse(log: Log, target: string | null = null): Analysis {
  const linked = linkRequests(log);
  const order = new Map(linked.exchanges.map((exchange, index) => [exchange, index]));
  const judge = new Judge(linked.resolver, target);
  for (const exchange of linked.exchanges) judge.judgementOf(exchange);

  const conversations = linked.conversations.map((exchanges, index) =>
    analyseConversation(exchanges, index, linked, judge, order, target),
  );
  const requests = conversations.flatMap((conversation) => conversation.requests).sort((a, b) => a.index - b.index);
  const requestOf = (exchange: Exchange): AnalysedRequest => {
    const request = requests[order.get(exchange) ?? -1];
    if (!request) throw new Error("The request is not part of this analysis.");
    return request;
  };
  const replayOf = (turn: AssistantTurn): Replay => linked.resolver.replayOf(turn);
  return { target, requests, conversations, requestOf, replayOf, compactions: judge.compactions };
}
