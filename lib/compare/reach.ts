import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { sumOf } from "@/lib/base/maps";
import type { Examination } from "@/lib/examination/examine";
import type { ContentStore } from "@/lib/log/content-store";
import { messagesOf } from "@/lib/log/message-list";
import type { Reach } from "@/lib/protocol/results";

const START: Reach = { turn: 1, size: 0, growth: 0, tokens: 0 };

export function farther(a: Reach, b: Reach): Reach {
  const most = (measure: keyof Reach): number => Math.max(a[measure], b[measure]);
  return { turn: most("turn"), size: most("size"), growth: most("growth"), tokens: most("tokens") };
}

export const tokensOf = ({ usage }: Exchange): number =>
  usage ? usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens : 0;

function sizeOfLast(messages: number, { logged }: Exchange, content: ContentStore): number {
  return sumOf(messagesOf(logged.messages, messages), (hash) => content.text(hash).length);
}

/** A log may start in the middle of a conversation. */
function opening(exchange: Exchange, content: ContentStore): Reach {
  const { history, logged } = exchange;
  let turn = 1;
  for (let earlier = history.turn; earlier; earlier = earlier.previous) turn++;
  const setup = sumOf([logged.system, logged.tools], (hash) => (hash ? content.text(hash).length : 0));
  return { turn, size: setup + sizeOfLast(history.length, exchange, content), growth: 0, tokens: tokensOf(exchange) };
}

/**
 * How far each request is from the start, along its own ancestors: ten forks of turn 2 are not eleven turns, and a request
 * that cuts its history, or starts afresh from a summary, has still come all the way.
 */
export function reachesOf(
  { requests, content }: Examination,
  restarts: Map<Conversation, Exchange>,
): (request: AnalysedRequest) => Reach {
  const known = new Map<Exchange, Reach>();
  for (const { exchange, link, conversation } of requests) {
    const parent = link && known.get(link.parent);
    if (!parent) {
      const predecessor = restarts.get(conversation);
      const before = predecessor && known.get(predecessor);
      known.set(exchange, before ? { ...before, turn: before.turn + 1 } : opening(exchange, content));
      continue;
    }
    const appended = sizeOfLast(exchange.history.length - link.shared.after.from.length, exchange, content);
    known.set(exchange, {
      turn: parent.turn + Number(link.parent.kind === "turn"),
      size: parent.size + appended,
      growth: parent.growth + appended,
      tokens: Math.max(parent.tokens, tokensOf(exchange)),
    });
  }
  return ({ exchange }) => known.get(exchange) ?? START;
}
