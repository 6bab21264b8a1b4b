import { getHeapStatistics } from "node:v8";
import { LRUCache } from "lru-cache";
import type { Tx } from "@/db/connection";
import { hashOf } from "@/lib/base/hash";
import { type Examination, Examiner } from "@/lib/engine";
import { ContentStore } from "@/lib/log/content-store";
import { toLogGap } from "@/lib/log/gaps";
import type { LoggedRequest } from "@/lib/log/log";
import { serverModels } from "../models";
import { loadRequests } from "../storage/load-requests";
import type { Scope, Snapshot } from "./load-log";

/** Above this, one examination can take a gigabyte, so a session never has two. Only an old session or a huge one is so large. */
const HUGE_REQUESTS = 20_000;
/** What a request weighs in the cache beside its content. An examination takes about 25 kB for it, however short it is. */
const REQUEST_BYTES = 8 * 1024;

/** The rows of a session that this thread has read. Rows never change, so nothing here goes stale. */
export class LoadedSession {
  readonly requests = new Map<number, LoggedRequest>();
  /** The session as it is, as a share link has it, and for a target model. */
  private readonly examinations = new LRUCache<string, { examiner: Examiner; scope: string; examination: Examination }>({
    max: 3,
  });

  constructor(readonly content: ContentStore) {}

  requestsIn(scope: Scope): LoggedRequest[] {
    return scope.flatMap((id) => this.requests.get(id) ?? []);
  }

  /** The result holds until the next call. Only the session as it is can grow, so a `fixed` scope is kept apart. */
  examine({ scope: rowIds, gaps }: Snapshot, { target, fixed = false }: { target?: string; fixed?: boolean } = {}): Examination {
    const scope = hashOf(JSON.stringify([rowIds, gaps]));
    const key = `${fixed && scope} ${target}`;
    if (rowIds.length > HUGE_REQUESTS && this.examinations.get(key)?.scope !== scope) this.examinations.clear();
    const known = this.examinations.get(key);
    if (known?.scope === scope) return known.examination;
    this.examinations.delete(key);
    const examiner = known?.examiner ?? new Examiner({ models: serverModels(), target });
    const examination = examiner.examine({
      content: this.content,
      requests: this.requestsIn(rowIds),
      gaps: gaps.map((gap) => toLogGap(gap)),
    });
    this.examinations.set(key, { examiner, scope, examination });
    return examination;
  }
}

/** Sized in bytes of content. An examination takes a few times as many. */
const cache = new LRUCache<string, LoadedSession>({
  max: 64,
  maxSize: Math.floor(Math.min(getHeapStatistics().heap_size_limit, 4 * 2 ** 30) / 16),
  ttl: 10 * 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

/** Reads only the rows that are not cached, and those of all unseen sessions in one go. */
export async function loadSessions(tx: Tx, scopes: Map<string, Scope>): Promise<Map<string, LoadedSession>> {
  const common = new ContentStore();
  const sessions = new Map([...scopes.keys()].map((id) => [id, cache.get(id) ?? new LoadedSession(common)]));
  for (const content of new Set([...sessions.values()].map((session) => session.content))) {
    const lacking = [...sessions]
      .filter(([, session]) => session.content === content)
      .map(([id, session]) => ({ id, session, rowIds: scopes.get(id)?.filter((rowId) => !session.requests.has(rowId)) ?? [] }))
      .filter(({ rowIds }) => rowIds.length > 0);
    if (lacking.length === 0) continue;

    const loaded = await loadRequests(
      tx,
      lacking.flatMap(({ rowIds }) => rowIds),
      content,
    );
    for (const { id, session, rowIds } of lacking) {
      for (const rowId of rowIds) {
        const request = loaded.get(rowId);
        if (request) session.requests.set(rowId, request);
      }
      // Two huge sessions do not fit together, but live sessions do not push out a huge one, which is slow to examine again.
      const size = 1 + content.bytes + Math.min(session.requests.size * REQUEST_BYTES, Math.ceil(0.6 * cache.maxSize));
      // The cache weighs a value only when it is first set. The largest session still has to fit.
      cache.delete(id);
      cache.set(id, session, { size: Math.min(size, cache.maxSize) });
    }
  }
  return sessions;
}
