import { effortIn } from "@/lib/model/blocks";
import type { Log } from "@/lib/model/log";
import type { ModelRules } from "@/lib/model/model-table";
import { type ModelTable, rulesOf } from "@/lib/model/models";
import type { Effort, Severity } from "@/lib/model/vocabulary";
import { Edits } from "./blame/edits";
import { type BlamedCause, Findings, type Occurrence } from "./blame/findings";
import { foresee } from "./blame/foresight";
import { type FreshLoss, Losses } from "./blame/losses";
import { Refusals } from "./blame/refusals";
import { type Trace, Tracer } from "./blame/tracer";
import { type JudgedRequest, presumablyLetThrough } from "./judge/fate";
import { Judge } from "./judge/verdicts";
import type { Compactions } from "./link/compaction";
import { type Link, type Linked, linkRequests } from "./link/link";
import type { Replay, Reply } from "./link/reply";
import { NO_REPORT } from "./read/api-report";
import { type Exchange, readExchanges } from "./read/exchange";
import type { AssistantTurn } from "./read/history";

export interface AnalysisOptions {
  models: ModelTable;
  /** Judges every request as if this model had served it on a new account. */
  target: string | null;
  severityOf(cause: BlamedCause): Severity;
}

export interface AnalysedRequest extends JudgedRequest {
  /** Its place in `Analysis.requests`. */
  index: number;
  conversation: Conversation;
  /** Counts the turns of its conversation from 1. A request that is no turn has the number of the next one. */
  turn: number;
  effort: Effort;
  /** Of the model that its settings have to suit: the one asked for, whichever served it, or the target. */
  askedRules: ModelRules;
  link: Link | null;
  /** The failure, token count or warm-up with the same messages that came before it. */
  repeats: Exchange | null;
  reply: Reply | null;
  edits: Occurrence[];
  loss: FreshLoss;
  /** The API refused it, and an edit or a block is to blame. */
  refusalBlamed: boolean;
  /** A break stands at it that no verdict shows: it was refused, or a target would refuse it. The checks add theirs. */
  breaks: boolean;
  /** A check expects a 400, and no response is logged. */
  mayBeRefused: boolean;
}

export interface Conversation {
  index: number;
  /** The same wherever the conversation's first request is read. */
  id: string;
  requests: AnalysedRequest[];
  turns: number;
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

function judgedBy(judge: Judge, exchange: Exchange, target: string | null): JudgedRequest {
  return {
    exchange,
    judgement: judge.judgementOf(exchange),
    report: target ? NO_REPORT : exchange.report,
    hypothetical: target !== null,
  };
}

/** What an account does with a mismatch shows only in verdicts, so a log that lacks responses may be judged twice. */
function judgeAll({ exchanges, conversations, resolver }: Linked, { models, target }: AnalysisOptions): Judge {
  const judgedWith = (presumedLetThrough: Exchange[]): Judge => {
    const judge = new Judge(resolver, models, target, new Set(presumedLetThrough));
    for (const exchange of exchanges) judge.judgementOf(exchange);
    return judge;
  };
  const judge = judgedWith([]);
  const presumed = conversations.flatMap((own) => presumablyLetThrough(own.map((exchange) => judgedBy(judge, exchange, target))));
  return presumed.length > 0 ? judgedWith(presumed) : judge;
}

/** What blame is given: the earlier stages' results, and each request's place in time. */
type Stages = AnalysisOptions & { linked: Linked; judge: Judge; order: Map<Exchange, number>; ids: string[] };

/** Equal requests have keys that begin alike, so the conversations that they open are numbered. */
function idsOf(conversations: Exchange[][]): string[] {
  const counts = new Map<string, number>();
  return conversations.map(([first]) => {
    const id = first?.logged.key.slice(0, 12) ?? "";
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count === 1 ? id : `${id}-${count}`;
  });
}

function blameConversation(exchanges: Exchange[], index: number, stages: Stages): Conversation {
  const { models, target, severityOf, linked, judge, order, ids } = stages;
  const findings = new Findings(severityOf);
  const conversation: Conversation = { index, id: ids[index] ?? "", requests: [], turns: 0, findings };
  const noted = new Edits(findings, judge.compactions);
  const losses = new Losses(findings, new Tracer(findings, noted, judge.compactions, judge.judgements, order));
  const refusals = new Refusals(findings, noted);
  const lineages = new Map<Exchange, Map<BlamedCause, Occurrence>>();

  for (const exchange of exchanges) {
    const judged = judgedBy(judge, exchange, target);
    const link = linked.links.get(exchange) ?? null;
    const repeats = linked.repeats.get(exchange) ?? null;
    const reply = linked.resolver.replyOf.get(exchange) ?? null;

    const edits = link ? noted.sinceParent(exchange, link, repeats) : [];
    noted.noteThinkingText(exchange, judged.judgement);
    const lineage = new Map(link && lineages.get(link.parent));
    for (const edit of edits) lineage.set(edit.finding.cause, edit);
    lineages.set(exchange, lineage);
    const trace: Trace = { exchange, edits, lineage, failing: new Map(), stripped: new Map(), leftOut: new Map() };
    const loss = losses.charge(judged, trace);
    const foreseen = link ? foresee(judged, link, trace) : [];
    for (const { finding } of exchange.kind === "turn" ? foreseen : []) loss.ifEnforced.add(finding);
    const refusalBlamed = refusals.blame(judged, reply, trace);

    conversation.requests.push({
      ...judged,
      index: order.get(exchange) ?? 0,
      conversation,
      turn: exchange.kind === "turn" ? ++conversation.turns : conversation.turns + 1,
      effort: exchange.history.effort ?? effortIn(exchange.params) ?? judged.judgement.rules.defaultEffort,
      askedRules: rulesOf(models, target ?? exchange.requestedModel ?? exchange.model),
      link,
      repeats,
      reply,
      edits,
      loss,
      refusalBlamed,
      breaks: refusalBlamed || foreseen.length > 0,
      mayBeRefused: false,
    });
  }
  return conversation;
}

/** The stages in their order: read, link, judge and blame. The last two call on diff. */
export function analyse(log: Log, options: AnalysisOptions): Analysis {
  const { models, target } = options;
  const linked = linkRequests(readExchanges(log, models));
  const order = new Map(linked.exchanges.map((exchange, index) => [exchange, index]));
  const judge = judgeAll(linked, options);

  const stages = { ...options, linked, judge, order, ids: idsOf(linked.conversations) };
  const conversations = linked.conversations.map((exchanges, index) => blameConversation(exchanges, index, stages));
  const requests = conversations.flatMap((conversation) => conversation.requests).sort((a, b) => a.index - b.index);
  const requestOf = (exchange: Exchange): AnalysedRequest => {
    const request = requests[order.get(exchange) ?? -1];
    if (!request) throw new Error("The request is not part of this analysis.");
    return request;
  };
  const replayOf = (turn: AssistantTurn): Replay => linked.resolver.replayOf(turn);
  return { target, requests, conversations, requestOf, replayOf, compactions: judge.compactions };
}
