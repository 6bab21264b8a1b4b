import { and, eq, isNull, lt, type SQL, sql } from "drizzle-orm";
import { anyOf } from "@/db/bulk";
import { database } from "@/db/connection";
import { withStoreLock } from "@/db/locks";
import { importHolds, imports } from "@/db/schema/imports";
import { requests } from "@/db/schema/requests";
import { deleteRequests } from "../storage/garbage-collection";

async function discard(which: SQL): Promise<void> {
  const unpublished = and(which, isNull(imports.publishedAt));
  if ((await database().$count(imports, unpublished)) === 0) return;
  await withStoreLock(async (tx) => {
    const ids = (await tx.select({ id: imports.id }).from(imports).where(unpublished)).map(({ id }) => id);
    const holds = await tx.select({ hashes: importHolds.hashes }).from(importHolds).where(anyOf(importHolds.importId, ids));
    await tx.delete(imports).where(anyOf(imports.id, ids));
    await deleteRequests(
      tx,
      anyOf(requests.importId, ids),
      holds.flatMap(({ hashes }) => hashes),
    );
  });
}

/** Removes all that an import staged. One that was published after all stays. */
export function discardImport(importId: string): Promise<void> {
  return discard(eq(imports.id, importId));
}

export async function isDiscarded(importId: string): Promise<boolean> {
  return (await database().$count(imports, eq(imports.id, importId))) === 0;
}

/** For imports whose server died, or lost the database before it could clean up. */
export function discardAbandonedImports(): Promise<void> {
  return discard(lt(imports.aliveAt, sql`now() - interval '5 minutes'`));
}
