import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** Debian keeps each version's programs here, off the path. */
const DEBIAN = "/usr/lib/postgresql";

/** Postgres and PgBouncer refuse to run as root, so root runs them as `nobody`. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** The path of `initdb`, `pgbouncer` or the like. Undefined where it is not installed. */
export function findPostgresProgram(name: string): string | undefined {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...versions.map((version) => join(DEBIAN, version, "bin")),
    ...(process.env.PATH ?? "").split(delimiter),
    "/usr/sbin",
  ];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

function createFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "prefixscope-test-"));
  if (USER) chownSync(folder, USER.uid, USER.gid);
  return folder;
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Resolves when the program's log matches `ready`. Its folder goes when it is stopped. */
async function startProgram(name: string, args: string[], folder: string, ready: RegExp) {
  const child = spawn(findPostgresProgram(name), args, { ...USER, cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "exit");
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (text) => {
      log += text;
      if (ready.test(log)) resolve();
    });
    ended.then(() => reject(new Error(`${name} did not start: ${log}`)), reject);
  });
  return {
    log: () => log,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    async stop() {
      child.kill("SIGCONT");
      child.kill("SIGQUIT");
      await ended;
      rmSync(folder, { recursive: true });
    },
  };
}

/** PgBouncer in transaction mode before the database at `databaseUrl`. Its `url` leads to the same database. */
export async function startPgBouncer(databaseUrl: string, poolSize = 20) {
  const [folder, port, target] = [createFolder(), await findFreePort(), new URL(databaseUrl)];
  writeFileSync(join(folder, "users"), `"${decodeURIComponent(target.username)}" "${decodeURIComponent(target.password)}"`);
  const settings = [
    "[databases]",
    `* = host=${target.hostname} port=${target.port || 5432}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = trust",
    "auth_file = users",
    "pool_mode = transaction",
    `default_pool_size = ${poolSize}`,
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  const running = await startProgram("pgbouncer", ["pgbouncer.ini"], folder, /process up/);
  return { ...running, url: Object.assign(new URL(databaseUrl), { host: `127.0.0.1:${port}` }).href };
}

/** A Postgres server that offers TLS with a self-signed certificate, and logs each connection. `rules` are its `pg_hba.conf`. */
export async function startTlsPostgres(rules: string) {
  const [folder, port] = [createFolder(), await findFreePort()];
  const run = (name: string, args: string) =>
    execFileSync(findPostgresProgram(name), args.split(" "), { ...USER, cwd: folder, stdio: "pipe" });
  run("initdb", "--pgdata data --username postgres --auth trust --encoding UTF8 --no-locale --no-sync");
  run(
    "openssl",
    "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout data/server.key -out data/server.crt",
  );
  writeFileSync(join(folder, "data/pg_hba.conf"), rules);
  const settings = ["ssl=on", "listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "log_connections=on"];
  const args = ["-D", "data", "-p", String(port), ...settings.flatMap((setting) => ["-c", setting])];
  const running = await startProgram("postgres", args, folder, /ready to accept connections/);
  return { ...running, url: `postgres://postgres@127.0.0.1:${port}/postgres`, certificate: join(folder, "data/server.crt") };
}
