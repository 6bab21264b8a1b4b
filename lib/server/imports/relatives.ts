import { sql } from "drizzle-orm";
import { batches } from "@/db/bulk";
import type { Tx } from "@/db/connection";
import { linkKeys, sessionRequests } from "@/db/schema/requests";
import { type Grouping, groupRequests } from "@/lib/engine";
import type { Hash } from "@/lib/model/content-store";
import type { Log, LoggedRequest } from "@/lib/model/log";
import { serverModels } from "../models";
import { loadRequests } from "../storage/load-requests";
import type { Matches } from "./matches";

/** A key can be common to thousands of requests: a session id, a stock opening, the reply "Done." The latest few stand for all. */
const REQUESTS_PER_KEY = 8;

type Hit = { key: Hash; requestId: number; sessionId: string };

async function findByKeys(tx: Tx, keys: Hash[]): Promise<Hit[]> {
  const hits: Hit[][] = [];
  for (const batch of batches(new Set(keys), 5000)) {
    const rows = await tx.execute<Hit>(sql`
      select wanted.key, hit.request_id::float8 as "requestId", hit.session_id as "sessionId"
      from unnest(${sql.param(batch)}::text[]) wanted(key), lateral (
        select published.* from ${linkKeys}, lateral (
          select request_id, session_id from ${sessionRequests} where request_id = ${linkKeys.requestId} and not superseded limit 1
        ) published
        where ${linkKeys.key} = wanted.key order by ${linkKeys.requestId} desc limit ${REQUESTS_PER_KEY}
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

  constructor(private readonly log: Log) {
    this.grouping = groupRequests(log, serverModels());
  }

  /** Loads and groups only what an earlier call has not, so most of the work can be done before the store is locked. */
  async update(tx: Tx, fresh: LoggedRequest[], matches: Matches): Promise<void> {
    const own = new Set([...matches.values()].map(({ requestId }) => requestId));
    this.hits = [];
    // Far keys are many, and are needed only by a request for which the near ones found no parent.
    for (const reach of ["keys", "farKeys"] as const) {
      const hits = await findByKeys(tx, fresh.flatMap(this.grouping[reach]));
      this.hits = this.hits.concat(hits);
      const unseen = new Set(hits.map(({ requestId }) => requestId).filter((id) => !own.has(id) && !this.loaded.has(id)));
      for (const [id, request] of await loadRequests(tx, [...unseen], this.log.content)) this.loaded.set(id, request);
      if (unseen.size > 0) this.regroup();
    }

    this.sessionOf.clear();
    for (const [request, { sessionId }] of matches) this.sessionOf.set(request, sessionId);
    for (const { requestId, sessionId } of this.hits) {
      const relative = this.loaded.get(requestId);
      if (relative) this.sessionOf.set(relative, sessionId);
    }
  }

  /** The keys by which these sessions can be found already. */
  keysLeadingTo(sessionIds: string[]): Set<Hash> {
    return new Set(this.hits.flatMap(({ key, sessionId }) => (sessionIds.includes(sessionId) ? key : [])));
  }

  private regroup(): void {
    const stored = [...this.loaded].sort(([a], [b]) => a - b).map(([, request]) => request);
    this.grouping = groupRequests({ content: this.log.content, requests: [...stored, ...this.log.requests] }, serverModels());
  }
}
