import type { SQL } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { batches } from "@/db/bulk";
import { database } from "@/db/connection";
import { sessions } from "@/db/schema/sessions";
import { pluck } from "@/lib/base/maps";
import type { RunEvidence } from "@/lib/protocol/results";
import { runTask } from "../workers/tasks";

/** A page's own query waits behind at most one batch. */
const BATCH_REQUESTS = 300;
const SESSION_WEIGHT = 5;

/** By session and revision. It ends with the process, and so never outlives the engine that filled it. */
const cache = new LRUCache<string, RunEvidence>({ max: 5000 });
const keyOf = ({ id, revision }: { id: string; revision: number }): string => `${id} ${revision}`;

/** A sample's log looks like a real one. Only the store knows that it is none. */
function asSynthetic(evidence: RunEvidence): RunEvidence {
  return {
    ...evidence,
    hasSynthetic: true,
    hasReal: false,
    trials: evidence.trials.map((trial) => ({ ...trial, synthetic: true })),
  };
}

/** Read off the stored requests, so that no stale or pending summary can give an all-clear. */
export async function evidenceOfSessions(chosen: SQL): Promise<RunEvidence[]> {
  const { id, revision, requests, sample } = sessions;
  const rows = await database().select({ id, revision, requests, sample }).from(sessions).where(chosen);
  const samples = new Set(rows.flatMap((row) => (row.sample ? row.id : [])));
  const found = rows.flatMap((row) => cache.get(keyOf(row)) ?? []);
  const lacking = rows.filter((row) => !cache.has(keyOf(row)));
  for (const batch of batches(lacking, BATCH_REQUESTS, (row) => row.requests + SESSION_WEIGHT)) {
    for (const { summary, ...session } of await runTask("summariseSessions", pluck(batch, "id"))) {
      const evidence = samples.has(session.id) ? asSynthetic(summary.evidence) : summary.evidence;
      cache.set(keyOf(session), evidence);
      found.push(evidence);
    }
  }
  return found;
}
