import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { resolvePackageFile } from "@/db/package-file";
import type { Traffic } from "./traffic";

export const scratch = mkdtempSync(join(tmpdir(), "prefixscope-bench-"));
export const STANDARD: Traffic = { conversations: 8, turns: 161, form: "compact" };

/** Logs are large, so each is on the disk only for the work that needs it. */
export async function withLog<T>(lines: Iterable<string>, work: (path: string, megabytes: number) => T) {
  const path = join(scratch, randomUUID());
  await pipeline(lines, createWriteStream(path));
  try {
    return await work(path, statSync(path).size / 1e6);
  } finally {
    rmSync(path);
  }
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

const REPORT_USAGE = 'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

/** A whole process, with its start. */
async function runNode(args: string[], input: Iterable<string> = []) {
  const start = performance.now();
  const child = spawn(process.execPath, ["--import", REPORT_USAGE, ...args], { env: { ...process.env, GITHUB_ACTIONS: "" } });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), pipeline(input, child.stdin)]);
  const usage = JSON.parse(stderr.trimEnd().split("\n").at(-1));
  const processorMs = (usage.userCPUTime + usage.systemCPUTime) / 1000;
  return { ms: performance.now() - start, processorMs, megabytes: (usage.maxRSS * 1024) / 1e6, stdout, stderr };
}

/** Of a file, or of lines that are piped in as they are made. Only the processor time of those leaves out their making. */
export async function runCheck(log: string | Iterable<string>) {
  const command = [resolvePackageFile("dist/cli.js"), "check", "--json"];
  const { stdout, ...run } = await (typeof log === "string" ? runNode([...command, log]) : runNode([...command, "-"], log));
  return { ...run, report: JSON.parse(stdout) };
}

/** With other options than `--json`. Returns what it printed. */
export const runCheckWith = (...args: string[]) => runNode([resolvePackageFile("dist/cli.js"), "check", ...args]);

/** The median of each figure that the runs give. */
export async function mediansOf(count: number, run: () => Promise<Record<string, number>>) {
  const runs = [];
  while (runs.length < count) runs.push(await run());
  return Object.fromEntries(Object.keys(runs[0]).map((figure) => [figure, median(runs.map((each) => each[figure]))]));
}

/** Resident megabytes, on Linux. */
export function memoryOf(pid: number) {
  const status = existsSync(`/proc/${pid}/status`) ? readFileSync(`/proc/${pid}/status`, "utf8") : "";
  const [now, peak] = [/VmRSS:\s*(\d+)/, /VmHWM:\s*(\d+)/].map((field) => (Number(field.exec(status)?.[1]) * 1024) / 1e6);
  return { now, peak };
}

export const baselineMs = async (path: string) => (await runNode([resolvePackageFile("test/bench/baseline.js"), path])).ms;

export function row(work: string, result: string) {
  console.log(`| ${work} | ${result} |`);
}

export const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
export const against = (ms: number, base: number) => `${seconds(ms)} against ${seconds(base)}: ${(ms / base).toFixed(2)}`;
