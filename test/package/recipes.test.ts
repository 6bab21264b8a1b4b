import { execSync } from "node:child_process";
import { join } from "node:path";
import { beforeAll, describe, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import CODE from "@/lib/recipes/code.json";
import { MANIFESTS } from "@/lib/recipes/frameworks";
import { LANGUAGES } from "@/lib/recipes/manifest";
import { runCommand } from "@/test/support/server";

const PROGRAMS = resolvePackageFile("test/recipes");

/** For each topic: the breaking program's finding, and the situation that the fixed program must still go through. */
const EXPECTED = {
  "system-prompt": [/^system_changed:/, "instruction_change"],
  tools: [/^tools_changed:removed$/, "late_tool"],
  pruning: [/^(turns_removed:tool_calls_pruned|tool_result_changed:cleared)$/, "compaction"],
  trimming: [/^history_truncated:turns$/, "compaction"],
  summarising: [/^history_summarised:turns$/, "compaction"],
  reminders: [/^reminder_removed:system_removed$/, "instruction_change"],
  context: [/^reminder_removed:not_stored$/],
  reasoning: [/^thinking_stripped:$/],
  jsonb: [/^(tool_result|system)_changed:reserialised$/],
};

function resolveWord(word: string): string {
  if (word === "node") return process.execPath;
  return word.startsWith("./") ? join(PROGRAMS, word) : word;
}

const RUNS = Object.entries(MANIFESTS).flatMap(([framework, manifest]) =>
  Object.entries(manifest.programs.runs).map(([name, command]) => ({ name, framework, manifest, command })),
);

beforeAll(() => {
  const installs = new Set(Object.values(MANIFESTS).map(({ programs }) => programs.install));
  for (const install of installs) execSync(install, { cwd: PROGRAMS, stdio: "pipe" });
});

describe.each(RUNS)("on $name", ({ framework, manifest: { language, programs, topics }, command }) => {
  test.for(Object.keys(topics))("%s fails with its cause and recipe, and passes once fixed", async (topic, { expect }) => {
    const [fingerprint, situation] = EXPECTED[topic];
    const run = async (variant) => {
      const options = ["--json", "--call", "search", ...(situation === "compaction" ? ["--fill"] : [])];
      const program = [...command, `./${framework}/${topic}.${variant}.${LANGUAGES[language].extension}`].map(resolveWord);
      const { code, stdout, stderr } = await runCommand(["test", ...options, "--", ...program], programs.env);
      return { code, stderr, ...JSON.parse(stdout) };
    };
    const [broken, fixed] = await Promise.all([run("breaks"), run("fixed")]);

    const [finding] = broken.findings;
    expect(broken.code).toBe(1);
    expect(`${finding.cause}:${finding.kind}`).toMatch(fingerprint);
    expect(finding.recipes).toMatchObject([{ framework, topic, code: CODE[framework].code[topic] }]);

    expect(fixed.code, fixed.stderr).toBe(0);
    expect(fixed).toMatchObject({ status: "healthy", findings: [] });
    expect(fixed.requests.length).toBeGreaterThanOrEqual(16);
    if (situation) expect(fixed.situations).toContainEqual(expect.objectContaining({ id: situation, covered: true }));
  });
});
