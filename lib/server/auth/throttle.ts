import { like, sql } from "drizzle-orm";
import { database } from "@/db/connection";
import { signInAttempts } from "@/db/schema/auth";
import { formatCount } from "@/lib/base/words";
import { ActionError } from "../errors";
import { ADDRESS_HEADER } from "../guard";
import { hashToken } from "../secret-token";

const WINDOW = sql`interval '15 minutes'`;

const makeAccountPrefix = (email: string): string => `account:${hashToken(email)}:`;

/**
 * The attempts allowed in a window: for one account from one network address, for one address, and for one account. They are
 * counted in this order and a refusal stops the counting, so one address cannot lock an account for everybody else.
 */
function listLimits(email: string, address: string): [key: string, limit: number][] {
  return [
    [makeAccountPrefix(email) + address, 5],
    [`address:${address}`, 50],
    [makeAccountPrefix(email), 100],
  ];
}

/** Throws if this attempt is over the limit. */
async function countAttempt(key: string, limit: number): Promise<void> {
  const { count: attempts, resetsAt } = signInAttempts;
  const [row] = await database()
    .insert(signInAttempts)
    .values({ key, count: 1, resetsAt: sql`now() + ${WINDOW}` })
    .onConflictDoUpdate({
      target: signInAttempts.key,
      set: {
        count: sql`case when ${resetsAt} <= now() then 1 else ${attempts} + 1 end`,
        resetsAt: sql`case when ${resetsAt} <= now() then now() + ${WINDOW} else ${resetsAt} end`,
      },
    })
    .returning();
  if (!row || row.count <= limit) return;
  const minutes = Math.max(1, Math.ceil((row.resetsAt.getTime() - Date.now()) / 60_000));
  throw new ActionError(429, "throttled", `Too many wrong passwords. Try again in ${formatCount(minutes, "minute")}.`);
}

export async function clearAttempts(email: string): Promise<void> {
  await database()
    .delete(signInAttempts)
    .where(like(signInAttempts.key, `${makeAccountPrefix(email)}%`));
}

/**
 * Runs `attempt`, which verifies a password, under the rate limits. The attempt is counted before it runs, so that parallel
 * guesses cannot outrun the count. A right password takes the count back.
 */
export async function runThrottled<Result>(email: string, headers: Headers, attempt: () => Promise<Result>): Promise<Result> {
  const limits = listLimits(email, headers.get(ADDRESS_HEADER) ?? "unknown");
  for (const [key, limit] of limits) await countAttempt(key, limit);
  const result = await attempt();
  const keys = limits.map(([key]) => key);
  await database()
    .update(signInAttempts)
    .set({ count: sql`case when ${signInAttempts.key} = ${keys[0]} then 0 else greatest(${signInAttempts.count} - 1, 0) end` })
    .where(sql`${signInAttempts.key} in ${keys}`);
  return result;
}
