import { groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { getHistoryHash } from "../read/history/nodes";
import {
  getFileKey,
  hasSameSessionId,
  type Layout,
  mayShareSession,
  measureMsBetween,
  SAME_SETUP_SCORE,
  scoreSetupSimilarity,
} from "./layout";

/** How long a client may wait before it retries after a transient error (429 or 5xx). */
const BACK_OFF_MS = 10 * 60_000;
/** How long a client may wait before it sends the same messages after anything else, such as a 400 or a token count. */
const FOLLOW_UP_MS = 60_000;

/** At most this many requests with the same messages are considered, so that a log of identical failures takes linear time. */
const MAX_CANDIDATES = 200;

/**
 * For two requests in different files. Equal messages alone prove nothing: many tests send the same opening, and so does the run
 * after a fix.
 */
function isRepeatedElsewhere(earlier: Exchange, later: Exchange, layout: Layout): boolean {
  if (hasSameSessionId(earlier, later) || layout.getLineage(earlier) === layout.getLineage(later)) return true;
  const status = earlier.logged.response?.status ?? 0;
  const ms = measureMsBetween(earlier, later);
  const isTransient = status === 429 || status >= 500;
  const sameSetup = scoreSetupSimilarity(earlier, later) === SAME_SETUP_SCORE;
  if (ms === null) return isTransient && sameSetup;
  if (isTransient) return ms <= (sameSetup ? BACK_OFF_MS : FOLLOW_UP_MS);
  return sameSetup && ms <= FOLLOW_UP_MS && (earlier.kind !== "error" || earlier.logged.params === later.logged.params);
}

/**
 * Pairs each request that is not yet in `repeats` with the latest earlier request that got no reply, is still unpaired, and
 * `fits`.
 */
function pairUp(
  exchanges: Exchange[],
  repeats: Map<Exchange, Exchange>,
  fits: (earlier: Exchange, later: Exchange) => boolean,
): void {
  const repeated = new Set(exchanges.flatMap((exchange) => repeats.get(exchange) ?? []));
  const waiting: Exchange[] = [];
  for (const exchange of exchanges) {
    const earlier = repeats.has(exchange)
      ? undefined
      : waiting.slice(-MAX_CANDIDATES).findLast((candidate) => mayShareSession(candidate, exchange) && fits(candidate, exchange));
    if (earlier) {
      repeats.set(exchange, earlier);
      waiting.splice(waiting.lastIndexOf(earlier), 1);
    }
    if (gotNoReply(exchange) && !repeated.has(exchange)) waiting.push(exchange);
  }
}

/** Whether two requests have the very same parameters, `system`, `tools`, messages and beta headers. */
export function sendsSameAs({ logged: a }: Exchange, { logged: b }: Exchange): boolean {
  const sameSetup = (["params", "system", "tools"] as const).every((part) => a[part] === b[part]);
  return sameSetup && a.messages?.hash === b.messages?.hash && a.betas?.join() === b.betas?.join();
}

/** Whether the request is a failure, a token count or a warm-up. */
export function gotNoReply({ kind }: Pick<Exchange, "kind">): boolean {
  return kind !== "turn" && kind !== "compaction";
}

/**
 * Pairs each failure, token count or warm-up with the next request that has the same messages, thinking aside. A request in the
 * same file is preferred. The map's key is the later request.
 */
export function findRepeats(exchanges: Exchange[], layout: Layout): Map<Exchange, Exchange> {
  const repeats = new Map<Exchange, Exchange>();
  if (!exchanges.some(gotNoReply)) return repeats;
  for (const sameMessages of groupBy(
    exchanges,
    ({ continuesId, history }) => `${continuesId} ${getHistoryHash(history.end)}`,
  ).values()) {
    if (sameMessages.length < 2 || !sameMessages.some(gotNoReply)) continue;
    for (const file of groupBy(sameMessages, getFileKey).values()) pairUp(file, repeats, () => true);
    pairUp(sameMessages, repeats, (earlier, later) => isRepeatedElsewhere(earlier, later, layout));
  }
  return repeats;
}
