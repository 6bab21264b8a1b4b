import { readEffortSetting } from "@/lib/model/blocks";
import { getModelRules } from "@/lib/model/models";
import type { AnalysedRequest, AnalysisOptions, Conversation } from "./analysis";
import { type EditTrail, extendTrail } from "./blame/edit-trail";
import { Edits } from "./blame/edits";
import { Findings } from "./blame/findings";
import { chargeForeseenEdits } from "./blame/foresight";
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

/** What blame needs besides the options: the verdicts, and each request's index in order of time. */
type BlameInputs = AnalysisOptions & { judge: Judge; order: Map<Exchange, number> };

export interface ConversationBlamer {
  conversation: Conversation;
  /** Blames the conversation's next request, and adds it to `conversation.requests`. */
  add(exchange: Exchange, linked: Linked): void;
}

/** Runs the blame stage for one conversation. `add` below has the steps in their order. */
export function createConversationBlamer(
  index: number,
  id: string,
  { models, target, namingFor, plain, judge, order }: BlameInputs,
): ConversationBlamer {
  const requests = new Map<Exchange, AnalysedRequest>();
  const findings = new Findings(namingFor((exchange) => requests.get(exchange) as AnalysedRequest));
  const conversation: Conversation = { index, id, requests: [], turns: 0, findings };
  const editLog = new Edits(findings, judge.compactions);
  const tracer = new Tracer(findings, editLog, judge.compactions, judge.judgements, order);
  const losses = new Losses(findings, tracer, plain ? null : new RecurringLosses(findings));
  const refusals = new Refusals(findings, editLog);
  const trails = new Map<Exchange, EditTrail>();

  /** The request with the results of the earlier stages, and nothing blamed yet. */
  function createRequest(exchange: Exchange, linked: Linked): AnalysedRequest {
    const judged = toJudgedRequest(judge, exchange, target);
    const isTurn = exchange.kind === "turn";
    if (isTurn) conversation.turns++;
    return {
      index: order.get(exchange) ?? 0,
      ...judged,
      conversation,
      turn: isTurn ? conversation.turns : conversation.turns + 1,
      effort: exchange.history.effort ?? readEffortSetting(exchange.params) ?? judged.judgement.rules.defaultEffort,
      askedRules: getModelRules(models, target ?? exchange.requestedModel ?? exchange.model),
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
    const request = createRequest(exchange, linked);
    const { link } = request;
    requests.set(exchange, request);
    conversation.requests.push(request);

    // What changed since the parent, whether or not it did harm.
    const edits = link ? editLog.noteEditsSinceParent(exchange, link, request.repeats) : [];
    request.edits = edits;
    editLog.noteThinkingText(exchange, request.judgement);
    const trail = extendTrail(link && trails.get(link.parent), edits);
    trails.set(exchange, trail);

    // Which blocks were lost, and to which edits.
    const trace: Trace = { exchange, edits, trail, failing: new Map(), stripped: new Map(), leftOut: new Map() };
    request.loss = losses.charge(request, link?.parent, trace);
    const foreseen = link ? chargeForeseenEdits(request, link, trace) : [];
    if (exchange.kind === "turn") for (const { finding } of foreseen) request.loss.ifEnforced.add(finding);

    // If the API refused the request, which edit it refused.
    request.refusalBlamed = refusals.blame(request, link, request.reply, trace);
    request.breaks = request.refusalBlamed || foreseen.length > 0;
    request.mayBeRefused = exchange.logged.response === null && edits.some(editsSignedSummary);
  }

  return { conversation, add };
}
