import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import { closeTables, requireVisibleRows } from "./close-tables";
import type { Database, Tx } from "./connection";
import { takeLock } from "./locks";
import { resolvePackageFile } from "./package-file";
import { upgradeRequestKeys } from "./upgrade-request-keys";

/** The number of the migration whose work is `upgradeRequestKeys`, as in `0006_request_keys.sql`. */
const REQUEST_KEYS_MIGRATION = 6;

/** Drizzle identifies a migration by the time at which it was generated. */
async function listAppliedMigrations(tx: Tx): Promise<number[]> {
  const [journal] = await tx.execute(sql`select to_regclass('drizzle.__drizzle_migrations') is not null as present`);
  if (!journal?.present) return [];
  const rows = await tx.execute(sql`select created_at from drizzle.__drizzle_migrations`);
  return rows.map((row) => Number(row.created_at));
}

const OWN_DATABASE = "Nothing was changed. Give Prefixscope a database of its own.";
const DUPLICATE_TABLE = "42P07";

/**
 * Throws if the database has migrations that this version lacks. Every Drizzle application keeps its journal in the same table,
 * so they may be another program's. They are a newer Prefixscope's if they follow all of ours.
 */
function checkJournal(applied: number[], known: number[]): void {
  const unknown = applied.filter((migration) => !known.includes(migration));
  if (unknown.length === 0) return;
  const isNewer = known.every((migration) => applied.includes(migration)) && Math.min(...unknown) > Math.max(...known);
  throw new Error(
    isNewer
      ? "This database was written by a newer version of Prefixscope. Upgrade, or restore a backup from before."
      : `It holds another application's Drizzle migrations, in drizzle.__drizzle_migrations. ${OWN_DATABASE}`,
  );
}

function explainConflict(error: Error): never {
  const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
  throw code === DUPLICATE_TABLE ? new Error(`It holds another application's tables: ${message}. ${OWN_DATABASE}`) : error;
}

/**
 * Brings the database up to this version, in one transaction under a lock. So several servers can start together, a process that
 * is killed leaves the old schema whole, and no new table is visible before `closeTables` has protected it.
 */
export async function migrateDatabase(db: Database, migrationsFolder = resolvePackageFile("db/migrations")): Promise<void> {
  const known = readMigrationFiles({ migrationsFolder }).map((migration) => migration.folderMillis);
  await db.transaction(async (tx) => {
    await takeLock(tx, "migration");
    await requireVisibleRows(tx);
    const applied = await listAppliedMigrations(tx);
    checkJournal(applied, known);
    // A new database has no requests to upgrade.
    if (applied.length > 0 && applied.length <= REQUEST_KEYS_MIGRATION) await upgradeRequestKeys(tx);
    if (applied.length < known.length) await migrate(tx, { migrationsFolder }).catch(explainConflict);
    await closeTables(tx);
  });
}
