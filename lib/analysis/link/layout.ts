import { groupBy, remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { HistoryHash } from "../read/history/hash";

/** A conversation that a log's rotation cut through goes on this soon, among the others in the new file. */
const NEXT_TURN_MS = 10 * 60_000;

type Logged = Pick<Exchange, "logged">;
type Answered = Pick<Exchange, "logged" | "answeredBy">;

export function fileOf({ logged }: Logged): string {
  return `${logged.importId ?? ""} ${logged.place.file}`;
}

/** Whether the file of `other` holds this request too. */
export function isInSameFile({ logged }: Logged, { logged: other }: Logged): boolean {
  const { file } = other.place;
  return logged.importId === other.importId && (logged.place.file === file || logged.alsoIn?.includes(file) === true);
}

/** The simulator answered one and the API the other, as when a test loads a stored conversation. They are never linked. */
export function mixesRealAndSynthetic({ answeredBy: a }: Answered, { answeredBy: b }: Answered): boolean {
  return a !== null && b !== null && a !== b;
}

/** Nothing says that they are of different sessions. */
export function mayShareSession(a: Answered, b: Answered): boolean {
  if (mixesRealAndSynthetic(a, b)) return false;
  return a.logged.sessionHint === null || b.logged.sessionHint === null || a.logged.sessionHint === b.logged.sessionHint;
}

export function hasSameSessionId(a: Exchange, b: Exchange): boolean {
  return a.logged.sessionHint !== null && a.logged.sessionHint === b.logged.sessionHint;
}

/** Null where either has no time. */
export function measureMsBetween({ logged: earlier }: Exchange, { logged: later }: Exchange): number | null {
  return earlier.startedAt === null || later.startedAt === null ? null : later.startedAt - earlier.startedAt;
}

export const SAME_SETUP_SCORE = 5;

/** How alike two requests' settings are. It only ever chooses between candidates that other evidence found. */
export function scoreSetupSimilarity(a: Exchange, b: Exchange): number {
  return Number(a.system.hash === b.system.hash) * 2 + Number(a.tools.hash === b.tools.hash) * 2 + Number(a.model === b.model);
}

/** The requests whose reply a later one of their file sends back. Where several end alike, each reply goes to the latest. */
function findContinuedInOwnFile(inOrder: Exchange[]): Set<Exchange> {
  const continued = new Set<Exchange>();
  for (const file of groupBy(inOrder, fileOf).values()) {
    const open = new Map<HistoryHash, Exchange[]>();
    const seen = new Set<AssistantTurn>();
    for (const exchange of file) {
      const { end, turn } = exchange.history;
      const producer = turn && !seen.has(turn) ? open.get(hashUpTo(turn.from.end))?.pop() : undefined;
      if (producer) continued.add(producer);
      if (turn) seen.add(turn);
      if (exchange.kind === "turn") remembered(open, hashUpTo(end), () => []).push(exchange);
    }
  }
  return continued;
}

/** Where each request stands in the log: in time, in its file and in a line of requests that follow one another. */
export class Layout {
  private readonly ranks = new Map<Exchange, number>();
  private readonly firstOfFile = new Map<string, Exchange>();
  private readonly lineages = new Map<Exchange, Exchange>();
  private readonly continued = new Set<Exchange>();

  /** Takes whole files, which come after all that it has. */
  add(inOrder: Exchange[]): void {
    for (const exchange of findContinuedInOwnFile(inOrder)) this.continued.add(exchange);
    for (const exchange of inOrder) {
      this.ranks.set(exchange, this.ranks.size);
      remembered(this.firstOfFile, fileOf(exchange), () => exchange);
    }
  }

  hasFileOf(exchange: Exchange): boolean {
    return this.firstOfFile.has(fileOf(exchange));
  }

  getRank(exchange: Exchange): number {
    return this.ranks.get(exchange) ?? 0;
  }

  isFirstInFile(exchange: Exchange): boolean {
    return this.firstOfFile.get(fileOf(exchange)) === exchange;
  }

  /** Whether `later` stands where a conversation that began in another file would be taken up. */
  mayResume(earlier: Exchange, later: Exchange): boolean {
    return (
      this.isFirstInFile(later) ||
      hasSameSessionId(earlier, later) ||
      (measureMsBetween(earlier, later) ?? Infinity) <= NEXT_TURN_MS
    );
  }

  /** A line goes by the name of its first request. */
  getLineage(exchange: Exchange): Exchange {
    return this.lineages.get(exchange) ?? exchange;
  }

  setLineage(exchange: Exchange, line: Exchange): void {
    this.lineages.set(exchange, line);
  }

  /** Whether its own file shows what became of its reply, so that no other file need be its sequel. */
  isContinuedInOwnFile(exchange: Exchange): boolean {
    return this.continued.has(exchange);
  }
}
