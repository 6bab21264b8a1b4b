import { effortIn } from "@/lib/model/blocks";
import { rulesOf } from "@/lib/model/models";
import type { AnalysedRequest, AnalysisOptions, Conversation } from "./analysis";
import { Edits } from "./blame/edits";
import { Findings } from "./blame/findings";
import { chargeForeseenEdits } from "./blame/foresight";
import { type EditTrail, extendTrail } from "./blame/lineage";
import { createEmptyLoss, Losses } from "./blame/losses";
import { RecurringLosses } from "./blame/recurring-losses";
import { editsSignedSummary, Refusals } from "./blame/refusals";
import { type Trace, Tracer } from "./blame/tracer";
import type { JudgedRequest } from "./judge/fate";
import type { Judge } from "./judge/verdicts";
import type { Linked } from "./link/link";
import { NO_REPORT } from "./read/api-report";
import type { Exchange } from "./read/exchange";

export function toJudgedRequest(judge: Judge, exchange: Exchange, target: string | null): JudgedRequest {
  return {
    exchange,
    judgement: judge.getJudgement(exchange),
    report: target ? NO_REPORT : exchange.report,
    hypothetical: target !== null,
  };
}

/** What blame is given: the earlier stages' results, and each request's place in time. */
type BlameInputs = AnalysisOptions & { judge: Judge; order: Map<Exchange, number> };

/** A conversation, and the function that blames its next request and adds it. */
export function createConversationBlamer(
  index: number,
  id: string,
  { models, target, namingFor, plain, judge, order }: BlameInputs,
): { conversation: Conversation; add(exchange: Exchange, linked: Linked): void } {
  const requests = new Map<Exchange, AnalysedRequest>();
  const findings = new Findings(namingFor((exchange) => requests.get(exchange) as AnalysedRequest));
  const conversation: Conversation = { index, id, requests: [], turns: 0, findings };
  const noted = new Edits(findings, judge.compactions);
  const tracer = new Tracer(findings, noted, judge.compactions, judge.judgements, order);
  const losses = new Losses(findings, tracer, plain ? null : new RecurringLosses(findings));
  const refusals = new Refusals(findings, noted);
  const lineages = new Map<Exchange, EditTrail>();

  /** The request with all that the earlier stages know, and nothing blamed yet. */
  function begin(exchange: Exchange, linked: Linked): AnalysedRequest {
    const judged = toJudgedRequest(judge, exchange, target);
    return {
      index: order.get(exchange) ?? 0,
      ...judged,
      conversation,
      turn: exchange.kind === "turn" ? ++conversation.turns : conversation.turns + 1,
      effort: exchange.history.effort ?? effortIn(exchange.params) ?? judged.judgement.rules.defaultEffort,
      askedRules: rulesOf(models, target ?? exchange.requestedModel ?? exchange.model),
      link: linked.links.get(exchange) ?? null,
      repeats: linked.repeats.get(exchange) ?? null,
      reply: linked.resolver.replyByProducer.get(exchange) ?? null,
      strayReplay: linked.strays.has(exchange),
      edits: [],
      loss: createEmptyLoss(),
      refusalBlamed: false,
      refusalExplained: false,
      breaks: false,
      mayBeRefused: false,
    };
  }

  function add(exchange: Exchange, linked: Linked): void {
    const request = begin(exchange, linked);
    const { link } = request;
    requests.set(exchange, request);
    conversation.requests.push(request);

    const edits = link ? noted.noteEditsSinceParent(exchange, link, request.repeats) : [];
    request.edits = edits;
    noted.noteThinkingText(exchange, request.judgement);
    const lineage = extendTrail(link && lineages.get(link.parent), edits);
    lineages.set(exchange, lineage);

    const trace: Trace = { exchange, edits, lineage, failing: new Map(), stripped: new Map(), leftOut: new Map() };
    request.loss = losses.charge(request, link?.parent, trace);
    const foreseen = link ? chargeForeseenEdits(request, link, trace) : [];
    for (const { finding } of exchange.kind === "turn" ? foreseen : []) request.loss.ifEnforced.add(finding);
    request.refusalBlamed = refusals.blame(request, link, request.reply, trace);
    request.breaks = request.refusalBlamed || foreseen.length > 0;
    request.mayBeRefused = exchange.logged.response === null && edits.some(editsSignedSummary);
  }

  return { conversation, add };
}
