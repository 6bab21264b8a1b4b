import { groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { hashUpTo } from "../read/history";
import {
  fileOf,
  hasSameSessionId,
  type Layout,
  mayShareSession,
  measureMsBetween,
  SAME_SETUP_SCORE,
  scoreSetupSimilarity,
} from "./layout";

/** How long a client waits before it repeats a request: after a passing fault, and after anything else. */
const BACK_OFF_MS = 10 * 60_000;
const FOLLOW_UP_MS = 60_000;

/** Only so many of the requests with the same messages are weighed, which keeps a log of identical failures linear. */
const MAX_CANDIDATES = 200;

/** Equal messages alone do not join two files: many tests send the same opening, and so does the run after a fix. */
function isRepeatedElsewhere(earlier: Exchange, later: Exchange, layout: Layout): boolean {
  if (hasSameSessionId(earlier, later) || layout.getLineage(earlier) === layout.getLineage(later)) return true;
  const [status, ms] = [earlier.logged.response?.status ?? 0, measureMsBetween(earlier, later)];
  const passing = status === 429 || status >= 500;
  const sameSetup = scoreSetupSimilarity(earlier, later) === SAME_SETUP_SCORE;
  if (ms === null) return passing && sameSetup;
  if (passing) return ms <= (sameSetup ? BACK_OFF_MS : FOLLOW_UP_MS);
  return sameSetup && ms <= FOLLOW_UP_MS && (earlier.kind !== "error" || earlier.logged.params === later.logged.params);
}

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
      : waiting.slice(-MAX_CANDIDATES).findLast((one) => mayShareSession(one, exchange) && fits(one, exchange));
    if (earlier) {
      repeats.set(exchange, earlier);
      waiting.splice(waiting.lastIndexOf(earlier), 1);
    }
    if (gotNoReply(exchange) && !repeated.has(exchange)) waiting.push(exchange);
  }
}

/** The same body, to the byte, with the same beta headers. */
export function sendsSameAs({ logged: a }: Exchange, { logged: b }: Exchange): boolean {
  const sameSetup = (["params", "system", "tools"] as const).every((part) => a[part] === b[part]);
  return sameSetup && a.messages?.hash === b.messages?.hash && a.betas?.join() === b.betas?.join();
}

export function gotNoReply({ kind }: Pick<Exchange, "kind">): boolean {
  return kind !== "turn" && kind !== "compaction";
}

/**
 * Pairs each failure, token count or warm-up with the next request that has the same messages, thinking aside.
 * One in its own file comes first.
 */
export function findRepeats(exchanges: Exchange[], layout: Layout): Map<Exchange, Exchange> {
  const repeats = new Map<Exchange, Exchange>();
  if (!exchanges.some(gotNoReply)) return repeats;
  for (const alike of groupBy(exchanges, ({ continuesId, history }) => `${continuesId} ${hashUpTo(history.end)}`).values()) {
    if (alike.length < 2 || !alike.some(gotNoReply)) continue;
    for (const file of groupBy(alike, fileOf).values()) pairUp(file, repeats, () => true);
    pairUp(alike, repeats, (earlier, later) => isRepeatedElsewhere(earlier, later, layout));
  }
  return repeats;
}
