import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageFile } from "@/db/package-file";
import { type Traffic, writeTraffic } from "./traffic";

export const scratch = mkdtempSync(join(tmpdir(), "prefixscope-bench-"));
export const STANDARD: Traffic = { conversations: 8, turns: 161, form: "compact" };

export async function logOf(traffic: Traffic) {
  const path = join(scratch, Object.values(traffic).join("-"));
  if (!existsSync(path)) await writeTraffic(path, traffic);
  return { path, megabytes: statSync(path).size / 1e6 };
}

export function percentile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function msOf(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianMs(runs: number, work: (run: number) => unknown) {
  const times: number[] = [];
  for (let run = 0; run < runs; run++) times.push(await msOf(() => work(run)));
  return median(times);
}

const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** A whole process, with its start. `pipedFrom` is a file to send to its standard input through a pipe. */
export function runNode(args: string[], pipedFrom?: string) {
  const command = [process.execPath, "--import", REPORT_MEMORY, ...args];
  const [program, ...rest] = pipedFrom ? ["sh", "-c", 'cat "$0" | "$@"', pipedFrom, ...command] : command;
  const start = performance.now();
  const { stdout, stderr } = spawnSync(program, rest, { encoding: "utf8", maxBuffer: 1e9 });
  return { ms: performance.now() - start, megabytes: (Number(stderr) * 1024) / 1e6, stdout };
}

export const baselineMs = (path: string) => runNode([packageFile("test/bench/baseline.js"), path]).ms;

export function row(work: string, result: string) {
  console.log(`| ${work} | ${result} |`);
}

export const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
export const against = (ms: number, base: number) => `${seconds(ms)} against ${seconds(base)}: ${(ms / base).toFixed(2)}`;
