import { getFormatTraits } from "@/lib/log/format-traits";
import { getHost, hasCaveat, type LoggedRequest } from "@/lib/log/log";
import { detectPlatform } from "@/lib/model/models";

/**
 * One API call can be logged several times on its way:
 *
 *   agent --(tracer)--> SDK --(proxy)--> gateway --(gateway's upstream log)--> API
 *
 * Each hop can change the request, so the analysis judges the record that was made nearest to the API. This file tells loggers
 * apart, and orders a call's records by that distance.
 */

interface LoggedRecord {
  logged: LoggedRequest;
}

/** Identifies the logger that wrote a record by its format and the host that it saw, such as "har api.anthropic.com". */
export const getLoggerKey = (logged: LoggedRequest): string => `${logged.format} ${getHost(logged) ?? ""}`;

/** Whether the record has the HTTP body that was sent, rather than a call's arguments or a request rebuilt from a trace. */
export const isLoggedAsSent = (logged: LoggedRequest): boolean =>
  getFormatTraits(logged.format).loggedAt === "wire" && !hasCaveat(logged, "translated");

/** Whether the record's URL is Anthropic's or a cloud platform's, rather than a gateway's. */
export const isSentToProvider = ({ url }: LoggedRequest): boolean => !["other", "unknown"].includes(detectPlatform(url, null));

/** A sort key, compared from left to right, in which lower is better: first distance from the API, then missing detail. */
function rankRecord({ logged }: LoggedRecord): number[] {
  const onWire = isLoggedAsSent(logged);
  return [
    Number(!onWire),
    Number(!(onWire && isSentToProvider(logged))),
    Number(hasCaveat(logged, "translated")),
    Number(hasCaveat(logged, "signatures")),
    logged.unlogged.length,
  ];
}

function compareRanks(a: LoggedRecord, b: LoggedRecord): number {
  const rankB = rankRecord(b);
  const differences = rankRecord(a).map((value, index) => value - (rankB[index] ?? 0));
  return differences.find((difference) => difference !== 0) ?? 0;
}

/** 1 if `a` started after `b`, -1 if before, and 0 if they started together or either has no time. */
function compareStarts({ logged: a }: LoggedRecord, { logged: b }: LoggedRecord): number {
  return a.startedAt === null || b.startedAt === null ? 0 : Math.sign(a.startedAt - b.startedAt);
}

const getPairKey = (a: LoggedRecord, b: LoggedRecord): string => `${getLoggerKey(a.logged)}\n${getLoggerKey(b.logged)}`;

/**
 * Orders the records of one call by their distance from the API. Between records of equal rank, the one that started later is
 * nearer. Clocks drift, so two loggers are ordered by a vote over all their shared calls, and keep that order for every call.
 */
export class ApiProximity {
  /** For each ordered pair of loggers: the calls in which the first started later, minus those in which it started earlier. */
  private readonly laterVotes = new Map<string, number>();
  private readonly logPositions: Map<LoggedRecord, number>;

  /** Each entry of `calls` lists the records of one call. */
  constructor(calls: LoggedRecord[][], inLogOrder: LoggedRecord[]) {
    this.logPositions = new Map(calls.length > 0 ? inLogOrder.map((record, position) => [record, position]) : []);
    for (const call of calls) {
      for (const a of call) {
        for (const b of call) {
          const key = getPairKey(a, b);
          this.laterVotes.set(key, (this.laterVotes.get(key) ?? 0) + compareStarts(a, b));
        }
      }
    }
  }

  sortNearestFirst<Item extends LoggedRecord>(call: Item[]): Item[] {
    return call.toSorted((a, b) => {
      const isSameLogger = getLoggerKey(a.logged) === getLoggerKey(b.logged);
      const byTime = isSameLogger ? compareStarts(b, a) : this.laterVotes.get(getPairKey(b, a));
      const byLogPosition = (this.logPositions.get(b) ?? 0) - (this.logPositions.get(a) ?? 0);
      return compareRanks(a, b) || byTime || byLogPosition;
    });
  }

  /** Whether a difference between two records of one call can be a gateway's edit. `inner` is the record nearer to the API. */
  static mayHaveGatewayBetween({ logged: outer }: LoggedRecord, { logged: inner }: LoggedRecord): boolean {
    const isSameHost = getHost(outer) !== null && getHost(outer) === getHost(inner);
    return isLoggedAsSent(inner) && !hasCaveat(outer, "translated") && !isSameHost;
  }
}
