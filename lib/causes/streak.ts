import type { Exchange } from "@/lib/analysis/read/exchange";
import { contentIn } from "@/lib/analysis/read/history";
import type { Content } from "@/lib/analysis/read/message";
import type { Detector } from "./rule";

/** Finds the reply that makes `turns` in a row, each the child of the last, on a model that reports progress in thinking. */
export function streakOf(
  turns: number,
  holds: (reply: Content[], exchange: Exchange) => boolean,
  path: string | null,
): Detector<object> {
  const streaks = new Map<Exchange | undefined, number>();
  return ({ exchange, link, judgement }) => {
    if (!exchange.reply || !judgement.rules.progressInThinking || !holds(contentIn([exchange.reply]), exchange)) return null;
    streaks.set(exchange, (streaks.get(link?.parent) ?? 0) + 1);
    return streaks.get(exchange) === turns && { path };
  };
}
