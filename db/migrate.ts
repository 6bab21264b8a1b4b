import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import { closeTables, requireVisibleRows } from "./close-tables";
import type { Database, Tx } from "./connection";
import { takeLock } from "./locks";
import { packageFile } from "./package-file";

async function appliedMigrations(tx: Tx): Promise<number[]> {
  const [journal] = await tx.execute(sql`select to_regclass('drizzle.__drizzle_migrations') is not null as present`);
  if (!journal?.present) return [];
  const rows = await tx.execute(sql`select created_at from drizzle.__drizzle_migrations`);
  return rows.map((row) => Number(row.created_at));
}

const OWN_DATABASE = "Nothing was changed. Give Prefixscope a database of its own.";
const DUPLICATE_TABLE = "42P07";

/** Every Drizzle application keeps its journal in the same table. A newer Prefixscope's has all of ours, and then later ones. */
function checkJournal(applied: number[], known: number[]): void {
  const unknown = applied.filter((migration) => !known.includes(migration));
  if (unknown.length === 0) return;
  const newer = known.every((migration) => applied.includes(migration)) && Math.min(...unknown) > Math.max(...known);
  throw new Error(
    newer
      ? "This database was written by a newer version of Prefixscope. Upgrade, or restore a backup from before."
      : `It holds another application's Drizzle migrations, in drizzle.__drizzle_migrations. ${OWN_DATABASE}`,
  );
}

function explainConflict(error: Error): never {
  const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
  throw code === DUPLICATE_TABLE ? new Error(`It holds another application's tables: ${message}. ${OWN_DATABASE}`) : error;
}

/** In one transaction under a lock, so that servers can start together, a kill leaves the old schema, and no table is ever open. */
export async function migrateDatabase(db: Database, migrationsFolder = packageFile("db/migrations")): Promise<void> {
  const known = readMigrationFiles({ migrationsFolder }).map((migration) => migration.folderMillis);
  await db.transaction(async (tx) => {
    await takeLock(tx, "migration");
    await requireVisibleRows(tx);
    const applied = await appliedMigrations(tx);
    checkJournal(applied, known);
    if (applied.length < known.length) await migrate(tx, { migrationsFolder }).catch(explainConflict);
    await closeTables(tx);
  });
}
