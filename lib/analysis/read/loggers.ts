import { hasCaveat, hostOf, type LoggedRequest } from "@/lib/log/log";
import { platformOf } from "@/lib/model/models";

/** Where on the way from a client to the API a record was made. */

interface Seen {
  logged: LoggedRequest;
}

/** The formats that log a call before it is sent, or before a gateway sends it on. */
const BEFORE_SENDING = new Set([
  "claude-code",
  "claude-transcript",
  "litellm",
  "trace-rows",
  "langsmith",
  "langfuse",
  "openinference",
  "ai-sdk-devtools",
]);

/** The same for all records of one logger. */
export const vantageOf = (logged: LoggedRequest): string => `${logged.format} ${hostOf(logged) ?? ""}`;

export const isOnWire = (logged: LoggedRequest): boolean =>
  !BEFORE_SENDING.has(logged.format) && !hasCaveat(logged, "translated");

export const isAtProvider = ({ url }: LoggedRequest): boolean => !["other", "unknown"].includes(platformOf(url, null));

/** Nearer to the API by more than its time, and else the one that shows more. Lower is better. */
function rankOf({ logged }: Seen): number[] {
  const onWire = isOnWire(logged);
  return [
    Number(!onWire),
    Number(!(onWire && isAtProvider(logged))),
    Number(hasCaveat(logged, "translated")),
    Number(hasCaveat(logged, "signatures")),
    logged.unlogged.length,
  ];
}

/** Orders the records of each call. Two loggers keep one order throughout, whatever their clocks say of a single call. */
export class Nearness {
  /** For two vantages, in how many more calls the first started later than earlier. */
  private readonly lags = new Map<string, number>();
  private readonly places: Map<Seen, number>;

  constructor(calls: Seen[][], inLogOrder: Seen[]) {
    this.places = new Map(calls.length > 0 ? inLogOrder.map((record, place) => [record, place]) : []);
    for (const call of calls) {
      for (const [a, b] of call.flatMap((one) => call.map((other) => [one, other] as const)))
        this.lags.set(sides(a, b), (this.lags.get(sides(a, b)) ?? 0) + lag(a, b));
    }
  }

  nearestFirst<Own extends Seen>(call: Own[]): Own[] {
    return call.toSorted((a, b) => {
      const [one, other] = [rankOf(a), rankOf(b)];
      const byRank = one.map((rank, index) => rank - (other[index] ?? 0)).find(Boolean);
      const byTime = vantageOf(a.logged) === vantageOf(b.logged) ? lag(b, a) : this.lags.get(sides(b, a));
      return byRank || byTime || (this.places.get(b) ?? 0) - (this.places.get(a) ?? 0);
    });
  }

  /** Both have the request as it was sent, and not to the same host. */
  static gatewayMayPart({ logged: outer }: Seen, { logged: inner }: Seen): boolean {
    const sameHost = hostOf(outer) !== null && hostOf(outer) === hostOf(inner);
    return isOnWire(inner) && !hasCaveat(outer, "translated") && !sameHost;
  }
}

const sides = (a: Seen, b: Seen): string => `${vantageOf(a.logged)}\n${vantageOf(b.logged)}`;

function lag({ logged: a }: Seen, { logged: b }: Seen): number {
  return a.startedAt === null || b.startedAt === null ? 0 : Math.sign(a.startedAt - b.startedAt);
}
