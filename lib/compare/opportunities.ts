import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { succeeded } from "@/lib/analysis/judge/judgement";
import { isSynthetic } from "@/lib/analysis/read/answerer";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { messagesUpTo } from "@/lib/analysis/read/history";
import { compacts, resumes } from "@/lib/examination/health/situations";
import { isListed, runsCheck } from "@/lib/model/models";
import type { Condition, Period, Reach, Trial } from "@/lib/protocol/results";
import { farther, tokensOf } from "./reach";

/** What a conversation put to the test. */

const DATE = /\d{4}-\d\d-\d\d|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} \d\d?\b/g;

export const thatHold = (conditions: Partial<Record<Condition, unknown>>): Condition[] =>
  (Object.keys(conditions) as Condition[]).filter((name) => conditions[name]);

export function periodOf(exchanges: Exchange[]): Period | null {
  const times = exchanges.flatMap(({ logged }) => logged.startedAt ?? []).sort((a, b) => a - b);
  const [from, to] = [times[0], times.at(-1)];
  return from === undefined || to === undefined ? null : { from, to };
}

/** A 400 is left out: it follows from the request, and goes when its cause does. */
export function retriesAfterOutage({ repeats }: AnalysedRequest): boolean {
  return repeats?.kind === "error" && repeats.logged.response?.status !== 400;
}

/** The usual fix for a date in the prompt. It shows that the client's day changed, whatever the log's clock says. */
function announcesDate({ requests }: Conversation): boolean {
  const last = requests.findLast(({ exchange }) => exchange.kind === "turn")?.exchange;
  const messages = last ? messagesUpTo(last.history) : [];
  const firstReply = messages.findIndex(({ role }) => role === "assistant");
  const said = (some: typeof messages): string =>
    some.map((message) => (message.role === "system" ? JSON.stringify(message.read()) : "")).join("");
  const dates = firstReply < 0 ? null : said(messages.slice(firstReply)).match(DATE);
  if (!dates || !last) return false;
  const known = new Set(`${JSON.stringify(last.system.read())}${said(messages.slice(0, firstReply))}`.match(DATE));
  return known.size > 0 && dates.some((date) => !known.has(date));
}

/** Context editing that clears less of the context than this leaves it to grow, and so cannot stand in for a cut of whole turns. */
const LEAST_CLEARED_SHARE = 0.1;

function shrinksContext({ exchange }: AnalysedRequest): boolean {
  const { history, contextEdited, clearedTokens } = exchange;
  if (history.end?.compaction) return true;
  return contextEdited && (clearedTokens === null || clearedTokens >= LEAST_CLEARED_SHARE * (clearedTokens + tokensOf(exchange)));
}

function metByConversation(conversation: Conversation, period: Period | null, restarted: boolean): Condition[] {
  const { requests } = conversation;
  // A log without times gets the benefit of the doubt for a tick, which nearly every run meets.
  const crosses = (ms: number): boolean => !period || Math.floor(period.from / ms) < Math.floor(period.to / ms);
  return thatHold({
    retry: requests.some(retriesAfterOutage),
    fallback: requests.some(({ exchange }) => exchange.fellBack),
    pause: requests.some(resumes),
    new_second: crosses(1000),
    new_minute: crosses(60_000),
    new_date: announcesDate(conversation),
    room_made: restarted || requests.some(compacts),
    context_shrunk: restarted || requests.some(shrinksContext),
  });
}

function metByRequest({ exchange, judgement, report, link }: AnalysedRequest, someHeld: boolean): Condition[] {
  const { rules } = judgement;
  const unset = exchange.mismatchBehavior === null && !exchange.behaviorUnknown;
  const strict = exchange.mismatchBehavior === "error" || (unset && rules.check === "always");
  const refusesMismatch = strict && isListed(rules) && succeeded(exchange) && exchange.logged.endpoint !== "batch";
  return thatHold({
    thinking: someHeld && judgement.last?.replayed,
    checking_model: runsCheck(rules),
    logged_replies: link && !link.shared.reply.inferred,
    answers: succeeded(exchange),
    enforcement: report.listed || refusesMismatch,
    reports: report.listed,
    tied_model: rules.tiedToAccount,
  });
}

/** The API's report outranks a verdict: a block that it names did not hold. */
function newestReplyHeld({ exchange, judgement, report }: AnalysedRequest): boolean {
  const blocks = exchange.kind === "turn" ? (judgement.last?.blocks ?? []) : [];
  return blocks.some(({ verdict, skipped, placed }) => verdict === "valid" && !skipped && !report.blocks.has(placed.path));
}

/** Only turns count: a request that failed or counted tokens went nowhere. */
export function trialsOf(conversation: Conversation, reachOf: (request: AnalysedRequest) => Reach, restarted: boolean): Trial[] {
  const { requests } = conversation;
  const period = periodOf(requests.map(({ exchange }) => exchange));
  const shared = metByConversation(conversation, period, restarted);
  const someHeld = requests.some(newestReplyHeld);
  const synthetic = isSynthetic(conversation);
  const trials = new Map<string, Trial>();
  for (const request of requests.filter(({ exchange }) => exchange.kind === "turn")) {
    const met = [...shared, ...metByRequest(request, someHeld)];
    const model = request.exchange.requestedModel ?? request.exchange.model;
    const [key, reach] = [`${model} ${met}`, reachOf(request)];
    trials.set(key, {
      met,
      model,
      period,
      synthetic,
      reach: farther(trials.get(key)?.reach ?? reach, reach),
    });
  }
  return [...trials.values()];
}
