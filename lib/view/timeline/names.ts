import { sumBy } from "@/lib/base/maps";
import { capitalise, formatCount, formatInteger } from "@/lib/base/words";
import type { FindingView } from "@/lib/protocol/results";
import type { RequestColumn, RequestMark, SessionView } from "@/lib/protocol/session-view";
import { describeOutcome } from "./block-state";
import { findRun, type Outline } from "./outline";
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
  let_through: "the API let mismatched thinking through",
  would_be_refused: "the target model would refuse it",
};

export function shortenModelName(model: string | null): string {
  return model?.replace(/^claude-/, "") || "unknown model";
}

/** Names a request by its turn, to follow the word "at": "turn 4", "the failed attempt at turn 4". */
export function nameRequest(request: RequestColumn | undefined): string {
  if (!request) return "a request that is not in the log";
  switch (request.kind) {
    case undefined:
      return `turn ${request.turn}`;
    case "error":
      return `the failed attempt at turn ${request.turn}`;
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
  return [capitalise(nameRequest(request)), ...(request.httpStatus ? [`HTTP ${request.httpStatus}`] : []), ...marks].join(", ");
}

export function nameTurnRange({ view }: Outline, fromIndex: number, toIndex: number): string {
  const from = view.requests[fromIndex];
  const to = view.requests[toIndex];
  if (fromIndex === toIndex) return nameRequest(from);
  return from?.turn === to?.turn ? `turn ${to?.turn}` : `turns ${from?.turn}–${to?.turn}`;
}

export function nameFindingPlace({ requests, conversations }: SessionView, finding: FindingView): string {
  const where = nameRequest(requests[finding.firstRequestIndex]);
  return conversations.length > 1 ? `${where} of conversation ${finding.conversationIndex + 1}` : where;
}

/** "thinking 4", or "thinking 4–9" for a row of several blocks. */
export function nameBlocks({ blockNumbers }: Outline, blockIndexes: number[]): string {
  const first = blockNumbers[blockIndexes[0] ?? -1];
  const last = blockNumbers[blockIndexes.at(-1) ?? -1];
  return first === last ? `thinking ${first}` : `thinking ${first}–${last}`;
}

export function describeSelection(outline: Outline, { requestIndex, blockIndex, findingIndex }: Selection): string {
  const { blocks, findings, requests } = outline.view;
  const request = requests[requestIndex];
  const finding = findings[findingIndex ?? -1];
  if (finding) return `${finding.label}, at ${nameRequest(request)}`;
  if (blockIndex === null) return request ? describeRequest(request) : "";
  const run = findRun(blocks[blockIndex], requestIndex);
  const stateWithoutRun = blocks[blockIndex]?.producerIndex === requestIndex ? "produced" : "not sent";
  const state = run ? describeOutcome(run) : stateWithoutRun;
  return `${capitalise(nameBlocks(outline, [blockIndex]))} at ${nameRequest(request)}: ${state}`;
}

export function describePrediction(target: string): string {
  return `A prediction: the whole log is analysed and priced as if ${target} had served every turn on a new account.`;
}

/** Says how our verdicts compare with what the API reported. */
export function describeAgreement({ agreement, target }: Pick<SessionView, "agreement" | "target">): string {
  const { agreed, disagreed, predicted, reported } = agreement;
  if (target) return "Every result here is a prediction. The API's reports are about the logged model, so they are not used.";
  if (agreed + disagreed === 0)
    return "The API reported nothing about thinking blocks in this log, so it cannot confirm these results.";
  if (disagreed + predicted + reported === 0) {
    return `Thinking blocks were sent back ${formatCount(agreed, "time")}, and the API reported no failure.`;
  }
  const failures = `Counting each time that a block was sent back, we predicted ${formatCount(predicted, "failure")} and the API reported ${formatInteger(reported)}.`;
  if (disagreed === 0) return failures;
  return `${failures} The API contradicts ${formatInteger(disagreed)} of ${formatCount(agreed + disagreed, "verdict")}.`;
}

function joinFirstFew(names: string[]): string {
  const distinct = [...new Set(names)];
  return distinct.length > 3 ? `${distinct.slice(0, 2).join(", ")} and ${distinct.length - 2} more` : distinct.join(", ");
}

/** "fable-5-1", "high effort", "41 turns". */
export function listSessionFacts({ requests, conversations }: SessionView): string[] {
  const turns = sumBy(conversations, (conversation) => conversation.turns);
  const served = turns > 0 ? requests.filter((request) => !request.kind) : requests;
  const efforts = [...new Set(served.map((request) => request.effort))];
  return [
    joinFirstFew(served.map((request) => shortenModelName(request.model))),
    efforts.length > 3 ? `${efforts.length} effort levels` : `${efforts.join(", ")} effort`,
    formatCount(turns, "turn") + (conversations.length > 1 ? ` in ${formatCount(conversations.length, "conversation")}` : ""),
  ];
}
