import { getOrCreate, groupBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import type { HistoryHash } from "../read/history/hash";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";

/** A conversation that was cut in two by log rotation resumes in the new file within this time. */
const NEXT_TURN_MS = 10 * 60_000;

type Logged = Pick<Exchange, "logged">;
type Answered = Pick<Exchange, "logged" | "answeredBy">;

/** Identifies the request's file. Files of different imports are different files, even if they have the same name. */
export function getFileKey({ logged }: Logged): string {
  return `${logged.importId ?? ""} ${logged.place.file}`;
}

/** Whether the second request's file also holds the first request. */
export function isInSameFile({ logged }: Logged, { logged: other }: Logged): boolean {
  const { file } = other.place;
  return logged.importId === other.importId && (logged.place.file === file || logged.alsoIn?.includes(file) === true);
}

/**
 * Whether the simulator answered one request and the API the other, as when a test loads a stored conversation. Such requests
 * are never linked.
 */
export function mixesRealAndSynthetic({ answeredBy: a }: Answered, { answeredBy: b }: Answered): boolean {
  return a !== null && b !== null && a !== b;
}

/** False only if something shows that the requests are of different sessions. */
export function mayShareSession(a: Answered, b: Answered): boolean {
  if (mixesRealAndSynthetic(a, b)) return false;
  return a.logged.sessionHint === null || b.logged.sessionHint === null || a.logged.sessionHint === b.logged.sessionHint;
}

export function hasSameSessionId(a: Exchange, b: Exchange): boolean {
  return a.logged.sessionHint !== null && a.logged.sessionHint === b.logged.sessionHint;
}

/** Null if either request has no time, and negative if `later` started first. */
export function measureMsBetween({ logged: earlier }: Exchange, { logged: later }: Exchange): number | null {
  return earlier.startedAt === null || later.startedAt === null ? null : later.startedAt - earlier.startedAt;
}

export const SAME_SETUP_SCORE = 5;

/**
 * How alike two requests' `system`, `tools` and model are, from 0 to `SAME_SETUP_SCORE`. It is never evidence of a link by
 * itself.
 */
export function scoreSetupSimilarity(a: Exchange, b: Exchange): number {
  const systemScore = a.system.hash === b.system.hash ? 2 : 0;
  const toolsScore = a.tools.hash === b.tools.hash ? 2 : 0;
  return systemScore + toolsScore + (a.model === b.model ? 1 : 0);
}

/**
 * The requests that a later request of the same file extends by a turn. Of several with equal messages, the latest gets the
 * turn.
 */
function findContinuedInOwnFile(inOrder: Exchange[]): Set<Exchange> {
  const continued = new Set<Exchange>();
  for (const file of groupBy(inOrder, getFileKey).values()) {
    const uncontinued = new Map<HistoryHash, Exchange[]>();
    const seen = new Set<AssistantTurn>();
    for (const exchange of file) {
      const { end, turn } = exchange.history;
      const producer = turn && !seen.has(turn) ? uncontinued.get(getHistoryHash(turn.from.end))?.pop() : undefined;
      if (producer) continued.add(producer);
      if (turn) seen.add(turn);
      if (exchange.kind === "turn") getOrCreate(uncontinued, getHistoryHash(end), () => []).push(exchange);
    }
  }
  return continued;
}

/**
 * Where each request stands in the log: its rank in time, its file and its lineage. A lineage is all the requests that descend
 * from one first request, and is identified by that request.
 */
export class Layout {
  private readonly ranks = new Map<Exchange, number>();
  private readonly firstOfFile = new Map<string, Exchange>();
  private readonly lineages = new Map<Exchange, Exchange>();
  private readonly continued = new Set<Exchange>();

  /** Takes whole files, whose requests come after all that were added before. */
  add(inOrder: Exchange[]): void {
    for (const exchange of findContinuedInOwnFile(inOrder)) this.continued.add(exchange);
    for (const exchange of inOrder) {
      this.ranks.set(exchange, this.ranks.size);
      getOrCreate(this.firstOfFile, getFileKey(exchange), () => exchange);
    }
  }

  hasFileOf(exchange: Exchange): boolean {
    return this.firstOfFile.has(getFileKey(exchange));
  }

  /** The request's index in order of time. */
  getRank(exchange: Exchange): number {
    return this.ranks.get(exchange) ?? 0;
  }

  isFirstInFile(exchange: Exchange): boolean {
    return this.firstOfFile.get(getFileKey(exchange)) === exchange;
  }

  /** Whether `later` could be where a conversation from another file resumes. */
  mayResume(earlier: Exchange, later: Exchange): boolean {
    return (
      this.isFirstInFile(later) ||
      hasSameSessionId(earlier, later) ||
      (measureMsBetween(earlier, later) ?? Infinity) <= NEXT_TURN_MS
    );
  }

  /** The first request of this request's lineage. */
  getLineage(exchange: Exchange): Exchange {
    return this.lineages.get(exchange) ?? exchange;
  }

  setLineage(exchange: Exchange, lineage: Exchange): void {
    this.lineages.set(exchange, lineage);
  }

  /** Whether the request's own file has a request that follows it, so that no other file is needed as its sequel. */
  isContinuedInOwnFile(exchange: Exchange): boolean {
    return this.continued.has(exchange);
  }
}
