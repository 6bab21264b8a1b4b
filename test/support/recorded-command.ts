import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { loopback, messagesApi } from "./loopback-api";
import { scratch } from "./scratch";

/** A server on loopback until the test ends. By default it is the simulated API of an account that lets mismatches pass. */
export async function startUpstream(handler = messagesApi("old")) {
  const upstream = await loopback(handler);
  onTestFinished(upstream.close);
  return upstream;
}

/** Starts `prefixscope record` in a folder of its own, with none of the developer's addresses, keys, proxies or files. */
export function spawnRecord(args: string[], env: Record<string, string> = {}, path = scratch()) {
  const child = spawn(process.execPath, [resolvePackageFile("dist/cli.js"), "record", ...args], {
    cwd: path(),
    env: { PATH: process.env.PATH, HOME: path(), ANTHROPIC_API_KEY: "dummy-key", ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      printed[name] += text;
    });
  }
  const ended = once(child, "close").then(([code]) => ({ code, path, ...printed }));
  return { child, printed, ended };
}

export const runRecord = (...args: Parameters<typeof spawnRecord>) => spawnRecord(...args).ended;
