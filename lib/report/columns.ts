import type { AnalysedRequest, Examination } from "@/lib/engine";
import type { RequestColumn, RequestMark } from "./session-view";

function marksOf(request: AnalysedRequest, forked: boolean): RequestMark[] {
  const { exchange, link, repeats, judgement } = request;
  const { response } = exchange.logged;
  const summary = exchange.history.end?.compaction?.historyHash;
  const marks: Record<RequestMark, unknown> = {
    retry: repeats?.kind === "error",
    fork: forked,
    compacted: summary && summary !== link?.parent.history.end?.compaction?.historyHash,
    fallback: exchange.fellBack,
    thread: exchange.continuesId !== null,
    partial: response?.partial,
    refusal: exchange.stopReason === "refusal",
    no_response: response === null,
    let_through: judgement.letThrough && request.loss.ifEnforced.size > 0,
  };
  return (Object.keys(marks) as RequestMark[]).filter((mark) => marks[mark]);
}

/** Fields that are undefined leave no trace in JSON, which keeps a long session's view small. */
export function columnsOf({ requests, requestOf, costOf }: Examination): RequestColumn[] {
  const continued = new Set<AnalysedRequest["exchange"]>();
  return requests.map((request) => {
    const { exchange, link, loss } = request;
    const { kind, usage, logged } = exchange;
    const marks = marksOf(request, kind === "turn" && link !== null && continued.has(link.parent));
    if (kind === "turn" && link) continued.add(link.parent);
    return {
      conversationIndex: request.conversation.index,
      kind: kind === "turn" ? undefined : kind,
      turn: request.turn,
      parentIndex: link ? requestOf(link.parent).index : undefined,
      startedAt: logged.startedAt ?? undefined,
      model: request.judgement.model,
      effort: request.effort,
      httpStatus: logged.response?.status === 200 ? undefined : logged.response?.status,
      marks: marks.length > 0 ? marks : undefined,
      outputTokens: usage?.outputTokens,
      cacheReadTokens: usage?.cacheReadTokens,
      cacheWriteTokens: usage?.cacheWriteTokens,
      rewrittenTokens: costOf(request).rewrittenTokens,
      loss: loss.paid.size > 0 ? "paid" : loss.ifEnforced.size > 0 ? "if_enforced" : undefined,
    };
  });
}
