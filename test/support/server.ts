import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolvePackageFile } from "@/db/package-file";
import { createMigratedDatabase, type TestDatabase } from "./database";

export interface ServerOptions {
  /** Without one, the server gets its own, which `stop` removes. */
  database?: TestDatabase;
  /** More arguments of `serve`. */
  args?: string[];
  env?: Record<string, string>;
  /** The command's file, where it is not this clone's. */
  bin?: string;
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

const OWN_SETTINGS = /^(PREFIXSCOPE_|OIDC_|GITHUB_|PUBLIC_URL$|DATABASE_URL$|PORT$)/;

/** Starts the built command, free of the developer's own settings. */
export function spawnCommand(args: string[], env: Record<string, string> = {}, bin = resolvePackageFile("dist/cli.js")) {
  const inherited = Object.entries(process.env).filter(([name]) => !OWN_SETTINGS.test(name));
  const child = spawn(process.execPath, [bin, ...args], { env: { ...Object.fromEntries(inherited), ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      printed[name] += text;
    });
  }
  const ended = once(child, "close").then(([code]) => ({ code: code as number | null, ...printed }));
  return { child, printed, ended };
}

export function runCommand(args: string[], env: Record<string, string> = {}, input: string | Uint8Array = "") {
  const { child, ended } = spawnCommand(args, env);
  child.stdin.on("error", () => {}).end(input);
  return ended;
}

/** The built product on a free port. Run `npm run build` first. */
export async function startServer(options: ServerOptions = {}) {
  const database = options.database ?? (await createMigratedDatabase());
  const args = ["serve", "--port", "0", ...(options.args ?? [])];
  const { child, printed, ended } = spawnCommand(args, { ...database.env, ...options.env }, options.bin);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", () => {
      const address = /running at (\S+)\n/.exec(printed.stdout)?.[1];
      if (address) resolve(address);
    });
    void ended.then(({ stderr }) => reject(new Error(`The server did not start: ${stderr}`)));
  });

  /** `body` is the parsed reply, or its text where it is not JSON. */
  async function request(path: string, init: RequestInit & { json?: unknown } = {}) {
    const { json, ...rest } = init;
    const response = await fetch(url + path, {
      redirect: "manual",
      ...rest,
      ...(json !== undefined && { body: JSON.stringify(json), headers: { "content-type": "application/json", ...rest.headers } }),
    });
    const text = await response.text();
    const isJson = text !== "" && /^application\/json\b/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
  }

  return {
    url,
    database,
    pid: child.pid,
    request,
    output: () => printed.stdout + printed.stderr,
    upload: (log: BodyInit, name = "log.jsonl", headers: Record<string, string> = {}) =>
      request(`/api/imports?${new URLSearchParams({ name })}`, { method: "POST", body: log, headers }),
    /** Gives the exit status. */
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      const { code } = await ended;
      if (!options.database) await database.remove();
      return code;
    },
  };
}
