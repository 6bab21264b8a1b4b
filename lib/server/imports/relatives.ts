import { sql } from "drizzle-orm";
import { batches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { linkKeys, sessionRequests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import { type Grouping, groupRequests } from "@/lib/engine";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import { serverModels } from "../models";
import { currentRequests } from "../sessions/load-log";
import { loadRequests } from "../storage/load-requests";
import type { Matches } from "./matches";

/** A key can be common to thousands of requests: a session id, a stock opening, the reply "Done." The latest few stand for all. */
const REQUESTS_PER_KEY = 8;
/**
 * No key leads to a reply that was rewritten together with the message before it. Its session id does, but that may be divided
 * among several sessions. So the engine is shown this many of the id's latest requests, to recognise the reply by its words.
 */
const REQUESTS_PER_ORPHAN = 200;

type Row = { requestId: number; sessionId: string };
type Hit = Row & { key: Hash };

export async function findByKeys(tx: Tx, keys: Hash[], perKey = REQUESTS_PER_KEY): Promise<Hit[]> {
  const hits: Hit[][] = [];
  for (const batch of batches(new Set(keys), 5000)) {
    const rows = await tx.execute<Hit>(sql`
      select wanted.key, hit.request_id::float8 as "requestId", hit.session_id as "sessionId"
      from unnest(${sql.param(batch)}::text[]) wanted(key), lateral (
        select published.* from ${linkKeys}, lateral (
          select request_id, session_id from ${sessionRequests} where request_id = ${linkKeys.requestId} and not superseded limit 1
        ) published
        where ${linkKeys.key} = wanted.key order by ${linkKeys.requestId} desc limit ${perKey}
      ) hit`);
    hits.push(rows);
  }
  return hits.flat();
}

/** An import's requests among the stored ones that they may link to. A shared key is only a lead: the engine decides. */
export class Relatives {
  grouping: Grouping;
  /** The stored session of each request in the grouping that has one. */
  readonly sessionOf = new Map<LoggedRequest, string>();
  private readonly loaded = new Map<number, LoggedRequest>();
  private hits: Hit[] = [];

  constructor(private readonly log: RequestsWithContent) {
    this.grouping = groupRequests(log, serverModels());
  }

  /** Loads and groups only what an earlier call has not, so most of the work can be done before the store is locked. */
  async update(tx: Tx, fresh: LoggedRequest[], matches: Matches): Promise<void> {
    const own = new Set([...matches.values()].map(({ requestId }) => requestId));
    this.sessionOf.clear();
    for (const [request, { sessionId }] of matches) this.sessionOf.set(request, sessionId);

    this.hits = [];
    // Far keys are many, and are needed only by a request for which the near ones found no parent.
    const searches: [(request: LoggedRequest) => Hash[], number][] = [
      [(request) => this.grouping.keys(request), REQUESTS_PER_KEY],
      [(request) => this.grouping.farKeys(request), REQUESTS_PER_KEY],
      [(request) => (this.grouping.farKeys(request).length > 0 ? this.grouping.sessionKeys(request) : []), REQUESTS_PER_ORPHAN],
    ];
    for (const [keysOf, perKey] of searches) {
      const hits = await findByKeys(tx, fresh.flatMap(keysOf), perKey);
      this.hits = this.hits.concat(hits);
      await this.add(
        tx,
        hits.filter(({ requestId }) => !own.has(requestId)),
      );
    }

    const whole = new Set<string>();
    for (;;) {
      const doubted = [...this.doubtedSessions(new Set(fresh))].filter((id) => !whole.has(id));
      if (doubted.length === 0) return;
      for (const id of doubted) whole.add(id);
      await this.add(tx, await currentRequests(tx, doubted));
    }
  }

  /** Rows that are published, as of the last update. */
  get stored(): LoggedRequest[] {
    return [...this.loaded.values()].filter((request) => this.sessionOf.has(request));
  }

  /** The keys by which these sessions can be found already. */
  keysLeadingTo(sessionIds: string[]): Set<Hash> {
    return new Set(this.hits.flatMap(({ key, sessionId }) => (sessionIds.includes(sessionId) ? key : [])));
  }

  /**
   * A stored request that is seen without its own parent can take a like request for it, and sessions never split.
   * So before a weak tie draws a session in or joins two, they are read whole.
   */
  private doubtedSessions(fresh: Set<LoggedRequest>): Set<string> {
    const { weakTies } = this.grouping;
    if (weakTies.length === 0) return new Set();
    const byLinks = this.findSessionsBeside(this.grouping.linkedGroups, fresh);
    const byLinksOrId = this.findSessionsBeside(this.grouping.groups, fresh);
    const doubted = weakTies.flatMap(([follower, followed]) => {
      const [from, to] = [this.sessionOf.get(follower), this.sessionOf.get(followed)];
      // A tie within one session id brings no session to that id that it does not have already.
      const isWithinId = follower.sessionHint !== null && follower.sessionHint === followed.sessionHint;
      const sessions = (isWithinId ? byLinks : byLinksOrId).get(follower);
      const matters = sessions && from !== to && (from !== undefined || sessions.size > 1);
      return matters ? [from, to].filter((id) => id !== undefined) : [];
    });
    return new Set(doubted);
  }

  /** For each request that is grouped with a fresh one, the stored sessions of its group. */
  private findSessionsBeside(groups: LoggedRequest[][], fresh: Set<LoggedRequest>): Map<LoggedRequest, Set<string>> {
    const beside = new Map<LoggedRequest, Set<string>>();
    for (const group of groups.filter((requests) => requests.some((request) => fresh.has(request)))) {
      const sessions = new Set(group.flatMap((request) => this.sessionOf.get(request) ?? []));
      for (const request of group) beside.set(request, sessions);
    }
    return beside;
  }

  private async add(tx: Tx, rows: Row[]): Promise<void> {
    const unseen = new Set(pluck(rows, "requestId").filter((id) => !this.loaded.has(id)));
    const stored = await loadRequests(tx, [...unseen], this.log.content);
    for (const { requestId, sessionId } of rows) {
      const request = stored.get(requestId);
      // A session counts as one file here, so that a parent in it beats a like request in another.
      if (request) this.loaded.set(requestId, { ...request, importId: sessionId, place: { ...request.place, file: sessionId } });
      const relative = this.loaded.get(requestId);
      if (relative) this.sessionOf.set(relative, sessionId);
    }
    if (unseen.size > 0) this.regroup();
  }

  private regroup(): void {
    const stored = [...this.loaded].sort(([a], [b]) => a - b).map(([, request]) => request);
    this.grouping = groupRequests({ content: this.log.content, requests: [...stored, ...this.log.requests] }, serverModels());
  }
}
