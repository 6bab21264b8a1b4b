import crc from "crc-32";
import { type Database, database, type Tx } from "./connection";

/**
 * The advisory locks that coordinate writers, on one server or on several. Each is held until its transaction ends.
 *
 * The *store lock* is a readers-writer lock over all stored requests and sessions. Writers that only add rows hold it shared
 * (`withSharedStoreLock`), and also lock keys that stand for the requests they add. It is held exclusively
 * (`withExclusiveStoreLock`) to merge, delete, rename or tag sessions, to expire summaries, and to
 * commit or discard a staged upload.
 *
 * To rule out deadlocks, every transaction locks in this order: the store and the keys (advisory locks), content rows and
 * then session rows by id (row locks), and last the rollups (advisory), whose lock also covers changes to `session_starts`.
 * The embedded database has a single connection, so its transactions never overlap anyway.
 */

/** Postgres names a lock by two numbers. The first spells "pfxs" or "pfxt", to keep clear of other programs in the database. */
const NAMED_LOCKS = 0x70667873;
const KEY_LOCKS = NAMED_LOCKS + 1;
const LOCK_NUMBERS = { migration: 1, store: 2, rollups: 3 };

/**
 * Settings for a transaction that holds a lock. If its server freezes or is cut off, Postgres ends it after two minutes.
 * JIT is off because the planner overestimates the recursive queries over message chains, and compiling takes longer than they do.
 */
const SETTINGS = "set_config('idle_in_transaction_session_timeout', '2min', true), set_config('jit', 'off', true)";

export async function takeLock(tx: Tx, name: keyof typeof LOCK_NUMBERS): Promise<void> {
  await tx.execute(`select ${SETTINGS}, pg_advisory_xact_lock(${NAMED_LOCKS}, ${LOCK_NUMBERS[name]})`);
}

/** Runs `work` in a transaction that holds the store lock exclusively. Every other writer waits, so keep the work short. */
export function withExclusiveStoreLock<Result>(work: (tx: Tx) => Promise<Result>, db: Database = database()): Promise<Result> {
  return db.transaction(async (tx) => {
    await takeLock(tx, "store");
    return work(tx);
  });
}

/**
 * Runs `work` in a transaction that holds the store lock shared, and each of `keys` exclusively. Two such transactions run
 * concurrently unless they have a key in common.
 */
export function withSharedStoreLock<Result>(
  keys: Iterable<string>,
  work: (tx: Tx) => Promise<Result>,
  db: Database = database(),
): Promise<Result> {
  const keyNumbers = [...new Set(Array.from(keys, (key) => crc.str(key)))].sort((a, b) => a - b);
  return db.transaction(async (tx) => {
    // The numbers are inlined, because a statement without parameters saves a round trip. CASE makes the store lock come first.
    await tx.execute(`select ${SETTINGS}, case when pg_advisory_xact_lock_shared(${NAMED_LOCKS}, ${LOCK_NUMBERS.store}) is not null
      then (select count(pg_advisory_xact_lock(${KEY_LOCKS}, key)) from unnest('{${keyNumbers}}'::int[]) key) end`);
    return work(tx);
  });
}

/** Runs several reads on one consistent snapshot of the database, whatever is committed or deleted meanwhile. Takes no lock. */
export function readInSnapshot<Result>(read: (tx: Tx) => Promise<Result>, db: Database = database()): Promise<Result> {
  return db.transaction(read, { isolationLevel: "repeatable read", accessMode: "read only" });
}
