import { createHash, randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres from "postgres";
import { openDatabase } from "@/db/open";
import { resolvePackageFile } from "@/db/package-file";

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

type Schema = "blank" | "migrated";

const TEMPLATES = resolvePackageFile("node_modules/.cache/prefixscope");

/** Changes whenever a migration, the code that applies it, or PGlite's version does. */
function digestDatabaseCode(): string {
  const digest = createHash("sha256").update(readFileSync(resolvePackageFile("package-lock.json")));
  for (const entry of readdirSync(resolvePackageFile("db"), { recursive: true, withFileTypes: true })) {
    if (entry.isFile()) digest.update(readFileSync(join(entry.parentPath, entry.name)));
  }
  return digest.digest("hex").slice(0, 12);
}

/** Initialising and migrating PGlite takes seconds, so each is done once and the folder is copied. Returns that folder. */
async function prepareTemplate(schema: Schema): Promise<string> {
  const name = schema === "blank" ? "blank" : `migrated-${digestDatabaseCode()}`;
  const dataDir = join(TEMPLATES, name);
  if (existsSync(dataDir)) return join(dataDir, "postgres");

  await mkdir(TEMPLATES, { recursive: true });
  const draft = await mkdtemp(join(TEMPLATES, "draft-"));
  if (schema === "blank") {
    const { PGlite } = await import("@electric-sql/pglite");
    await (await PGlite.create(join(draft, "postgres"))).close();
  } else {
    await cp(await prepareTemplate("blank"), join(draft, "postgres"), { recursive: true });
    await (await openDatabase({ dataDir: draft })).close();
    const outdated = readdirSync(TEMPLATES).filter((other) => other.startsWith("migrated-") && other !== name);
    for (const other of outdated) await rm(join(TEMPLATES, other), { recursive: true, force: true });
  }
  // Another test file may have finished first.
  await rename(draft, dataDir).catch(() => rm(draft, { recursive: true }));
  return join(dataDir, "postgres");
}

export async function runSql(url: string, statement: string) {
  const client = postgres(url, { max: 1, onnotice: () => {} });
  try {
    return await client.unsafe(statement);
  } finally {
    await client.end();
  }
}

/** A database with no tables, for tests that need a first start: on `serverUrl` where there is one, else embedded. */
export const createDatabase = (serverUrl: string | null = POSTGRES_URL ?? null) => create(serverUrl, "blank");

/** A database with no data. An embedded one is migrated already; on a Postgres server the first start does that quickly. */
export const createMigratedDatabase = (serverUrl: string | null = POSTGRES_URL ?? null) => create(serverUrl, "migrated");

async function create(serverUrl: string | null, schema: Schema): Promise<TestDatabase> {
  const dataDir = await mkdtemp(join(tmpdir(), "prefixscope-test-"));
  const name = `prefixscope_test_${randomUUID().replaceAll("-", "")}`;
  const url = serverUrl ? Object.assign(new URL(serverUrl), { pathname: name }).href : undefined;
  if (serverUrl) await runSql(serverUrl, `create database ${name}`);
  else await cp(await prepareTemplate(schema), join(dataDir, "postgres"), { recursive: true });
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
