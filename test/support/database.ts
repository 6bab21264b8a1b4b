import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { openDatabase } from "@/db/open";
import { packageFile } from "@/db/package-file";

export interface TestDatabase {
  dataDir: string;
  /** Set where it is on a Postgres server. */
  url: string | undefined;
  /** Points a command at it. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

/** A Postgres server on which tests may create databases. Without it they use the embedded one. */
export const POSTGRES_URL = process.env.TEST_DATABASE_URL || undefined;

/** Initialising PGlite takes seconds, so it is done once and copied. */
async function template(): Promise<string> {
  const cache = packageFile("node_modules/.cache/prefixscope");
  const folder = join(cache, "postgres");
  if (existsSync(folder)) return folder;
  await mkdir(cache, { recursive: true });
  const draft = await mkdtemp(`${folder}-`);
  const { PGlite } = await import("@electric-sql/pglite");
  await (await PGlite.create(draft)).close();
  // Another test file may have finished first.
  await rename(draft, folder).catch(() => rm(draft, { recursive: true }));
  return folder;
}

export async function runSql(url: string, statement: string) {
  const client = postgres(url, { max: 1, onnotice: () => {} });
  try {
    return await client.unsafe(statement);
  } finally {
    await client.end();
  }
}

/** An empty database: on `serverUrl` where there is one, else embedded. */
export async function createDatabase(serverUrl: string | null = POSTGRES_URL ?? null): Promise<TestDatabase> {
  const dataDir = await mkdtemp(join(tmpdir(), "prefixscope-test-"));
  const name = `prefixscope_test_${randomUUID().replaceAll("-", "")}`;
  const url = serverUrl ? Object.assign(new URL(serverUrl), { pathname: name }).href : undefined;
  if (serverUrl) await runSql(serverUrl, `create database ${name}`);
  else await cp(await template(), join(dataDir, "postgres"), { recursive: true });
  return {
    dataDir,
    url,
    env: { PREFIXSCOPE_DATA: dataDir, DATABASE_URL: url ?? "" },
    async remove() {
      await rm(dataDir, { recursive: true, force: true });
      if (serverUrl) await runSql(serverUrl, `drop database if exists ${name} with (force)`);
    },
  };
}

/** Opens it in this process, so that `database()` works. An embedded one must have no server running on it. */
export async function withDatabase<Result>(testDatabase: TestDatabase, work: () => Promise<Result>): Promise<Result> {
  const open = await openDatabase(testDatabase);
  try {
    return await work();
  } finally {
    await open.close();
  }
}
