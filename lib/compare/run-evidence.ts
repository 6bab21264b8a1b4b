import type { AnalysedRequest } from "@/lib/analysis/analysis";
import { type Change, commonEnds } from "@/lib/analysis/diff/change";
import { succeeded } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import { pluck } from "@/lib/base/maps";
import { CAUSES, type Cause } from "@/lib/causes/causes";
import type { Examination } from "@/lib/examination/examine";
import { type DescribedFinding, describeFindings } from "@/lib/examination/findings/describe";
import { resumes } from "@/lib/examination/health/situations";
import { healthOf } from "@/lib/examination/health/status";
import { textOfContent } from "@/lib/log/content-text";
import type { ModelTable } from "@/lib/model/models";
import type { Condition, ObservedFinding, Reach, RunEvidence } from "@/lib/protocol/results";
import { reachesOf } from "./reach";
import { findRestarts } from "./restarts";
import { periodOf, retriesAfterOutage, thatHold, trialsOf } from "./opportunities";

/** Causes that a comparison of requests does not show. */
const SHOWN_BY: Partial<Record<Cause, Condition>> = {
  reply_reshaped: "logged_replies",
  signature_damaged: "logged_replies",
  thinking_stripped: "logged_replies",
  unexplained: "enforcement",
  account_mismatch: "reports",
};

const WITH_SECONDS = /\d:\d\d:\d\d|\d{10}/;

/** By the text around its first difference only: a prompt may hold other times and long numbers. */
function showsSeconds({ before, after }: Change): boolean {
  const text = textOfContent(after);
  const { head } = commonEnds(textOfContent(before), text);
  return WITH_SECONDS.test(text.slice(Math.max(0, head - 20), head + 20));
}

/** What a check finds lies in the request itself, and not in an edit. */
const isSetting = (cause: Cause): boolean => "detect" in CAUSES[cause] || "follow" in CAUSES[cause];

/** An edit that only ever came with some event is taken to wait for it. */
function awaited({ finding, occurrence, kind }: DescribedFinding, { requestOf }: Examination): Condition[] {
  const always = (holds: (request: AnalysedRequest) => boolean): boolean =>
    finding.occurrences.every(({ exchange }) => holds(requestOf(exchange)));
  const bySecond = kind === "clock" && occurrence.changes.some(showsSeconds);
  // A date or a clock changes in a pause because time passes, not because the client resumes.
  const byTime = kind === "date" || kind === "clock";
  // A clock that changed within one of the log's minutes does not go by them.
  const atNewMinute = ({ exchange, link }: AnalysedRequest): boolean => {
    const period = periodOf([link?.parent ?? exchange, exchange]);
    return !period || Math.floor(period.from / 60_000) < Math.floor(period.to / 60_000);
  };
  return thatHold({
    retry: !byTime && always(retriesAfterOutage),
    pause: !byTime && always(resumes),
    fallback: finding.cause === "model_switch" && always(({ exchange }) => exchange.fellBack),
    new_second: bySecond,
    new_minute: kind === "clock" && !bySecond && always(atNewMinute),
  });
}

/** Clearing tool results replaces a pruning whatever their size, but not the removal of whole turns. */
function cutsTurns({ finding: { cause }, kind }: DescribedFinding): boolean {
  return ["history_truncated", "history_summarised", "turns_removed"].includes(cause) && kind !== "tool_calls_pruned";
}

function needsOf(described: DescribedFinding, examination: Examination): Condition[] {
  const { cause, severity } = described.finding;
  const { exchange, judgement } = examination.requestOf(described.occurrence.exchange);
  const setting = isSetting(cause);
  // Where no check knows what was refused, it may have been the thinking.
  const thinking = !setting || (cause === "request_refused" && judgement.last?.replayed);
  return [
    ...thatHold({
      thinking,
      checking_model: !setting && severity === "break",
      answers: setting && (exchange.kind === "error" || succeeded(exchange)),
      tied_model: cause === "account_mismatch" && judgement.rules.tiedToAccount,
    }),
    ...(SHOWN_BY[cause] ? [SHOWN_BY[cause]] : []),
    ...awaited(described, examination),
    ...thatHold({ room_made: described.makesRoom, context_shrunk: described.makesRoom && cutsTurns(described) }),
  ];
}

/** The table says what each model refuses. Of any other refusal, only the model that gave it is known to repeat it. */
function modelsThatRefuse({ exchange, askedRules: { refuses } }: AnalysedRequest, { rules }: ModelTable): string[] | null {
  const own = exchange.requestedModel ?? exchange.model;
  const asStrict = [...rules].filter(([, other]) => refuses.every((setting) => other.refuses.includes(setting)));
  const alone = refuses.length === 0 || exchange.error?.kind === "data_retention";
  return own === null ? null : [own, ...(alone ? [] : asStrict.map(([id]) => id))];
}

function sightingOf(
  described: DescribedFinding,
  request: AnalysedRequest,
  reach: Reach,
  examination: Examination,
): ObservedFinding {
  const { cause, severity, plainLabel } = described.view;
  const { exchange, link } = request;
  return {
    cause,
    kind: described.kind,
    label: plainLabel,
    severity,
    reach,
    period: periodOf(link ? [link.parent, exchange] : [exchange]),
    needs: needsOf(described, examination),
    refusedBy: isSetting(cause) ? modelsThatRefuse(request, examination.models) : null,
    trims: described.makesRoom,
  };
}

/** What a comparison with another run needs of this one. Pass the findings if they are described already. */
export function evidenceOf(examination: Examination, findings: DescribedFinding[] = describeFindings(examination)): RunEvidence {
  const { conversations, requests, requestOf } = examination;
  const restarts = findRestarts(conversations);
  const reachOf = reachesOf(examination, restarts);
  const exchanges = pluck(requests, "exchange");
  return {
    sightings: findings.map((described) => {
      const request = requestOf(described.occurrence.exchange);
      return sightingOf(described, request, reachOf(request), examination);
    }),
    trials: conversations.flatMap((conversation) => trialsOf(conversation, reachOf, restarts.has(conversation))),
    startedAt: periodOf(exchanges)?.from ?? null,
    doubts: healthOf(examination).doubts,
    hasSynthetic: conversations.some(isSynthetic),
    hasReal: !conversations.every(isSynthetic),
    refused: exchanges.filter(({ logged }) => logged.response?.status === 400).length,
  };
}
