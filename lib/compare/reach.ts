import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { sumBy } from "@/lib/base/maps";
import type { FullExamination } from "@/lib/examination/examination";
import type { ContentStore } from "@/lib/log/content-store";
import { listMessageHashes } from "@/lib/log/message-list";
import type { Reach } from "@/lib/protocol/results";

const START: Reach = { turn: 1, size: 0, growth: 0, tokens: 0 };

/** Takes the larger value of each measure. */
export function takeFarther(a: Reach, b: Reach): Reach {
  const max = (measure: keyof Reach): number => Math.max(a[measure], b[measure]);
  return { turn: max("turn"), size: max("size"), growth: max("growth"), tokens: max("tokens") };
}

export function countInputTokens({ usage }: Exchange): number {
  return usage ? usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens : 0;
}

/** Returns the characters in the request's last `count` messages. */
function measureLastMessages(count: number, { logged }: Exchange, content: ContentStore): number {
  return sumBy(listMessageHashes(logged.messages, count), (hash) => content.text(hash).length);
}

/** Measures a request that has no parent. A log can start in mid-conversation, so the turns in its history count too. */
function measureFirstRequest(exchange: Exchange, content: ContentStore): Reach {
  const { history, logged } = exchange;
  let turn = 1;
  for (let earlier = history.turn; earlier; earlier = earlier.previous) turn++;
  const setupSize = sumBy([logged.system, logged.tools], (hash) => (hash ? content.text(hash).length : 0));
  const size = setupSize + measureLastMessages(history.length, exchange, content);
  return { turn, size, growth: 0, tokens: countInputTokens(exchange) };
}

/**
 * Measures how far each request is from the start, along its own ancestors, and returns a lookup. Ten forks of turn 2 are all at
 * turn 3. A request that cuts its history, or restarts from a summary, keeps the distance that its ancestors covered.
 */
export function measureReaches(
  { requests, content }: FullExamination,
  restarts: Map<Conversation, Exchange>,
): (request: AnalysedRequest) => Reach {
  const reaches = new Map<Exchange, Reach>();
  for (const { exchange, link, conversation } of requests) {
    const parentReach = link && reaches.get(link.parent);
    if (!parentReach) {
      const summarised = restarts.get(conversation);
      const inherited = summarised && reaches.get(summarised);
      reaches.set(exchange, inherited ? { ...inherited, turn: inherited.turn + 1 } : measureFirstRequest(exchange, content));
      continue;
    }
    const appendedSize = measureLastMessages(exchange.history.length - link.shared.after.from.length, exchange, content);
    reaches.set(exchange, {
      turn: parentReach.turn + Number(link.parent.kind === "turn"),
      size: parentReach.size + appendedSize,
      growth: parentReach.growth + appendedSize,
      tokens: Math.max(parentReach.tokens, countInputTokens(exchange)),
    });
  }
  return ({ exchange }) => reaches.get(exchange) ?? START;
}
