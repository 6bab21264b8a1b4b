import { groupBy, parentsFirst } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { hashUpTo, type PlacedContent } from "../read/history";
import { fileOf, isInSameFile } from "./layout";

type Hashed = Pick<PlacedContent, "historyHash"> | null;

/** All that the order takes from an exchange. */
export interface Orderable extends Pick<Exchange, "logged" | "kind"> {
  history: { length: number; end: Hashed; turn: { from: { end: Hashed } } | null };
}

/** Without times, a file is newest first if its requests tend to extend later ones rather than earlier ones. */
function isNewestFirst(file: Orderable[]): boolean {
  const endsAt = new Map(file.map((exchange, index) => [hashUpTo(exchange.history.end), index]));
  let votes = 0;
  for (const [index, { history }] of file.entries()) {
    const extended = history.turn ? endsAt.get(hashUpTo(history.turn.from.end)) : undefined;
    if (extended !== undefined) votes += Math.sign(extended - index);
  }
  return votes > 0;
}

/** Without times, files come in any order. One that opens by extending a request of another file is put after that. */
function putSequelsLast<Own extends Orderable>(exchanges: Own[]): Own[] {
  const untimed = exchanges.filter(({ logged, kind }) => logged.startedAt === null && kind === "turn");
  if (untimed.length === 0) return exchanges;
  const byEnd = groupBy(untimed, ({ history }) => hashUpTo(history.end));
  const before = new Map<Own, Own | undefined>();
  for (const file of groupBy(exchanges, fileOf).values()) {
    for (const [index, exchange] of file.entries()) {
      const { turn } = exchange.history;
      const extended = index === 0 && turn ? byEnd.get(hashUpTo(turn.from.end)) : undefined;
      before.set(exchange, extended?.find((other) => !isInSameFile(other, exchange)) ?? file[index - 1]);
    }
  }
  return parentsFirst(exchanges, (exchange) => before.get(exchange));
}

/** A request without a time stays behind its neighbour in the file. */
function sortByTime<Own extends Orderable>(exchanges: Own[]): Own[] {
  const timed = [...groupBy(exchanges, (exchange) => exchange.logged.place.file).values()].flatMap((file) => {
    let time = file.find((exchange) => exchange.logged.startedAt !== null)?.logged.startedAt ?? null;
    if (time === null && isNewestFirst(file)) file.reverse();
    return file.map((exchange) => {
      time = exchange.logged.startedAt ?? time;
      return { exchange, time: time ?? 0, clocked: exchange.logged.startedAt !== null };
    });
  });
  // A coarse clock gives ties. There, the shorter request came first, and a failure before its retry.
  const rank = (exchange: Own): number => exchange.history.length * 2 + (exchange.kind === "error" ? 0 : 1);
  return [...groupBy(timed, ({ time }) => time)]
    .sort(([a], [b]) => a - b)
    .flatMap(([, tied]) =>
      tied.every(({ clocked }) => clocked) ? tied.sort((a, b) => rank(a.exchange) - rank(b.exchange)) : tied,
    )
    .map(({ exchange }) => exchange);
}

export function sortByStart<Own extends Orderable>(exchanges: Own[]): Own[] {
  return putSequelsLast(sortByTime(exchanges));
}
