import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { troublesIn } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { pluck, sumOf } from "@/lib/base/maps";
import type { Cause } from "@/lib/causes/causes";
import type { Place } from "@/lib/log/log";
import { isHarmful, STATUSES, type Status } from "@/lib/model/vocabulary";
import type { Health } from "@/lib/protocol/results";
import type { Examination } from "../examine";
import { findDoubtsIn, findRemainders, type Remainder, remainderAt, replaysThinking, toDoubts } from "./doubts";

/** The one rule for every all-clear. Gates, reports, stored sessions and screens read it, and add no rule of their own. */

const STATUS_BY_SEVERITY = { break: "broken", risk: "at_risk", loss: "reasoning_lost" } as const;

export function worstStatus(statuses: Status[]): Status {
  return STATUSES.find((status) => statuses.includes(status)) ?? "untested";
}

/** What a request's verdicts and the API's report show, whatever the findings say. */
function failureIn({ judgement, report, breaks }: AnalysedRequest): Status | null {
  const troubles = troublesIn(judgement);
  const reasons = new Set([...report.blocks.values()].map(({ reason }) => reason));
  const fails = troubles.has("prefix_mismatch") || troubles.has("bad_signature");
  if (fails || breaks || reasons.has("prefix") || reasons.has("signature")) return "broken";
  if (troubles.has("unchecked_mismatch")) return "at_risk";
  const lost = reasons.has("model") || reasons.has("account") || troubles.has("stripped") || troubles.has("model_mismatch");
  return lost ? "reasoning_lost" : null;
}

/** A request's own state, for its cell in a session's strip of turns. */
export function statusOfRequest(request: AnalysedRequest, examination: Examination): Status {
  const failure = failureIn(request);
  if (failure) return failure;
  if (findDoubtsIn(request, examination).length > 0) return "unknown";
  return replaysThinking(request) ? "healthy" : "untested";
}

/** Blame is meant to explain every failure. Where it has not, the failure must not pass for want of a finding. */
function findUnblamedFailures(conversation: Conversation, { findingsOf }: Examination): Remainder[] {
  if (findingsOf(conversation).some(isHarmful)) return [];
  return conversation.requests.filter(failureIn).map((request) => remainderAt(request, "failure_without_finding"));
}

/** All that the status takes from one conversation. It holds nothing of the analysis, so it can outlive that. */
export interface Standing {
  synthetic: boolean;
  replaysThinking: boolean;
  requests: number;
  /** Of its first request. */
  place: Place | undefined;
  remainders: Remainder[];
  unblamed: Remainder[];
  harms: { cause: Cause; status: Status }[];
}

export function standingOf(conversation: Conversation, examination: Examination): Standing {
  const { requests } = conversation;
  const harmful = examination.findingsOf(conversation).filter(isHarmful);
  return {
    synthetic: isSynthetic(conversation),
    replaysThinking: requests.some(replaysThinking),
    requests: requests.length,
    place: requests[0]?.exchange.logged.place,
    remainders: findRemainders(conversation, examination),
    unblamed: findUnblamedFailures(conversation, examination),
    harms: harmful.map(({ cause, severity }) => ({ cause, status: STATUS_BY_SEVERITY[severity] })),
  };
}

const anyReplaysThinking = (standings: Standing[]): boolean => standings.some((standing) => standing.replaysThinking);

/** A synthetic run vouches only for itself. */
function findUntestedRealCalls(standings: Standing[]): Remainder[] {
  const real = standings.filter(({ synthetic }) => !synthetic);
  const place = real[0]?.place;
  if (!place || anyReplaysThinking(real) || !anyReplaysThinking(standings)) return [];
  return [{ reason: "real_calls_untested", count: sumOf(real, ({ requests }) => requests), file: place.file, line: place.line }];
}

/** `gaps` are those that fall on these conversations. */
export function judgeHealth(standings: Standing[], gaps: Remainder[], excused: Cause[] = []): Health {
  const doubts = toDoubts([
    ...gaps,
    ...standings.flatMap(({ remainders }) => remainders),
    ...findUntestedRealCalls(standings),
    ...standings.flatMap(({ unblamed }) => unblamed),
  ]);
  const harms = standings.flatMap((standing) => standing.harms).filter(({ cause }) => !excused.includes(cause));
  if (harms.length > 0) return { status: worstStatus(pluck(harms, "status")), doubts };
  if (doubts.length > 0) return { status: "unknown", doubts };
  return { status: anyReplaysThinking(standings) ? "healthy" : "untested", doubts };
}

interface HealthOptions {
  /** By default all. */
  conversations?: Conversation[];
  /** Causes that a team has accepted. An excused finding proves nothing: the rest must still be shown to hold. */
  excused?: Cause[];
}

/** Healthy takes proof: thinking was replayed, no finding harmed it, and no doubt remains. */
export function healthOf(
  examination: Examination,
  { conversations = examination.conversations, excused = [] }: HealthOptions = {},
): Health {
  const standings = conversations.map((conversation) => standingOf(conversation, examination));
  // A gap that falls on no conversation counts too: it is a call of some conversation that the log lacks.
  return judgeHealth(standings, examination.gaps.fallingOn(conversations, true), excused);
}

/** The same rule for one conversation, which the doubts of the others do not touch. */
export function statusOf(conversation: Conversation, examination: Examination): Status {
  return judgeHealth([standingOf(conversation, examination)], examination.gaps.fallingOn([conversation])).status;
}
