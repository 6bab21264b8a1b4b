import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, type TestContext, test, vi } from "vitest";
import { createServerClient } from "@/db/server-client";
import { isRetryable } from "@/lib/server/errors";
import { createDatabase, POSTGRES_URL, runSql, type TestDatabase } from "@/test/support/database";
import { findPostgresProgram, startPgBouncer } from "@/test/support/postgres-programs";

const TIMEOUT = 1;
/** Longer than any statement may stay silent, even in a transaction that has already done work. */
const LONG_WORK = `select pg_sleep(${5 * TIMEOUT})`;

const outcomeOf = (work: Promise<unknown>) =>
  work.then(
    () => "done",
    (error) => (isRetryable(error) ? "unavailable" : error),
  );

/** The tests mostly wait, so they run side by side, each with its own lock. */
describe.runIf(POSTGRES_URL).concurrent("a statement on a Postgres server", () => {
  let store: TestDatabase;
  beforeAll(async () => {
    store = await createDatabase();
    vi.stubEnv("PREFIXSCOPE_DATABASE_TIMEOUT", String(TIMEOUT));
  });
  afterAll(async () => {
    vi.unstubAllEnvs();
    await store.remove();
  });

  function open({ onTestFinished }: TestContext, url = store.url, max?: number) {
    const client = createServerClient(url, { max });
    onTestFinished(() => client.end({ timeout: 0 }));
    return drizzle(client);
  }

  /** Resolves once the lock is held. The transaction then does long work. */
  function holdLock(db: ReturnType<typeof open>, lock: number) {
    return new Promise<{ outcome: Promise<unknown> }>((held) => {
      const outcome = outcomeOf(
        db.transaction(async (tx) => {
          await tx.execute(`select pg_advisory_xact_lock(${lock})`);
          held({ outcome });
          await tx.execute(LONG_WORK);
        }),
      );
    });
  }

  const takeLock = (db: ReturnType<typeof open>, lock: number) =>
    outcomeOf(db.transaction((tx) => tx.execute(`select pg_advisory_xact_lock(${lock})`)));

  /** A network path that can silently drop its open connections, as a failover does. New connections work. */
  async function lossyPath({ onTestFinished }: TestContext) {
    const target = new URL(store.url);
    const sockets: Socket[] = [];
    const proxy = createServer((near) => {
      const far = connect(Number(target.port || 5432), target.hostname);
      for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
      near.pipe(far).pipe(near);
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    });
    return {
      url: Object.assign(new URL(store.url), { host: `127.0.0.1:${(proxy.address() as AddressInfo).port}` }).href,
      lose: () => sockets.map((socket) => socket.unpipe().pause()),
    };
  }

  test("may run long in a transaction, and so may the wait for that transaction's lock", async (context) => {
    const db = open(context);
    const { outcome } = await holdLock(db, 1);
    expect(await Promise.all([outcome, takeLock(db, 1)])).toEqual(["done", "done"]);
  });

  test("gives up when no connection comes free, and the work that has them goes on", async (context) => {
    const db = open(context, store.url, 1);
    const { outcome } = await holdLock(db, 2);
    const outcomes = await Promise.all([outcome, takeLock(db, 2), outcomeOf(db.execute("select 1"))]);
    expect(outcomes).toEqual(["done", "unavailable", "unavailable"]);
  });

  test.runIf(findPostgresProgram("pgbouncer"))(
    "may run long while others fill the pooler, waiting for its lock",
    async (context) => {
      const pooler = await startPgBouncer(store.url, 2);
      context.onTestFinished(() => pooler.stop());
      const db = open(context, pooler.url);
      const { outcome } = await holdLock(db, 3);
      expect(await Promise.all([outcome, takeLock(db, 3)])).toEqual(["done", "unavailable"]);
    },
  );

  test.runIf(findPostgresProgram("pgbouncer"))("is cancelled through a pooler, which lives on", async (context) => {
    const pooler = await startPgBouncer(store.url);
    context.onTestFinished(() => pooler.stop());
    const db = open(context, pooler.url);
    const outcomes = await Promise.all(Array.from({ length: 8 }, () => outcomeOf(db.execute(LONG_WORK))));
    expect(outcomes).toEqual(Array(8).fill("unavailable"));
    expect(await outcomeOf(db.execute("select 1"))).toBe("done");
    expect(pooler.log()).toContain("successfully sent cancel request");
    expect(pooler.log()).not.toContain("unexpected eof");
  });

  test("gives up on a lock that another program left open, and leaves nothing waiting", async (context) => {
    const other = postgres(store.url, { max: 1 });
    context.onTestFinished(() => other.end());
    await other`select pg_advisory_lock(4)`;
    const db = open(context);
    const outcomes = await Promise.all([takeLock(db, 4), outcomeOf(db.execute("select pg_advisory_xact_lock(4)"))]);
    expect(outcomes).toEqual(["unavailable", "unavailable"]);
    const waiting = "select from pg_locks where locktype = 'advisory' and objid = 4 and not granted";
    expect(await runSql(store.url, waiting)).toHaveLength(0);
  });

  test("gives up on lost connections, and the next statement takes none of them", async (context) => {
    const path = await lossyPath(context);
    const db = open(context, path.url);
    await Promise.all([1, 2, 3].map(() => db.execute("select pg_sleep(0.1)")));
    path.lose();
    expect(await takeLock(db, 5)).toBe("unavailable");
    const [row] = await db.execute(`select '2026-01-02 03:04:05'::timestamp as time`);
    // The new connections parse as Drizzle expects.
    expect(row.time).toBe("2026-01-02 03:04:05");
  });

  test("gives up on a COMMIT that is lost", async (context) => {
    const path = await lossyPath(context);
    const committing = open(context, path.url).transaction(async (tx) => {
      await tx.execute("select 1");
      path.lose();
    });
    expect(await outcomeOf(committing)).toBe("unavailable");
  });

  test("is rolled back with its transaction or savepoint, and a swallowed error commits nothing", async (context) => {
    const db = open(context);
    await db.execute("create table notes (note text)");
    const add = (tx: Pick<typeof db, "execute">, note: string) => tx.execute(`insert into notes values ('${note}')`);
    await db.transaction(async (tx) => {
      await add(tx, "kept");
      await tx.transaction((inner) => add(inner, "nested").then(() => inner.execute("select 1 / 0"))).catch(() => {});
    });
    await expect(db.transaction((tx) => add(tx, "thrown").then(() => tx.rollback()))).rejects.toThrow();
    const swallowed = db.transaction((tx) => add(tx, "swallowed").then(() => tx.execute("select 1 / 0").catch(() => {})));
    await expect(swallowed).rejects.toThrow("division by zero");
    expect([...(await db.execute("select note from notes"))]).toEqual([{ note: "kept" }]);
  });
});
