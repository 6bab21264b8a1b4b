import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { getTroubles } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { pluck, sumBy } from "@/lib/base/maps";
import { isHarmful, STATUSES, type Status } from "@/lib/base/vocabulary";
import type { Place } from "@/lib/log/log";
import type { Health } from "@/lib/protocol/results";
import { type Examination, type FullExamination, revealStages, selectConversations } from "../examination";
import { type Allowance, applyAllowances } from "../findings/allowances";
import { findUnsignedChatDoubts } from "./chat-doubts";
import {
  createDoubtSource,
  type DoubtSource,
  findDoubtReasons,
  findDoubtSources,
  groupIntoDoubts,
  replaysThinking,
} from "./doubts";

/**
 * Decides the status of a log, a conversation or a request. Exit codes, reports, stored sessions and screens all take their
 * status from here, and have no rule of their own. A log is `healthy` only with proof: it replayed thinking, no finding harmed
 * that thinking, and no doubt remains.
 */

const STATUS_BY_SEVERITY = { break: "broken", risk: "at_risk", loss: "reasoning_lost" } as const;

export function pickWorstStatus(statuses: Status[]): Status {
  return STATUSES.find((status) => statuses.includes(status)) ?? "untested";
}

/** Returns the failure that a request's verdicts and the API's report show, without looking at any finding. */
function findFailure({ judgement, report, breaks }: AnalysedRequest): Status | null {
  const troubles = getTroubles(judgement);
  const reasons = new Set([...report.blocks.values()].map(({ reason }) => reason));
  const fails = troubles.has("prefix_mismatch") || troubles.has("bad_signature");
  if (fails || breaks || reasons.has("prefix") || reasons.has("signature")) return "broken";
  if (troubles.has("unchecked_mismatch")) return "at_risk";
  const isLost = reasons.has("model") || reasons.has("account") || troubles.has("stripped") || troubles.has("model_mismatch");
  return isLost ? "reasoning_lost" : null;
}

/** Returns the status of each request by itself, in order. A session's strip of turns shows these. */
export function assessRequests(examination: Examination): Status[] {
  const full = revealStages(examination);
  return full.requests.map((request) => {
    const failure = findFailure(request);
    if (failure) return failure;
    if (findDoubtReasons(request, full).length > 0) return "unknown";
    return replaysThinking(request) ? "healthy" : "untested";
  });
}

/** A safety net. The blame stage should give every failure a finding. If it misses one, the log must still not be healthy. */
function findUnblamedFailures(conversation: Conversation, { getFindings }: FullExamination): DoubtSource[] {
  if (getFindings(conversation).some(isHarmful)) return [];
  return conversation.requests.filter(findFailure).map((request) => createDoubtSource(request, "failure_without_finding"));
}

/** All that `decideHealth` needs from one conversation. It is plain data, so keeping it does not keep the analysis in memory. */
export interface HealthFacts {
  synthetic: boolean;
  replaysThinking: boolean;
  requests: number;
  /** Where the log has the conversation's first request. */
  place: Place | undefined;
  doubtSources: DoubtSource[];
  unblamedFailures: DoubtSource[];
  /** One entry for each harmful finding, with the status that it leads to. */
  harms: { status: Status; allowed: boolean }[];
}

function readHealthFacts(conversation: Conversation, examination: FullExamination, allow: Allowance[] = []): HealthFacts {
  const { requests } = conversation;
  const harmful = examination.getFindings(conversation).filter(isHarmful);
  return {
    synthetic: isSynthetic(conversation),
    replaysThinking: requests.some(replaysThinking),
    requests: requests.length,
    place: requests[0]?.exchange.logged.place,
    doubtSources: [...findDoubtSources(conversation, examination), ...findUnsignedChatDoubts(requests)],
    unblamedFailures: findUnblamedFailures(conversation, examination),
    harms: harmful.map((finding) => ({
      status: STATUS_BY_SEVERITY[finding.severity],
      allowed: applyAllowances(finding, examination, allow).allowed,
    })),
  };
}

/** Returns the health facts of every conversation, in order. */
export function listHealthFacts(examination: Examination, allow?: Allowance[]): HealthFacts[] {
  const full = revealStages(examination);
  return full.conversations.map((conversation) => readHealthFacts(conversation, full, allow));
}

const hasReplayedThinking = (conversations: HealthFacts[]): boolean => conversations.some((facts) => facts.replaysThinking);

/** Raises a doubt if only simulated conversations replayed thinking, because they prove nothing about the log's real calls. */
function findUntestedRealCalls(conversations: HealthFacts[]): DoubtSource[] {
  const real = conversations.filter(({ synthetic }) => !synthetic);
  const place = real[0]?.place;
  if (!place || hasReplayedThinking(real) || !hasReplayedThinking(conversations)) return [];
  return [{ reason: "real_calls_untested", count: sumBy(real, ({ requests }) => requests), file: place.file, line: place.line }];
}

/**
 * Decides the joint status of some conversations. `gaps` are the log's gaps that affect them. With `excuseAllowed`, the findings
 * that a team has accepted with `--allow` do no harm, but doubts still keep the log from being healthy.
 */
export function decideHealth(conversations: HealthFacts[], gaps: DoubtSource[], { excuseAllowed = false } = {}): Health {
  const doubts = groupIntoDoubts([
    ...gaps,
    ...conversations.flatMap(({ doubtSources }) => doubtSources),
    ...findUntestedRealCalls(conversations),
    ...conversations.flatMap(({ unblamedFailures }) => unblamedFailures),
  ]);
  const harms = conversations.flatMap((facts) => facts.harms).filter(({ allowed }) => !(allowed && excuseAllowed));
  if (harms.length > 0) return { status: pickWorstStatus(pluck(harms, "status")), doubts };
  if (doubts.length > 0) return { status: "unknown", doubts };
  return { status: hasReplayedThinking(conversations) ? "healthy" : "untested", doubts };
}

/** Returns the status and the doubts of the given conversations together, or of the whole log. */
export function assessHealth(examination: Examination, conversationIndexes?: number[]): Health {
  const full = revealStages(examination);
  const conversations = selectConversations(full, conversationIndexes);
  const facts = conversations.map((conversation) => readHealthFacts(conversation, full));
  // A gap that affects no logged conversation counts too: it is a call of some conversation that the log lacks.
  return decideHealth(facts, full.gaps.findAffecting(conversations, { includeUnowned: true }));
}

/** Returns the status of one conversation. The doubts of other conversations do not affect it. */
export function assessConversation(conversation: Conversation, examination: FullExamination): Status {
  return decideHealth([readHealthFacts(conversation, examination)], examination.gaps.findAffecting([conversation])).status;
}
