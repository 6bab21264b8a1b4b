import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Change } from "@/lib/analysis/diff/change";
import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { findCommonEnds } from "@/lib/base/common-ends";
import { pluck } from "@/lib/base/maps";
import { CAUSES, isCheck } from "@/lib/causes/causes";
import { type Examination, type FullExamination, revealStages } from "@/lib/examination/examination";
import { type DescribedFinding, describeFindings, type FullFinding } from "@/lib/examination/findings/describe";
import { followsLongPause } from "@/lib/examination/health/situations";
import { assessHealth } from "@/lib/examination/health/status";
import { joinReadableText } from "@/lib/log/content-text";
import type { ModelTable } from "@/lib/model/models";
import type { Condition, ObservedFinding, Reach, RunEvidence } from "@/lib/protocol/results";
import { findBlindSpots } from "./blind-spots";
import { findOpportunities, findPeriod, isRetryAfterOutage, listTrueConditions } from "./opportunities";
import { crossesBoundary, MINUTE_MS } from "./periods";
import { measureReaches } from "./reach";
import { findRestarts } from "./restarts";

/** Reduces an examination to what `compare` needs: each finding with the conditions that it depends on, and the run's opportunities. */

/** Matches `9:41:07`, or a Unix time. */
const TIME_WITH_SECONDS = /\d:\d\d:\d\d|\d{10}/;
const CHARACTERS_AROUND_CHANGE = 20;

/** Whether a changed clock shows seconds. Only the text around the first difference counts, as a prompt may hold other times. */
function showsSeconds({ before, after }: Change): boolean {
  const text = joinReadableText(after);
  const { head } = findCommonEnds(joinReadableText(before), text);
  return TIME_WITH_SECONDS.test(text.slice(Math.max(0, head - CHARACTERS_AROUND_CHANGE), head + CHARACTERS_AROUND_CHANGE));
}

/** Whether a new minute began between the parent request and this one. A log without times is assumed to have done so. */
function isInNewMinute({ exchange, link }: AnalysedRequest): boolean {
  const period = findPeriod([link?.parent ?? exchange, exchange]);
  return !period || crossesBoundary(period, MINUTE_MS);
}

/** Lists the events that seem to trigger an edit. If every occurrence came with a retry, say, a later run needs a retry too. */
function findTriggers({ finding, occurrence, kind }: FullFinding, { requestOf }: FullExamination): Condition[] {
  const isAlways = (predicate: (request: AnalysedRequest) => boolean): boolean =>
    finding.occurrences.every(({ exchange }) => predicate(requestOf(exchange)));
  const ticksBySecond = kind === "clock" && occurrence.changes.some(showsSeconds);
  // A date or a clock changes during a pause or a retry because time passes, and not because of that event.
  const dependsOnTime = kind === "date" || kind === "clock";
  return listTrueConditions({
    retry: !dependsOnTime && isAlways(isRetryAfterOutage),
    pause: !dependsOnTime && isAlways(followsLongPause),
    fallback: CAUSES[finding.cause].retestNeeds.includes("fallback") && isAlways(({ exchange }) => exchange.fellBack),
    new_second: ticksBySecond,
    new_minute: kind === "clock" && !ticksBySecond && isAlways(isInNewMinute),
  });
}

/** Lists the conditions that another run must meet before this finding could show in it. The first that is unmet is reported. */
function listNeeds(described: FullFinding, examination: FullExamination): Condition[] {
  const { cause, severity } = described.finding;
  const { exchange, judgement } = examination.requestOf(described.occurrence.exchange);
  const causeNeeds = CAUSES[cause].retestNeeds;
  // A check finds a fault in the request's own settings, which can show without any thinking.
  const isSetting = isCheck(cause);
  return [
    ...listTrueConditions({
      thinking: !isSetting || (causeNeeds.includes("thinking") && judgement.last?.replayed),
      checking_model: !isSetting && severity === "break",
      answers: isSetting && (exchange.kind === "error" || hasSucceeded(exchange)),
      tied_model: causeNeeds.includes("tied_model") && judgement.rules.tiedToAccount,
      logged_replies: causeNeeds.includes("logged_replies"),
      enforcement: causeNeeds.includes("enforcement"),
      reports: causeNeeds.includes("reports"),
    }),
    ...findTriggers(described, examination),
    ...listTrueConditions({ room_made: described.makesRoom, context_shrunk: described.cutsTurns }),
  ];
}

/**
 * Lists the request's model, followed by the models that refuse at least the same settings. If the model table does not explain
 * the refusal, only the request's own model is known to repeat it.
 */
function listRefusingModels({ exchange, askedRules: { refuses } }: AnalysedRequest, { rules }: ModelTable): string[] | null {
  const model = exchange.requestedModel ?? exchange.model;
  if (model === null) return null;
  if (refuses.length === 0 || exchange.error?.kind === "data_retention") return [model];
  const equallyStrict = [...rules].filter(([, other]) => refuses.every((setting) => other.refuses.includes(setting)));
  return [model, ...equallyStrict.map(([id]) => id)];
}

function observeFinding(
  described: FullFinding,
  request: AnalysedRequest,
  reach: Reach,
  examination: FullExamination,
): ObservedFinding {
  const { cause, severity, plainLabel } = described.view;
  const { exchange, link } = request;
  return {
    cause,
    kind: described.kind,
    label: plainLabel,
    severity,
    reach,
    period: findPeriod(link ? [link.parent, exchange] : [exchange]),
    needs: listNeeds(described, examination),
    refusedBy: isCheck(cause) ? listRefusingModels(request, examination.models) : null,
    trims: described.makesRoom,
    parts: [...new Set(pluck(described.occurrence.changes, "part"))],
  };
}

/** Pass `findings` if you have described them already, which saves planning their fixes again. */
export function collectEvidence(
  examination: Examination,
  findings: DescribedFinding[] = describeFindings(examination),
): RunEvidence {
  const full = revealStages(examination);
  const { conversations } = full;
  const restarts = findRestarts(conversations);
  const getReach = measureReaches(full, restarts);
  const exchanges = pluck(full.requests, "exchange");
  return {
    findings: findings.map(revealStages).map((described) => {
      const request = full.requestOf(described.occurrence.exchange);
      return observeFinding(described, request, getReach(request), full);
    }),
    opportunities: conversations.flatMap((conversation) => findOpportunities(conversation, getReach, restarts.has(conversation))),
    startedAt: findPeriod(exchanges)?.from ?? null,
    doubts: assessHealth(examination).doubts,
    hasSynthetic: conversations.some(isSynthetic),
    hasReal: !conversations.every(isSynthetic),
    refused: exchanges.filter(({ logged }) => logged.response?.status === 400).length,
    ...findBlindSpots(exchanges),
  };
}
