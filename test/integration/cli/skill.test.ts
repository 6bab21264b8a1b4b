import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { SEVERITIES, STATUSES } from "@/lib/base/vocabulary";
import { TEST_SITUATION_IDS } from "@/lib/cli/test/run-options";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";

let skill: string;
beforeAll(async () => {
  skill = (await runCommand(["skill"])).stdout;
});

const listMatches = (text: string, pattern: RegExp) => [...new Set([...text.matchAll(pattern)].map(([, match]) => match))];

test("the skill keeps the rules of the Agent Skills specification", () => {
  const [, frontMatter, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(skill);
  expect(parse(frontMatter)).toEqual({
    // The name must be that of the skill's folder.
    name: "prefixscope",
    description: expect.stringMatching(/^[^<>]{1,1024}$/),
    compatibility: expect.stringMatching(/^.{1,500}$/),
  });
  expect(body.split("\n").length).toBeLessThan(100);
});

test("every command and flag that the skill names exists", async () => {
  const commands = listMatches(skill, /(?:^|`)prefixscope (\w+)/gm);
  expect(commands).toEqual(["test", "check", "compare"]);
  expect((await runCommand(["compare", "--help"])).stdout).toContain("<before> <after>");
  for (const command of ["test", "check"]) {
    const known = listMatches((await runCommand([command, "--help"])).stdout, /^ {2}(--[a-z-]+)/gm);
    const text = command === "test" ? skill : listMatches(skill, new RegExp(`(prefixscope ${command} [^\`\n]*)`, "g")).join(" ");
    const named = listMatches(text, /(--[a-z][a-z-]*)/g);
    expect(named.length).toBeGreaterThan(1);
    expect(known).toEqual(expect.arrayContaining(named));
  }
});

const API_WORDS = "system tools content cache_control max_tokens drop_block trigger keep".split(" ");

/** Lists each field by its own name, and with its parent's: `advice` and `fix.advice`. */
function listFields(value, parent = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => listFields(item, parent));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => [key, `${parent}.${key}`, ...listFields(member, key)]);
}

test("the skill's own command line gives a report with every field that the skill names", async () => {
  const path = scratch({ "agent.js": 'const system = "Question " + number + ".";\n' });
  const [line] = listMatches(skill, /^prefixscope (test .*) -- COMMAND$/gm);
  const flags = line.split(" ").map((word) => (word.endsWith(".jsonl") ? path(word) : word));
  const { code, stdout } = await runCommand([
    ...flags,
    "--source",
    path("."),
    "--",
    process.execPath,
    "test/support/sdk-agent.js",
    "edit",
  ]);
  const report = JSON.parse(stdout);
  expect([code, report.test.passed, report.gate.passed, report.findings[0].cause]).toEqual([1, false, false, "system_changed"]);

  const lead = { file: "", line: 1, reason: "", code: "", guess: false, dependency: "" } satisfies Required<SourceLead>;
  const known = [...listFields(report), ...listFields(lead), ...API_WORDS, ...SEVERITIES, ...STATUSES, ...TEST_SITUATION_IDS];
  const named = listMatches(skill, /`([a-z][\w.]*)`/g);
  expect(named).toContain("fix.betaHeaders");
  expect(named.filter((name) => !known.includes(name))).toEqual([]);
});
