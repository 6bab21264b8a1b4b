import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import type { Database, Tx } from "./connection";
import { takeLock } from "./locks";
import { packageFile } from "./package-file";

async function appliedMigrations(tx: Tx): Promise<number[]> {
  const [journal] = await tx.execute(sql`select to_regclass('drizzle.__drizzle_migrations') is not null as present`);
  if (!journal?.present) return [];
  const rows = await tx.execute(sql`select created_at from drizzle.__drizzle_migrations`);
  return rows.map((row) => Number(row.created_at));
}

/** In one transaction under a lock, so that servers can start together and a kill leaves the old schema. */
export async function migrateDatabase(db: Database): Promise<void> {
  const config = { migrationsFolder: packageFile("db/migrations") };
  const known = readMigrationFiles(config).map((migration) => migration.folderMillis);
  await db.transaction(async (tx) => {
    await takeLock(tx, "migration");
    const applied = await appliedMigrations(tx);
    if (applied.some((migration) => !known.includes(migration))) {
      throw new Error("This database was written by a newer version of Prefixscope. Upgrade, or restore a backup from before.");
    }
    if (applied.length < known.length) await migrate(tx, config);
  });
}
