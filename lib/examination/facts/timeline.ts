import { type AnalysedRequest, type Examination, gatewayDiff, hiddenParts } from "@/lib/engine";
import type { LoggedRequest } from "@/lib/log/log";
import type { RequestColumn, RequestMark } from "@/lib/protocol/session-view";

/** What a store knows each of its requests by. */
export type Anchors = Map<LoggedRequest, number>;

type Exchange = AnalysedRequest["exchange"];

/** The requests that a target would refuse for a setting, whatever their thinking. */
function refusedByTarget({ conversations, findingsOf }: Examination): Set<Exchange> {
  const settings = conversations.flatMap(findingsOf).filter(({ occurrences }) => occurrences[0]?.part === null);
  return new Set(settings.flatMap(({ foreseen }) => [...foreseen]));
}

function marksOf(request: AnalysedRequest, forked: boolean, wouldBeRefused: boolean): RequestMark[] {
  const { exchange, link, repeats, judgement } = request;
  const { response } = exchange.logged;
  const summary = exchange.history.end?.compaction?.historyHash;
  const marks: Record<RequestMark, unknown> = {
    retry: repeats?.kind === "error",
    // Where the end of its messages is cut, the last reply that shows is not the last that it sent.
    fork: forked && exchange.history.end?.gap !== "after",
    compacted: summary && summary !== link?.parent.history.end?.compaction?.historyHash,
    fallback: exchange.fellBack,
    gateway: gatewayDiff(exchange)?.names.length,
    thread: exchange.continuesId !== null,
    partial: response?.partial,
    refusal: exchange.stopReason === "refusal",
    no_response: response === null,
    let_through: judgement.letThrough && !exchange.behaviorUnknown && request.loss.ifEnforced.size > 0,
    would_be_refused: wouldBeRefused,
  };
  return (Object.keys(marks) as RequestMark[]).filter((mark) => marks[mark]);
}

/** Fields that are undefined leave no trace in JSON, which keeps a long session's view small. */
export function columnsOf(examination: Examination, anchors: Anchors): RequestColumn[] {
  const { requests, requestOf, costOf } = examination;
  const [continued, refused] = [new Set<Exchange>(), refusedByTarget(examination)];
  return requests.map((request) => {
    const { exchange, link, loss } = request;
    const { kind, usage, logged } = exchange;
    const marks = marksOf(request, kind === "turn" && link !== null && continued.has(link.parent), refused.has(exchange));
    const hidden = hiddenParts(request, examination);
    if (kind === "turn" && link) continued.add(link.parent);
    return {
      anchor: anchors.get(logged),
      conversationIndex: request.conversation.index,
      kind: kind === "turn" ? undefined : kind,
      turn: request.turn,
      parentIndex: link ? requestOf(link.parent).index : undefined,
      startedAt: logged.startedAt ?? undefined,
      model: request.judgement.model,
      effort: request.effort,
      httpStatus: logged.response?.status === 200 ? undefined : logged.response?.status,
      marks: marks.length > 0 ? marks : undefined,
      hidden: hidden.length > 0 ? hidden : undefined,
      outputTokens: usage?.outputTokens,
      cacheReadTokens: usage?.cacheReadTokens,
      cacheWriteTokens: usage?.cacheWriteTokens,
      rewrittenTokens: costOf(request).rewrittenTokens,
      loss: loss.paid.size > 0 ? "paid" : loss.ifEnforced.size > 0 ? "if_enforced" : undefined,
    };
  });
}
