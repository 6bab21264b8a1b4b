import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { loopback } from "@/test/support/loopback-api";

/** The built wrapper on workerd, the runtime of Cloudflare Workers, where a request's timers and fetches end with it. */

const FOLDER = resolvePackageFile("test/workers");
const SOON = { timeout: 20_000 };

let workerd: string;
beforeAll(() => {
  execSync("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline", { cwd: FOLDER, stdio: "pipe" });
  workerd = createRequire(`${FOLDER}/`)("workerd").default;
});

const namesIn = (body: Buffer): string[] => [...String(body).matchAll(/"content":"(\w+)"/g)].map(([, name]) => name);

/** One stub is the API and the dashboard. It never ends the call `endless`, or an upload of the call `stuck` alone. */
async function startWorker(socket: string) {
  const stored = new Set<string>();
  const stub = await loopback(({ url }, response, body) => {
    const names = namesIn(body);
    if (url.includes("/v1/messages")) return names[0] === "endless" ? response.write("event: ping\n") : response.end("{}");
    if (String(names) === "stuck") return;
    setTimeout(() => {
      for (const name of response.destroyed ? [] : names) stored.add(name);
      response.writeHead(201).end("{}");
    }, 100);
  });
  const args = ["serve", "config.capnp", "--control-fd=3", `--external-addr=stub=${new URL(stub.url).host}`];
  const child = spawn(workerd, args, { cwd: FOLDER, env: {}, stdio: ["ignore", "inherit", "inherit", "pipe"] });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    stub.close();
    await exited;
  });
  for await (const line of createInterface({ input: child.stdio[3] })) {
    const event = JSON.parse(line);
    const call = async (query: string) => (await fetch(`http://127.0.0.1:${event.port}/?${query}`)).json();
    if (event.socket === socket) return { call, stored, stub };
  }
  throw new Error("workerd did not start.");
}

describe.each(["current", "older"])("with a compatibility date that is %s", (socket) => {
  test("overlapping requests that flush in waitUntil all reach the dashboard, and so does a later one", async () => {
    const { call, stored, stub } = await startWorker(socket);
    await call("name=first");
    await expect.poll(() => stub.received.length, { interval: 5, ...SOON }).toBe(2);
    await Promise.all([call("name=second"), call("name=third")]);
    await expect.poll(() => [...stored].sort(), SOON).toEqual(["first", "second", "third"]);
    expect(await call("name=later&flush")).toEqual({ dropped: 0, waiting: 0 });
    expect(stored).toContain("later");
  });

  test("a call and an upload that ended with their requests are delivered by the next flush", async () => {
    const { call, stored } = await startWorker(socket);
    await call("name=stuck&linger");
    await call("name=endless&abandon");
    expect(await call("name=next&flush")).toEqual({ dropped: 0, waiting: 0 });
    expect([...stored].sort()).toEqual(["endless", "next", "stuck"]);
  });
});
