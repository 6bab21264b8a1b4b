import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { read } from "./read";
import { scratch } from "./scratch";
import { spawnCommand } from "./server";

/** `prefixscope record` in front of this upstream, until the test ends. */
export async function recordingOf(upstream: string, args: string[] = [], env: Record<string, string> = {}) {
  const out = scratch()("log.jsonl");
  const { child, printed, ended } = spawnCommand(["record", "--upstream", upstream, "--port", "0", "--out", out, ...args], env);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  await expect.poll(() => printed.stdout, { timeout: 20_000 }).toContain("ANTHROPIC_BASE_URL=");
  return {
    url: /ANTHROPIC_BASE_URL=(\S+)/.exec(printed.stdout)[1],
    out,
    printed,
    child,
    ended,
    async finish() {
      child.kill("SIGINT");
      expect((await ended).code).toBe(0);
      return read(readFileSync(out));
    },
  };
}
