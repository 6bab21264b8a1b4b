import { sql } from "drizzle-orm";
import { splitIntoBatches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { linkKeys, sessionRequests } from "@/db/schema/requests";
import type { Hash } from "@/lib/base/hash";
import { pluck } from "@/lib/base/maps";
import { type Grouping, groupRequests } from "@/lib/engine";
import type { LoggedRequest, RequestsWithContent } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { listCurrentRequests } from "../sessions/load-log";
import { loadRequests } from "../storage/load-requests";
import type { Matches } from "./matches";

/**
 * Finds the stored requests that an upload's requests may continue or be continued by (their *relatives*), without loading the
 * whole database.
 *
 * Each stored request is indexed in `link_keys` under hashes of what could tie another request to it, such as the signatures in
 * its reply. When turn 3 arrives and replays the reply to turn 2, one of its keys leads to the stored turn 2. A shared key is only
 * a lead: the candidates are loaded, and the engine decides which requests belong together.
 */

/** Thousands of requests can share a key: a session id, a stock opening, the reply "Done." Only the latest few are loaded. */
const REQUESTS_PER_KEY = 8;
/**
 * No key leads to a reply that was rewritten together with the message before it. Its session id does, but that id may be divided
 * among several sessions. So the engine is shown this many of the id's latest requests, to recognise the reply by its words.
 */
const REQUESTS_PER_ORPHAN = 200;

type PublishedRow = { requestId: number; sessionId: string };
type KeyHit = PublishedRow & { key: Hash };

/** The latest published requests under each link key. Staged and superseded rows are left out. */
export async function findByLinkKeys(tx: Tx, keys: Hash[], limitPerKey = REQUESTS_PER_KEY): Promise<KeyHit[]> {
  const hits: KeyHit[][] = [];
  for (const batch of splitIntoBatches(new Set(keys), 5000)) {
    const rows = await tx.execute<KeyHit>(sql`
      select wanted.key, hit.request_id::float8 as "requestId", hit.session_id as "sessionId"
      from unnest(${sql.param(batch)}::text[]) wanted(key), lateral (
        select published.* from ${linkKeys}, lateral (
          select request_id, session_id from ${sessionRequests} where request_id = ${linkKeys.requestId} and not superseded limit 1
        ) published
        where ${linkKeys.key} = wanted.key order by ${linkKeys.requestId} desc limit ${limitPerKey}
      ) hit`);
    hits.push(rows);
  }
  return hits.flat();
}

export class Relatives {
  /** The engine's grouping of the uploaded requests together with the relatives loaded so far. */
  grouping: Grouping;
  /** The session of each relative, and of each uploaded request that has a stored copy, as of the last `load`. */
  readonly sessionIds = new Map<LoggedRequest, string>();
  private readonly loadedByRowId = new Map<number, LoggedRequest>();
  private keyHits: KeyHit[] = [];

  constructor(
    private readonly log: RequestsWithContent,
    private readonly models: ModelTable,
  ) {
    this.grouping = groupRequests(log, models);
  }

  /**
   * Looks up the relatives of `fresh`, and updates `grouping` and `sessionIds`. Rows that an earlier call loaded are not read
   * again, so staging can do most of the work before the store is locked.
   */
  async load(tx: Tx, fresh: LoggedRequest[], matches: Matches): Promise<void> {
    this.sessionIds.clear();
    for (const [request, { sessionId }] of matches) this.sessionIds.set(request, sessionId);
    this.keyHits = [];

    const matchedRowIds = new Set(pluck([...matches.values()], "requestId"));
    const search = async (keys: Hash[], limitPerKey: number): Promise<void> => {
      const hits = await findByLinkKeys(tx, keys, limitPerKey);
      this.keyHits = this.keyHits.concat(hits);
      // A matched row is in the grouping already, as the uploaded request that duplicates it.
      const unmatched = hits.filter(({ requestId }) => !matchedRowIds.has(requestId));
      await this.addRows(tx, unmatched);
    };
    // Each search can replace `this.grouping`. Only an orphan, a request that still has no parent, has far keys.
    await search(fresh.flatMap(this.grouping.keys), REQUESTS_PER_KEY);
    await search(fresh.flatMap(this.grouping.farKeys), REQUESTS_PER_KEY);
    const orphans = fresh.filter((request) => this.grouping.farKeys(request).length > 0);
    await search(orphans.flatMap(this.grouping.sessionKeys), REQUESTS_PER_ORPHAN);

    const fullyLoadedIds = new Set<string>();
    for (;;) {
      const ids = [...this.findWeaklyTiedSessions(new Set(fresh))].filter((id) => !fullyLoadedIds.has(id));
      if (ids.length === 0) return;
      for (const id of ids) fullyLoadedIds.add(id);
      await this.addRows(tx, await listCurrentRequests(tx, ids));
    }
  }

  /** The relatives that the last `load` found published, and whose content is therefore stored. */
  get storedRequests(): LoggedRequest[] {
    return [...this.loadedByRowId.values()].filter((request) => this.sessionIds.has(request));
  }

  /** The link keys that led to one of these sessions in the last `load`. */
  listKeysLeadingTo(sessionIds: string[]): Set<Hash> {
    if (sessionIds.length === 0) return new Set();
    return new Set(this.keyHits.flatMap(({ key, sessionId }) => (sessionIds.includes(sessionId) ? key : [])));
  }

  /**
   * The stored sessions that must be loaded in full before the grouping can be trusted. A stored request that is loaded without
   * its real parent can be tied to a similar request instead (a *weak tie*). If that tie drew its session in, or joined two
   * sessions, the mistake would be permanent, because sessions never split.
   */
  private findWeaklyTiedSessions(fresh: Set<LoggedRequest>): Set<string> {
    const { weakTies, linkedGroups, groups } = this.grouping;
    const weaklyTied = new Set<string>();
    if (weakTies.length === 0) return weaklyTied;
    const joinedByLinks = this.mapToGroupSessions(linkedGroups, fresh);
    const joinedByLinksOrId = this.mapToGroupSessions(groups, fresh);

    for (const [child, parent] of weakTies) {
      const childSession = this.sessionIds.get(child);
      const parentSession = this.sessionIds.get(parent);
      // A tie between requests with the same session id adds nothing to what that id joins anyway.
      const hasSameId = child.sessionHint !== null && child.sessionHint === parent.sessionHint;
      const groupSessions = (hasSameId ? joinedByLinks : joinedByLinksOrId).get(child);
      if (!groupSessions || childSession === parentSession) continue;
      if (childSession === undefined && groupSessions.size <= 1) continue;
      if (childSession !== undefined) weaklyTied.add(childSession);
      if (parentSession !== undefined) weaklyTied.add(parentSession);
    }
    return weaklyTied;
  }

  /** Maps each request of a group that has a fresh request to the stored sessions in that group. */
  private mapToGroupSessions(groups: LoggedRequest[][], fresh: Set<LoggedRequest>): Map<LoggedRequest, Set<string>> {
    const groupSessions = new Map<LoggedRequest, Set<string>>();
    for (const group of groups) {
      if (!group.some((request) => fresh.has(request))) continue;
      const ids = new Set(group.flatMap((request) => this.sessionIds.get(request) ?? []));
      for (const request of group) groupSessions.set(request, ids);
    }
    return groupSessions;
  }

  private async addRows(tx: Tx, rows: PublishedRow[]): Promise<void> {
    const unseenIds = new Set(pluck(rows, "requestId").filter((id) => !this.loadedByRowId.has(id)));
    const unseen = await loadRequests(tx, [...unseenIds], this.log.content);
    for (const { requestId, sessionId } of rows) {
      const request = unseen.get(requestId);
      if (request) {
        // The engine prefers a parent in the same file to a similar request elsewhere, so each session poses as one file.
        this.loadedByRowId.set(requestId, { ...request, importId: sessionId, place: { ...request.place, file: sessionId } });
      }
      const relative = this.loadedByRowId.get(requestId);
      if (relative) this.sessionIds.set(relative, sessionId);
    }
    if (unseenIds.size > 0) this.regroup();
  }

  private regroup(): void {
    const inRowOrder = [...this.loadedByRowId].sort(([a], [b]) => a - b).map(([, request]) => request);
    this.grouping = groupRequests({ content: this.log.content, requests: [...inRowOrder, ...this.log.requests] }, this.models);
  }
}
