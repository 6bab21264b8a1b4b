import { execSync } from "node:child_process";
import { beforeAll, describe, test } from "vitest";
import { packageFile } from "@/db/package-file";
import CODE from "@/lib/recipes/code.json";
import { FRAMEWORK_IDS } from "@/lib/recipes/frameworks";
import { TOPICS } from "@/lib/recipes/topics";
import { runCommand } from "@/test/support/server";

const PROGRAMS = packageFile("test/recipes");

/** The finding of each breaking program, and what its fixed one must still go through, so that no fix passes by doing nothing. */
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

const NO_TRACING = { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };

const RUNS = [
  ...FRAMEWORK_IDS.map((framework) => ({ name: framework, framework, nodeArgs: [] })),
  { name: "ai-sdk 7", framework: "ai-sdk", nodeArgs: ["--import", `${PROGRAMS}/on-ai-sdk-7.js`] },
];

beforeAll(() => {
  execSync("npm ci --ignore-scripts --no-audit --no-fund --prefer-offline", { cwd: PROGRAMS, stdio: "pipe" });
});

describe.each(RUNS)("on $name", ({ framework, nodeArgs }) => {
  test.for(TOPICS)("%s fails with its cause and recipe, and passes once fixed", async (topic, { expect }) => {
    const [fingerprint, situation] = EXPECTED[topic];
    const run = async (variant) => {
      const options = ["--json", "--call", "search", ...(situation === "compaction" ? ["--fill"] : [])];
      const program = [process.execPath, ...nodeArgs, `${PROGRAMS}/${framework}/${topic}.${variant}.js`];
      const { code, stdout, stderr } = await runCommand(["test", ...options, "--", ...program], NO_TRACING);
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
