import { sql } from "drizzle-orm";
import { database, type Tx } from "./connection";

/** Advisory locks are named by two numbers. The first spells "pfxs", to keep clear of other programs in the database. */
const NAMESPACE = 0x70667873;
const LOCKS = { migration: 1, store: 2 };

/**
 * Held until the transaction ends. A server that freezes or is cut off while it holds the lock loses it after two minutes.
 * The embedded database has one connection, so there every transaction is alone anyway.
 */
export async function takeLock(tx: Tx, name: keyof typeof LOCKS): Promise<void> {
  await tx.execute(
    sql.raw(`select set_config('idle_in_transaction_session_timeout', '2min', true),
      pg_advisory_xact_lock(${NAMESPACE}, ${LOCKS[name]})`),
  );
}

/** Whatever stages, publishes, merges, deletes or collects runs in here, one at a time across all servers. Keep it short. */
export function withStoreLock<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
  return database().transaction(async (tx) => {
    await takeLock(tx, "store");
    return work(tx);
  });
}

/** Reads that must fit together, whatever is published or deleted meanwhile. */
export function inSnapshot<Result>(read: (tx: Tx) => Promise<Result>): Promise<Result> {
  return database().transaction(read, { isolationLevel: "repeatable read", accessMode: "read only" });
}
