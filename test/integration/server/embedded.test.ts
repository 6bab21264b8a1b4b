import { closeSync, readSync } from "node:fs";
import { sql } from "drizzle-orm";
import { expect, onTestFinished, test, vi } from "vitest";
import { database } from "@/db/connection";
import { lockFolder } from "@/db/folder-lock";
import { isDiskFull, isRetryable } from "@/lib/server/errors";
import { createDatabase, POSTGRES_URL, withDatabase } from "@/test/support/database";
import { scratch } from "@/test/support/scratch";

test("the lock's file is open for reading, which Windows asks of a file that is appended to and locked", async () => {
  const folder = scratch()("data");
  const lock = await lockFolder(folder);
  expect(readSync(lock, Buffer.alloc(1))).toBe(0);
  await expect(lockFolder(folder)).rejects.toThrow("in use by another Prefixscope");
  closeSync(lock);
  closeSync(await lockFolder(folder));
});

test.skipIf(POSTGRES_URL)("after a fatal error of any kind it starts again, with its commits and no more", async () => {
  const store = await createDatabase();
  onTestFinished(() => store.remove());
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());

  await withDatabase(store, async () => {
    await database().execute(sql`create table notes as select 'committed' as note`);
    const doomed = database().transaction(async (tx) => {
      await tx.execute(sql`insert into notes values ('open')`);
      await tx.execute(sql`set exit_on_error = on`);
      await tx.execute(sql`select 1 / 0`);
    });
    await expect(doomed).rejects.toThrow();
    const meanwhile = await database()
      .execute(sql`select 1`)
      .catch((error) => error);
    expect([isRetryable(meanwhile), isDiskFull(meanwhile)]).toEqual([true, false]);
    const notes = async () => [...(await database().execute(sql`select note from notes`))];
    await expect.poll(notes, { timeout: 30_000 }).toEqual([{ note: "committed" }]);
  });
  expect(log.mock.calls.flat()).toEqual([
    expect.stringContaining("stopped unexpectedly"),
    expect.stringContaining("running again"),
  ]);
});
