import { getHeapStatistics } from "node:v8";
import { LRUCache } from "lru-cache";
import type { Tx } from "@/db/connection";
import { computeHash } from "@/lib/base/hash";
import { getOrCreate, groupBy } from "@/lib/base/maps";
import { type CacheContext, type Examination, Examiner } from "@/lib/engine";
import { ContentStore } from "@/lib/log/content-store";
import { toLogGap } from "@/lib/log/gaps";
import type { LoggedRequest } from "@/lib/log/log";
import type { ModelTable } from "@/lib/model/models";
import { loadRequests } from "../storage/load-requests";
import type { Scope, Snapshot } from "./load-log";

/**
 * The analysis thread's cache of sessions and their examinations. Without it, every click on the session screen and every new
 * turn of a live session would load and analyse the whole session again.
 *
 * Nothing needs invalidating. Request rows never change, and each task first asks the database which rows the session has. If it
 * had rows 1 to 40 and now has 1 to 41, only row 41 is loaded, and the examiner appends it where it can.
 */

/** Past this size one examination can take a gigabyte, so only one is cached for the session. */
const HUGE_SESSION_REQUESTS = 20_000;
/** The weight of a request in the cache, apart from its content. Examining a request takes about 25 kB, however short it is. */
const BYTES_PER_REQUEST = 8 * 1024;
/** Caps the weight of a session's requests. Two huge sessions then do not fit together, but live sessions fit beside one. */
const MAX_SHARE_OF_CACHE = 0.6;

/** The requests of other sessions that a session's use of the prompt cache is compared with, and the ids of their rows. */
export interface Neighbourhood {
  rowIds: number[];
  context: CacheContext;
}

export interface LoadedRequest {
  request: LoggedRequest;
  content: ContentStore;
}

interface CachedExamination {
  examiner: Examiner;
  /** The rows of other sessions whose text `examination` holds. */
  neighbourRowIds: number[];
  snapshotHash: string;
  examination: Examination;
}

interface ExamineOptions {
  /** The model to predict for, in place of the logged ones. */
  target?: string;
  /** Set for a share link's snapshot. It gets a cache entry of its own, so the growing session keeps its examiner. */
  isFrozen?: boolean;
  /** Only for members. An examination without neighbours never shares an examiner with one that has them. */
  neighbourhood?: Neighbourhood;
}

/** For each store, one row of every session that was loaded into it. */
const firstRowIds = new WeakMap<ContentStore, Set<number>>();

export class LoadedSession {
  /** By row id. */
  readonly requests = new Map<number, LoggedRequest>();
  /** Has room for the current session with and without neighbours, a share link's snapshot, and a prediction for a model. */
  private readonly examinations = new LRUCache<string, CachedExamination>({ max: 4 });

  constructor(
    readonly content: ContentStore,
    private readonly models: ModelTable,
  ) {}

  /** The result is valid only until the next call, which may extend it in place. */
  examine({ scope, gaps }: Snapshot, { target, isFrozen = false, neighbourhood }: ExamineOptions = {}): Examination {
    const neighbourRowIds = neighbourhood?.rowIds ?? [];
    const snapshotHash = computeHash(JSON.stringify([scope, gaps, neighbourRowIds]));
    const cacheKey = `${isFrozen ? snapshotHash : "current"} ${neighbourRowIds.length > 0} ${target}`;
    const isHuge = scope.length > HUGE_SESSION_REQUESTS;
    if (isHuge && this.examinations.get(cacheKey)?.snapshotHash !== snapshotHash) this.examinations.clear();
    const cached = this.examinations.get(cacheKey);
    if (cached?.snapshotHash === snapshotHash) return cached.examination;

    // If the examiner throws half-way, it must not stay in the cache.
    this.examinations.delete(cacheKey);
    const examiner = cached?.examiner ?? new Examiner({ models: this.models, target });
    const log = {
      content: this.content,
      requests: scope.flatMap((rowId) => this.requests.get(rowId) ?? []),
      gaps: gaps.map((gap) => toLogGap(gap)),
    };
    const examination = examiner.examine(log, neighbourhood?.context);
    this.examinations.set(cacheKey, { examiner, neighbourRowIds, snapshotHash, examination });
    return examination;
  }

  /** At least one row of every session whose text this object holds: its own, those that share its store, and its neighbours. */
  listHeldRowIds(): number[] {
    const neighbourRowIds = [...this.examinations.values()].flatMap((cached) => cached.neighbourRowIds);
    return [...(firstRowIds.get(this.content) ?? []), ...neighbourRowIds];
  }
}

/** By session id. Sizes are bytes of content, and an examination takes a few times as many. */
const cache = new LRUCache<string, LoadedSession>({
  max: 64,
  maxSize: Math.floor(Math.min(getHeapStatistics().heap_size_limit, 4 * 2 ** 30) / 16),
  ttl: 10 * 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

function cacheSession(id: string, session: LoadedSession): void {
  const requestBytes = Math.min(session.requests.size * BYTES_PER_REQUEST, Math.ceil(MAX_SHARE_OF_CACHE * cache.maxSize));
  // The cache refuses a size of 0, and a size above its maximum.
  const size = Math.min(1 + session.content.bytes + requestBytes, cache.maxSize);
  // The cache weighs a value only when it is first set.
  cache.delete(id);
  cache.set(id, session, { size });
}

/** Returns each session with the rows of its scope loaded. Uncached sessions share a `ContentStore`, and are read together. */
export async function loadSessions(tx: Tx, scopes: Map<string, Scope>, models: ModelTable): Promise<Map<string, LoadedSession>> {
  const sharedContent = new ContentStore();
  const entries = [...scopes].map(([id, scope]) => {
    const session = cache.get(id) ?? new LoadedSession(sharedContent, models);
    return { id, session, missingRowIds: scope.filter((rowId) => !session.requests.has(rowId)) };
  });
  const incomplete = entries.filter(({ missingRowIds }) => missingRowIds.length > 0);

  for (const [content, group] of groupBy(incomplete, ({ session }) => session.content)) {
    const rowIds = group.flatMap(({ missingRowIds }) => missingRowIds);
    const newRowIds = group.flatMap(({ session, missingRowIds }) =>
      session.requests.size === 0 ? missingRowIds.slice(0, 1) : [],
    );
    for (const rowId of newRowIds) getOrCreate(firstRowIds, content, () => new Set()).add(rowId);
    const loaded = await loadRequests(tx, rowIds, content);
    for (const { id, session, missingRowIds } of group) {
      for (const rowId of missingRowIds) {
        const request = loaded.get(rowId);
        if (request) session.requests.set(rowId, request);
      }
      cacheSession(id, session);
    }
  }
  return new Map(entries.map(({ id, session }) => [id, session]));
}

export function findLoadedRequest(rowId: number): LoadedRequest | undefined {
  for (const { requests, content } of cache.values()) {
    const request = requests.get(rowId);
    if (request) return { request, content };
  }
  return undefined;
}

export const listCachedRowIds = (): number[] => [...cache.values()].flatMap((session) => session.listHeldRowIds());

/** Drops every cached session that holds the text of one of these rows. */
export function forgetCachedRows(rowIds: Set<number>): void {
  for (const [id, session] of [...cache]) if (session.listHeldRowIds().some((rowId) => rowIds.has(rowId))) cache.delete(id);
}
