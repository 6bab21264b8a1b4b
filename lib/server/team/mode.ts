import { database } from "@/db/connection";
import { createBatcher } from "../batcher";
import { getPublicOrigin, isLoopback } from "../guard";
import { getRuntime } from "../runtime";

export async function hasAccounts(): Promise<boolean> {
  return (await database().execute("select 1 from users limit 1")).length > 0;
}

/** Concurrent requests share one query. The query starts after all of them have arrived, so none gets a stale answer. */
const hasAccountsBatched = createBatcher<void, boolean>({
  async processBatch(callers) {
    const answer = await hasAccounts();
    return callers.map(() => answer);
  },
  failsWholeBatch: () => true,
});

/**
 * Whether sign-in is required. It is once the database has an account, with or without `--team`. A server in local mode checks
 * on every request, because another server on the same database can create the first account at any time.
 */
export async function isTeamMode(): Promise<boolean> {
  const runtime = getRuntime();
  if (!runtime.isTeam && (await hasAccountsBatched())) runtime.isTeam = true;
  return runtime.isTeam;
}

/** Whether links to this server can open on another machine. */
export function isReachableByOthers(): boolean {
  const origin = getPublicOrigin();
  return !isLoopback(origin ? new URL(origin).hostname : getRuntime().host);
}
