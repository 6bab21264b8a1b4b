import { groupBy, sortParentsFirst } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { getHistoryHash, type PlacedContent } from "../read/history/nodes";
import { getFileKey, isInSameFile } from "./layout";

type Hashed = Pick<PlacedContent, "historyHash"> | null;

/** The parts of an `Exchange` that sorting needs, so that `independent-groups.ts` can sort outlines in the same way. */
export interface Orderable extends Pick<Exchange, "logged" | "kind"> {
  history: { length: number; end: Hashed; turn: { from: { end: Hashed } } | null };
}

/** A file without times is taken to be newest first if more of its requests extend a later line than an earlier line. */
function isNewestFirst(file: Orderable[]): boolean {
  const endsAt = new Map(file.map((exchange, index) => [getHistoryHash(exchange.history.end), index]));
  let votes = 0;
  for (const [index, { history }] of file.entries()) {
    const extended = history.turn ? endsAt.get(getHistoryHash(history.turn.from.end)) : undefined;
    if (extended !== undefined) votes += Math.sign(extended - index);
  }
  return votes > 0;
}

/** Files without times come in any order. Moves a file that opens by extending a request of another file behind that request. */
function putSequelsLast<Item extends Orderable>(exchanges: Item[]): Item[] {
  const untimed = exchanges.filter(({ logged, kind }) => logged.startedAt === null && kind === "turn");
  if (untimed.length === 0) return exchanges;
  const byEnd = groupBy(untimed, ({ history }) => getHistoryHash(history.end));
  const predecessors = new Map<Item, Item | undefined>();
  for (const file of groupBy(exchanges, getFileKey).values()) {
    for (const [index, exchange] of file.entries()) {
      const { turn } = exchange.history;
      const extended = index === 0 && turn ? byEnd.get(getHistoryHash(turn.from.end)) : undefined;
      predecessors.set(exchange, extended?.find((other) => !isInSameFile(other, exchange)) ?? file[index - 1]);
    }
  }
  return sortParentsFirst(exchanges, (exchange) => predecessors.get(exchange));
}

/** A request without a time gets that of the request before it in its file. A file with no times at all sorts first. */
function sortByTime<Item extends Orderable>(exchanges: Item[]): Item[] {
  const timed = [...groupBy(exchanges, (exchange) => exchange.logged.place.file).values()].flatMap((file) => {
    let time = file.find((exchange) => exchange.logged.startedAt !== null)?.logged.startedAt ?? null;
    if (time === null && isNewestFirst(file)) file.reverse();
    return file.map((exchange) => {
      time = exchange.logged.startedAt ?? time;
      return { exchange, time: time ?? 0, hasTime: exchange.logged.startedAt !== null };
    });
  });
  // A coarse clock gives ties. Among tied requests the shorter came first, and a failure came before its retry.
  const getTieRank = (exchange: Item): number => exchange.history.length * 2 + (exchange.kind === "error" ? 0 : 1);
  return [...groupBy(timed, ({ time }) => time)]
    .sort(([a], [b]) => a - b)
    .flatMap(([, tied]) =>
      tied.every(({ hasTime }) => hasTime) ? tied.sort((a, b) => getTieRank(a.exchange) - getTieRank(b.exchange)) : tied,
    )
    .map(({ exchange }) => exchange);
}

/** Sorts requests into the order in which they were sent, as far as the log shows it. */
export function sortByStart<Item extends Orderable>(exchanges: Item[]): Item[] {
  return putSequelsLast(sortByTime(exchanges));
}
