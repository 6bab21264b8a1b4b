import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { listMessages } from "@/lib/analysis/read/history/walks";
import type { Message } from "@/lib/analysis/read/message";
import { followsLongPause, isCompacted } from "@/lib/examination/health/situations";
import { hasPrefixCheck, isKnownModel } from "@/lib/model/models";
import type { Condition, Opportunity, Period, Reach } from "@/lib/protocol/results";
import { crossesBoundary, MINUTE_MS, SECOND_MS } from "./periods";
import { countInputTokens, takeFarther } from "./reach";

/** Finds the opportunities that a conversation gave causes to show: which conditions its turns met, and how far they went. */

/** Matches `2026-10-04` or `October 4`. */
const DATE = /\d{4}-\d\d-\d\d|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} \d\d?\b/g;

/** Context editing that clears a smaller share than this lets the context keep growing, so it cannot replace a cut of turns. */
const MIN_CLEARED_SHARE = 0.1;

/** Returns the keys whose values are truthy, in order. */
export function listTrueConditions(conditions: Partial<Record<Condition, unknown>>): Condition[] {
  return (Object.keys(conditions) as Condition[]).filter((name) => conditions[name]);
}

/** Returns the time from the first request's start to the last request's start, or null if none has a time. */
export function findPeriod(exchanges: Exchange[]): Period | null {
  const times = exchanges.flatMap(({ logged }) => logged.startedAt ?? []).sort((a, b) => a - b);
  const from = times[0];
  const to = times.at(-1);
  return from === undefined || to === undefined ? null : { from, to };
}

/** A retry after a 400 does not count. The request itself caused that error, so a fixed client would never retry there. */
export function isRetryAfterOutage({ repeats }: AnalysedRequest): boolean {
  return repeats?.kind === "error" && repeats.logged.response?.status !== 400;
}

function joinSystemMessages(messages: Message[]): string {
  return messages.map((message) => (message.role === "system" ? JSON.stringify(message.read()) : "")).join("");
}

/**
 * Whether a system-role message gives a date other than the one that the conversation began with. That is the usual fix for a
 * date in the prompt, and it proves that the client's day changed, whatever the log's times say.
 */
function announcesNewDate({ requests }: Conversation): boolean {
  const lastTurn = requests.findLast(({ exchange }) => exchange.kind === "turn")?.exchange;
  if (!lastTurn) return false;
  const messages = listMessages(lastTurn.history);
  const firstReply = messages.findIndex(({ role }) => role === "assistant");
  const laterDates = firstReply < 0 ? null : joinSystemMessages(messages.slice(firstReply)).match(DATE);
  if (!laterDates) return false;
  const opening = JSON.stringify(lastTurn.system.read()) + joinSystemMessages(messages.slice(0, firstReply));
  const openingDates = new Set(opening.match(DATE));
  return openingDates.size > 0 && laterDates.some((date) => !openingDates.has(date));
}

function shrinksContext({ exchange }: AnalysedRequest): boolean {
  const { history, contextEdited, clearedTokens } = exchange;
  if (history.end?.compaction) return true;
  if (!contextEdited) return false;
  return clearedTokens === null || clearedTokens >= MIN_CLEARED_SHARE * (clearedTokens + countInputTokens(exchange));
}

/** Lists the conditions that count for every turn, because some request of the conversation met them. */
function listConversationConditions(conversation: Conversation, period: Period | null, isRestart: boolean): Condition[] {
  const { requests } = conversation;
  return listTrueConditions({
    retry: requests.some(isRetryAfterOutage),
    fallback: requests.some(({ exchange }) => exchange.fellBack),
    pause: requests.some(followsLongPause),
    // A log without times is assumed to have met these two, as nearly every run does.
    new_second: !period || crossesBoundary(period, SECOND_MS),
    new_minute: !period || crossesBoundary(period, MINUTE_MS),
    new_date: announcesNewDate(conversation),
    room_made: isRestart || requests.some(isCompacted),
    context_shrunk: isRestart || requests.some(shrinksContext),
  });
}

function listRequestConditions({ exchange, judgement, report, link }: AnalysedRequest, hasValidThinking: boolean): Condition[] {
  const { rules } = judgement;
  const isBehaviorUnset = exchange.mismatchBehavior === null && !exchange.behaviorUnknown;
  const isStrict = exchange.mismatchBehavior === "error" || (isBehaviorUnset && rules.check === "always");
  const wouldRefuseMismatch = isStrict && isKnownModel(rules) && hasSucceeded(exchange) && exchange.logged.endpoint !== "batch";
  return listTrueConditions({
    thinking: hasValidThinking && judgement.last?.replayed,
    checking_model: hasPrefixCheck(rules),
    logged_replies: link && !link.shared.reply.inferred,
    answers: hasSucceeded(exchange),
    enforcement: report.listed || wouldRefuseMismatch,
    reports: report.listed,
    tied_model: rules.tiedToAccount,
  });
}

/** Whether a block of the newest replayed reply is valid. The API's report outranks a verdict: a block that it names failed. */
function hasValidNewestBlock({ exchange, judgement, report }: AnalysedRequest): boolean {
  const blocks = exchange.kind === "turn" ? (judgement.last?.blocks ?? []) : [];
  return blocks.some(({ verdict, skipped, placed }) => verdict === "valid" && !skipped && !report.blocks.has(placed.path));
}

/**
 * Groups a conversation's turns by model and by the conditions that they met. Requests that failed or only counted tokens are
 * left out. `isRestart` says that the conversation starts from a summary of an earlier one.
 */
export function findOpportunities(
  conversation: Conversation,
  getReach: (request: AnalysedRequest) => Reach,
  isRestart: boolean,
): Opportunity[] {
  const { requests } = conversation;
  const period = findPeriod(requests.map(({ exchange }) => exchange));
  const conversationConditions = listConversationConditions(conversation, period, isRestart);
  const hasValidThinking = requests.some(hasValidNewestBlock);
  const synthetic = isSynthetic(conversation);
  const opportunities = new Map<string, Opportunity>();
  for (const request of requests.filter(({ exchange }) => exchange.kind === "turn")) {
    const met = [...conversationConditions, ...listRequestConditions(request, hasValidThinking)];
    const model = request.exchange.requestedModel ?? request.exchange.model;
    const key = `${model} ${met}`;
    const requestReach = getReach(request);
    const reach = takeFarther(opportunities.get(key)?.reach ?? requestReach, requestReach);
    opportunities.set(key, { met, model, period, synthetic, reach });
  }
  return [...opportunities.values()];
}
