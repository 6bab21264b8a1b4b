import type { SQL } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { splitIntoBatches } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import type { RunEvidence } from "@/lib/protocol/results";
import { runTask } from "../runtime";

/** Sessions are analysed in batches of about this many requests, so that a page's query waits behind one batch at most. */
const BATCH_REQUESTS = 300;
/** The fixed cost of analysing a session, counted in requests. */
const SESSION_WEIGHT = 5;

/** Keyed by session id and revision. The cache ends with the process, so it never holds the results of another engine version. */
const cache = new LRUCache<string, RunEvidence>({ max: 5000 });
const makeCacheKey = ({ id, revision }: { id: string; revision: number }): string => `${id} ${revision}`;

/** A sample's log looks like a real log, and only its session's row marks it. So the engine's evidence is marked here. */
function markSynthetic(evidence: RunEvidence): RunEvidence {
  return {
    ...evidence,
    hasSynthetic: true,
    hasReal: false,
    opportunities: evidence.opportunities.map((trial) => ({ ...trial, synthetic: true })),
  };
}

/** Analyses the chosen sessions' requests. The stored summaries are not used, since a stale one could give a false all-clear. */
export async function loadSessionEvidence(chosen: SQL): Promise<RunEvidence[]> {
  const { id, revision, requests, sample } = sessions;
  const rows = await database().select({ id, revision, requests, sample }).from(sessions).where(chosen);
  const samples = new Set(rows.flatMap((row) => (row.sample ? row.id : [])));
  const found = rows.flatMap((row) => cache.get(makeCacheKey(row)) ?? []);
  const uncached = rows.filter((row) => !cache.has(makeCacheKey(row)));
  for (const batch of splitIntoBatches(uncached, BATCH_REQUESTS, (row) => row.requests + SESSION_WEIGHT)) {
    for (const { summary, ...session } of await runTask("summariseSessions", pluck(batch, "id"))) {
      const evidence = samples.has(session.id) ? markSynthetic(summary.evidence) : summary.evidence;
      cache.set(makeCacheKey(session), evidence);
      found.push(evidence);
    }
  }
  return found;
}
