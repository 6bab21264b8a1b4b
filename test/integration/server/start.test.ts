import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { database } from "@/db/connection";
import { createDatabase, POSTGRES_URL, withDatabase } from "@/test/support/database";
import { runCommand, startServer, type TestServer } from "@/test/support/server";

async function refusal(args: string[], env: Record<string, string>) {
  const { code, stderr } = await runCommand(["serve", "--port", "0", ...args], env);
  expect(code).toBe(2);
  expect(stderr.trimEnd().split("\n")).toHaveLength(1);
  return stderr;
}

describe("beside a running server", () => {
  let server: TestServer;
  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(() => server.stop());

  test("health answers on loopback", async () => {
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(await server.request("/api/health")).toMatchObject({ status: 200, body: { status: "ok" } });
  });

  test("a busy port gets one line", async () => {
    const { port } = new URL(server.url);
    expect(await refusal(["--port", port], server.database.env)).toContain(`Port ${port} is in use`);
  });

  test.skipIf(POSTGRES_URL)("a data folder in use gets one line", async () => {
    expect(await refusal([], server.database.env)).toContain("is in use by another Prefixscope");
  });
});

test("an unreachable database gets one line without the password", async () => {
  const gone = await startServer();
  await gone.stop();
  const { host } = new URL(gone.url);
  const line = await refusal([], { DATABASE_URL: `postgres://me:hunter2@${host}/logs` });
  expect(line).toContain(`Cannot use the database at ${host}/logs`);
  expect(line).not.toContain("hunter2");
  expect(await refusal([], { DATABASE_URL: "me:hunter2" })).toContain("DATABASE_URL must look like");
});

test("a database from a newer version is refused", async () => {
  const newer = await createDatabase();
  onTestFinished(() => newer.remove());
  await withDatabase(newer, () =>
    database().execute(sql`insert into drizzle.__drizzle_migrations (hash, created_at) values ('later', 9999999999999)`),
  );
  expect(await refusal([], newer.env)).toContain("newer version of Prefixscope");
});

test.skipIf(POSTGRES_URL)("a first start that was killed half-way is made again", async () => {
  const torn = await createDatabase();
  onTestFinished(() => torn.remove());
  const dataDir = join(torn.dataDir, "fresh");
  await withDatabase({ ...torn, dataDir }, async () => {});
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);

  rmSync(join(dataDir, "postgres"), { recursive: true });
  mkdirSync(join(dataDir, "postgres.new"));
  writeFileSync(join(dataDir, "postgres.new", "PG_VERSION"), "");
  const rows = await withDatabase({ ...torn, dataDir }, () =>
    database().execute(sql`select count(*)::int as count from sessions`),
  );
  expect([...rows]).toEqual([{ count: 0 }]);
});

test("600 concurrent queries and transactions each get their own answer", async () => {
  const busy = await createDatabase();
  onTestFinished(() => busy.remove());
  const numbers = Array.from({ length: 600 }, (_, n) => n);
  const answers = await withDatabase(busy, () =>
    Promise.all(
      numbers.map(async (n) => {
        const query = sql`select ${n}::int as n, repeat('x', ${n * 100}) as padding`;
        const [row] = n % 3 ? await database().execute(query) : await database().transaction((tx) => tx.execute(query));
        return row?.n;
      }),
    ),
  );
  expect(answers).toEqual(numbers);
});
