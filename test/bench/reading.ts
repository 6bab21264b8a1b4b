import assert from "node:assert";
import { rmSync } from "node:fs";
import { packageFile } from "@/db/package-file";
import { against, baselineMs, logOf, median, row, runNode, STANDARD } from "./measure";
import type { Traffic } from "./traffic";

const RUNS = 5;

/** A fast wrong answer is no result. */
function check(traffic: Traffic, path: string, piped = false) {
  const run = runNode([packageFile("dist/cli.js"), "check", "--json", piped ? "-" : path], piped ? path : undefined);
  const { requests, findings } = JSON.parse(run.stdout);
  assert.equal(requests.length, traffic.conversations * traffic.turns);
  assert.equal(findings.filter(({ cause }) => cause === "system_changed").length, Math.ceil(traffic.conversations / 4));
  return run;
}

export async function reading() {
  const many = { ...STANDARD, conversations: 100, turns: 43 };
  const forms: Traffic[] = [
    STANDARD,
    { ...STANDARD, form: "spaced" },
    many,
    { ...many, form: "spaced" },
    { ...STANDARD, form: "har" },
  ];
  for (const traffic of forms) {
    const { path, megabytes } = await logOf(traffic);
    const lines = traffic.form === "har" ? (await logOf(STANDARD)).path : path;
    // In turns, so that a slow spell of the machine falls on both.
    const runs = Array.from({ length: RUNS }, () => ({ base: baselineMs(lines), ...check(traffic, path) }));
    const [ms, base, memory] = ["ms", "base", "megabytes"].map((figure) => median(runs.map((run) => run[figure])));
    row(
      `\`check\`, ${traffic.conversations} conversations, ${traffic.form}, ${megabytes.toFixed(0)} MB`,
      `${against(ms, base)}; ${memory.toFixed(0)} MB of memory`,
    );
  }
}

export async function tenfold() {
  const traffic = { ...STANDARD, conversations: 10 * STANDARD.conversations };
  const [small, large] = [await logOf(STANDARD), await logOf(traffic)];
  const once = median(Array.from({ length: RUNS }, () => check(STANDARD, small.path, true).ms));
  const { ms, megabytes } = check(traffic, large.path, true);
  rmSync(large.path);
  row(
    `\`check\`, ten times the conversations, ${(large.megabytes / 1000).toFixed(1)} GB piped`,
    `${against(ms, once)}; ${megabytes.toFixed(0)} MB of memory`,
  );
}
