import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createServerClient } from "@/db/server-client";
import { agentLog } from "@/test/support/agent-log";
import { createDatabase, POSTGRES_URL, runSql } from "@/test/support/database";
import { findPostgresProgram, startTlsPostgres } from "@/test/support/postgres-programs";
import { runCommand, startServer } from "@/test/support/server";

const ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

/** Whether a transaction, and a statement outside any, are encrypted. */
async function usesTls(url: string) {
  const client = createServerClient(url);
  try {
    const [[inside], [lone]] = await Promise.all([client.begin((tx) => tx.unsafe(ENCRYPTED)), client.unsafe(ENCRYPTED)]);
    expect(inside).toEqual(lone);
    return lone.ssl;
  } finally {
    await client.end();
  }
}

describe.runIf(POSTGRES_URL && findPostgresProgram("initdb") && findPostgresProgram("openssl"))("TLS to Postgres", () => {
  let postgres: Awaited<ReturnType<typeof startTlsPostgres>>;
  beforeAll(async () => {
    postgres = await startTlsPostgres("hostssl template1 all 127.0.0.1/32 reject\nhost all all 127.0.0.1/32 trust\n");
  });
  afterAll(() => postgres.stop());

  test.each([
    ["", "", true],
    ["?application_name=mine", "", true],
    ["?sslmode=disable", "", false],
    ["?ssl=false", "", false],
    ["", "disable", false],
    ["?sslmode=require", "disable", true],
    ["?sslmode=verify-full&sslrootcert=CERTIFICATE", "", true],
  ])("with %j in the URL and PGSSLMODE=%j, it is used: %s", async (query, mode, used) => {
    vi.stubEnv("PGSSLMODE", mode);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await usesTls(postgres.url + query.replace("CERTIFICATE", postgres.certificate))).toBe(used);
  });

  test("a mode that checks the certificate is not weakened", async () => {
    await expect(usesTls(`${postgres.url}?sslmode=verify-full`)).rejects.toThrow("self-signed");
    vi.stubEnv("PGSSLMODE", "verify-full");
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(usesTls(postgres.url)).rejects.toThrow("self-signed");
  });

  test("a server that offers it and then refuses it is reached without, unless a mode asks for it", async () => {
    const url = postgres.url.replace(/postgres$/, "template1");
    expect(await usesTls(url)).toBe(false);
    await expect(usesTls(`${url}?sslmode=require`)).rejects.toThrow("pg_hba.conf");
  });

  test("a server without it is reached, unless a mode asks for it", async ({ skip }) => {
    skip((await runSql(POSTGRES_URL, "show ssl"))[0].ssl === "on");
    expect(await usesTls(POSTGRES_URL)).toBe(false);
    await expect(usesTls(Object.assign(new URL(POSTGRES_URL), { search: "sslmode=require" }).href)).rejects.toThrow("SSL");
  });

  test("every connection of a server, its threads and an admin command has it", async () => {
    const database = await createDatabase(postgres.url);
    onTestFinished(() => database.remove());
    const server = await startServer({ database });
    onTestFinished(() => server.stop());
    expect((await server.upload(agentLog({ name: "private", turns: 3 }))).body.sessions).toMatchObject([{ status: "healthy" }]);
    expect((await runCommand(["admin", "list"], database.env)).stderr).toContain("has no accounts");

    const logins = () => postgres.log().match(/connection authorized: .*database=prefixscope_test.*/g) ?? [];
    await expect.poll(() => logins().length).toBeGreaterThanOrEqual(4);
    expect(logins().filter((line) => !line.includes("SSL enabled"))).toEqual([]);
  });
});
