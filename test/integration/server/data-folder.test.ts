import { chmodSync, cpSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { database } from "@/db/connection";
import { openDatabase } from "@/db/open";
import { agentLog } from "@/test/support/agent-log";
import { createDatabase, POSTGRES_URL, type TestDatabase, withDatabase } from "@/test/support/database";
import { volatileDisk } from "@/test/support/power-cut";
import { scratch } from "@/test/support/scratch";
import { startServer } from "@/test/support/server";
import { query } from "@/test/support/stored";

const embeddedAt = (dataDir: string): TestDatabase => ({
  dataDir,
  url: undefined,
  env: { PREFIXSCOPE_DATA: dataDir },
  remove: async () => {},
});

async function newDatabase() {
  const store = await createDatabase();
  onTestFinished(() => store.remove());
  return store;
}

describe.runIf(!POSTGRES_URL && process.platform === "linux")("after a power cut", () => {
  const PATH = "made/for/data";
  const requestsIn = async (disk: string) => (await query(embeddedAt(join(disk, PATH)), "select from session_requests")).length;

  async function start(disk: ReturnType<typeof volatileDisk>) {
    const server = await startServer({ database: embeddedAt(join(disk.folder, PATH)), env: disk.env });
    onTestFinished(() => server.stop("SIGKILL"));
    expect((await server.upload(agentLog({ name: "synced", turns: 3 }))).status).toBe(201);
    return server;
  }

  test("a new data folder has its first upload, from the write-ahead log and after a checkpoint", async () => {
    const disk = volatileDisk();
    const server = await start(disk);
    const afterCommit = disk.afterPowerCut();
    await server.stop();
    expect([await requestsIn(afterCommit), await requestsIn(disk.afterPowerCut())]).toEqual([3, 3]);
  }, 120_000);

  test("a folder that was copied in is whole, and an upload whose sync failed was not acknowledged", async () => {
    const disk = volatileDisk();
    cpSync((await newDatabase()).dataDir, join(disk.folder, PATH), { recursive: true });
    const server = await start(disk);
    disk.breakSync();
    const refused = await server.upload(agentLog({ name: "unsynced", turns: 2 }));
    expect(refused).toMatchObject({ status: 503, body: { error: { code: "database_unavailable" } } });
    await server.stop("SIGKILL");
    expect(await requestsIn(disk.afterPowerCut())).toBe(3);
  }, 120_000);
});

describe.runIf(!POSTGRES_URL && process.platform !== "win32")("in a data folder that others can read", () => {
  const modeOf = (path: string) => statSync(path).mode & 0o777;
  const allIn = (folder: string) => [folder, ...readdirSync(folder, { recursive: true }).map((name) => join(folder, name))];

  test("the database becomes private, and the user's other files stay as they are", async () => {
    const store = await newDatabase();
    const folder = join(store.dataDir, "postgres");
    const notes = join(store.dataDir, "notes.txt");
    writeFileSync(notes, "mine");
    for (const path of allIn(store.dataDir)) chmodSync(path, statSync(path).isDirectory() ? 0o755 : 0o644);
    const link = join(folder, "link");
    symlinkSync(notes, link);

    const readable = await withDatabase(store, async () => {
      await database().execute("select pg_switch_wal(); create table later (id int)");
      // pg_internal.init is a cache of the catalogue that each start writes anew.
      return allIn(folder).filter((path) => path !== link && !path.endsWith("pg_internal.init") && modeOf(path) & 0o077);
    });
    expect(readable).toEqual([]);
    expect(readFileSync(join(folder, ".gitignore"), "utf8")).toBe("*\n");
    expect([modeOf(store.dataDir), modeOf(notes)]).toEqual([0o755, 0o644]);
  });

  test("the user's own folder named postgres is refused, and left alone", async () => {
    const path = scratch({ "postgres/init.sql": "" });
    chmodSync(path("postgres"), 0o755);
    await expect(openDatabase({ dataDir: path() })).rejects.toThrow("holds files that are no database");
    expect([readdirSync(path("postgres")), modeOf(path("postgres"))]).toEqual([["init.sql"], 0o755]);
  });
});
