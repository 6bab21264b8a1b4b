import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { detectPlatform } from "@/lib/model/models";
import { OFFLINE_ENV } from "./python";
import { scratch } from "./scratch";

export interface PlatformClient {
  /** The agent's command, up to its habits. */
  command: string[];
  platform: string;
  /** How the logged URL of a turn ends, when it is not streamed and when it is. A client that cannot stream has one. */
  urlEnds: [whole: string, streamed?: string];
  userAgent: RegExp;
  /** What the client prints for a 400. */
  error: string;
  /** Habits that only some clients have. */
  habits?: string[];
  options?: string[];
  /** The library moves system-role messages into `system`. */
  hoistsSystemMessages?: boolean;
}

/** Runs a client's agent under `prefixscope test`, streamed and not: once appending only, and once editing its system prompt. */
export function testPlatformClient({
  command,
  platform,
  urlEnds,
  userAgent,
  error,
  habits = [],
  hoistsSystemMessages = false,
  options = ["--call", "search"],
}: PlatformClient) {
  function run(agentHabits: string[]) {
    const inScratch = scratch();
    const out = inScratch("run.jsonl");
    const args = ["test", "--json", "--blocks", "--out", out, ...options, "--", ...command, ...agentHabits];
    // The clients must not see the developer's cloud profiles or variables.
    const env = { ...OFFLINE_ENV, HOME: inScratch() };
    const settings = { env, cwd: inScratch(), encoding: "utf8", timeout: 50_000 } as const;
    const { status: code, stdout, stderr } = spawnSync(process.execPath, [resolvePackageFile("dist/cli.js"), ...args], settings);
    const lines = readFileSync(out, "utf8").trim().split("\n").filter(Boolean);
    return { code, stderr, report: JSON.parse(stdout), lines: lines.map((line) => JSON.parse(line)) };
  }

  const MODES = [
    { name: "whole", streaming: [], urlEnd: urlEnds[0] },
    { name: "streamed", streaming: ["stream"], urlEnd: urlEnds[1] },
  ].slice(0, urlEnds.length);

  test.each(MODES)("an agent that appends passes, $name", ({ streaming, urlEnd }) => {
    const { code, stderr, report, lines } = run([...streaming, ...habits]);
    expect(code, stderr).toBe(0);
    expect(report.status).toBe("healthy");
    expect(new Set(report.requests.at(-1).blocks.map(({ verdict }) => verdict))).toEqual(new Set(["valid"]));
    expect(report.requests.some(({ kind }) => kind === "count_tokens")).toBe(habits.includes("count"));
    const { request, prefixscope } = lines.at(-1);
    expect(decodeURIComponent(request.url).slice(-urlEnd.length)).toBe(urlEnd);
    expect(detectPlatform(request.url, prefixscope.model)).toBe(platform);
    expect(request.headers["user-agent"]).toMatch(userAgent);
  });

  test.each(MODES)("an agent that edits fails with its cause, $name", ({ streaming, urlEnd }) => {
    const { code, stderr, report } = run([...streaming, "edit"]);
    expect(code).toBe(1);
    expect(stderr).toContain(error);
    expect(stderr).toContain("bound to a different conversation");
    const breaks = report.findings.filter(({ severity }) => severity === "break");
    expect(breaks.map(({ cause }) => cause)).toEqual(["system_changed"]);
    const canUseSystemRole = !urlEnd.includes("converse") && !hoistsSystemMessages;
    expect(/"role":"system"/.test(JSON.stringify(breaks[0].fix).replace(/\\n|\\|\s/g, ""))).toBe(canUseSystemRole);
  });
}
