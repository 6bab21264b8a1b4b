import { sumOf } from "@/lib/base/maps";
import { capitalised, counted, whole } from "@/lib/base/words";
import type { FindingView } from "@/lib/protocol/results";
import type { RequestColumn, RequestMark, SessionView } from "@/lib/protocol/session-view";
import { describeOutcome } from "./block-state";
import { type Outline, runAt } from "./outline";
import type { Selection } from "./selection";

const MARK_LABELS: Record<RequestMark, string> = {
  retry: "retry",
  fork: "fork of an earlier turn",
  compacted: "compacted history",
  fallback: "served by a fallback model",
  thread: "continues a thread",
  gateway: "changed by a gateway",
  partial: "reply cut short",
  refusal: "refusal",
  no_response: "no response logged",
  let_through: "mismatches let through",
  would_be_refused: "the target would refuse it",
};

export function modelName(model: string | null): string {
  return model?.replace(/^claude-/, "") || "unknown model";
}

/** Reads after "at": "turn 4", "the failed try at turn 4". */
export function requestName(request: RequestColumn | undefined): string {
  if (!request) return "a request that is not in the log";
  switch (request.kind) {
    case undefined:
      return `turn ${request.turn}`;
    case "error":
      return `the failed try at turn ${request.turn}`;
    case "count_tokens":
      return `the token count before turn ${request.turn}`;
    case "compaction":
      return `the compaction before turn ${request.turn}`;
    case "warm_up":
      return `the cache warm-up before turn ${request.turn}`;
  }
}

export function describeRequest(request: RequestColumn): string {
  const marks = (request.marks ?? []).map((mark) => MARK_LABELS[mark]);
  return [capitalised(requestName(request)), ...(request.httpStatus ? [`HTTP ${request.httpStatus}`] : []), ...marks].join(", ");
}

export function turnRange({ view }: Outline, fromIndex: number, toIndex: number): string {
  const [from, to] = [view.requests[fromIndex], view.requests[toIndex]];
  return fromIndex === toIndex
    ? requestName(from)
    : from?.turn === to?.turn
      ? `turn ${to?.turn}`
      : `turns ${from?.turn}–${to?.turn}`;
}

export function placeOfFinding({ requests, conversations }: SessionView, finding: FindingView): string {
  const where = requestName(requests[finding.firstRequestIndex]);
  return conversations.length > 1 ? `${where} of conversation ${finding.conversationIndex + 1}` : where;
}

export function blockName({ blockNumbers }: Outline, blockIndexes: number[]): string {
  const [first, last] = [blockNumbers[blockIndexes[0] ?? -1], blockNumbers[blockIndexes.at(-1) ?? -1]];
  return first === last ? `thinking ${first}` : `thinking ${first}–${last}`;
}

export function describeSelection(outline: Outline, { requestIndex, blockIndex, findingIndex }: Selection): string {
  const { blocks, findings, requests } = outline.view;
  const [request, finding] = [requests[requestIndex], findings[findingIndex ?? -1]];
  if (finding) return `${finding.label}, at ${requestName(request)}`;
  if (blockIndex === null) return request ? describeRequest(request) : "";
  const run = runAt(blocks[blockIndex], requestIndex);
  const state = run ? describeOutcome(run) : blocks[blockIndex]?.producerIndex === requestIndex ? "produced" : "not sent";
  return `${capitalised(blockName(outline, [blockIndex]))} at ${requestName(request)}: ${state}`;
}

export function describePrediction(target: string): string {
  return `A prediction: the whole log is judged and priced as if ${target} had served every turn on a new account.`;
}

export function describeAgreement({ agreement, target }: Pick<SessionView, "agreement" | "target">): string {
  const { agreed, disagreed, predicted, reported } = agreement;
  if (target) return "Every verdict here is predicted. What the API reported is about the logged model, and is set aside.";
  if (agreed + disagreed === 0) return "The log holds no report from the API on thinking blocks to hold our verdicts against.";
  const failures = `Over all replays we predicted ${counted(predicted, "failure")}; the API reported ${whole(reported)}.`;
  if (disagreed > 0) return `${failures} It contradicts ${whole(disagreed)} of ${counted(agreed + disagreed, "verdict")}.`;
  return predicted + reported > 0
    ? failures
    : `The API confirmed ${counted(agreed, "replay")} of a block, and reported no failure.`;
}

function listed(names: string[]): string {
  const distinct = [...new Set(names)];
  return distinct.length > 3 ? `${distinct.slice(0, 2).join(", ")} and ${distinct.length - 2} more` : distinct.join(", ");
}

/** "fable-5-1", "high effort", "41 turns". */
export function sessionFacts({ requests, conversations }: SessionView): string[] {
  const turns = sumOf(conversations, (conversation) => conversation.turns);
  const served = turns > 0 ? requests.filter((request) => !request.kind) : requests;
  const efforts = [...new Set(served.map((request) => request.effort))];
  return [
    listed(served.map((request) => modelName(request.model))),
    efforts.length > 3 ? `${efforts.length} effort levels` : `${efforts.join(", ")} effort`,
    counted(turns, "turn") + (conversations.length > 1 ? ` in ${counted(conversations.length, "conversation")}` : ""),
  ];
}
