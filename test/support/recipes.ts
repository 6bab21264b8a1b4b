import { join } from "node:path";
import { describe, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import CODE from "@/lib/recipes/code.json";
import { listFrameworks, MANIFESTS } from "@/lib/recipes/frameworks";
import { LANGUAGES, type RecipeLanguage } from "@/lib/recipes/manifest";
import { runCommand } from "@/test/support/server";

export const PROGRAMS = resolvePackageFile("test/recipes");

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
  "reply-order": [/^reply_reshaped:thinking_moved$/],
  jsonb: [/^(tool_result|system)_changed:reserialised$/],
};

/** These recipes say what changed in a user's message, which a log cannot tell from any other. */
const EXPECTED_WITHOUT_FEATURE = {
  "litellm tools": [/^tools_changed:removed$/],
  "boto3-converse system-prompt": [/^system_changed:/],
  "boto3-converse tools": [/^tools_changed:removed$/],
  "boto3-converse reminders": [/^reminder_removed:block_not_stored$/],
};

/** These recipes start a new conversation from a summary, where the others have the API compact. */
const RESTARTING = ["boto3-converse trimming", "boto3-converse summarising"];

/** Declares a test for each recipe of one language. `interpreter` replaces the first word of each command. */
export function testRecipes(language: RecipeLanguage, interpreter: string, env: Record<string, string> = {}): void {
  const runs = listFrameworks(language).flatMap((framework) =>
    Object.entries(MANIFESTS[framework].programs?.runs ?? {}).map(([name, command]) => ({ name, framework, command })),
  );
  const resolveWord = (word: string): string => (word.startsWith("./") ? join(PROGRAMS, word) : word);

  describe.each(runs)("on $name", ({ framework, command: [, ...flags] }) => {
    const { programs, topics } = MANIFESTS[framework];
    test.for(Object.keys(topics))("%s fails with its cause and recipe, and passes once fixed", async (topic, { expect }) => {
      const [fingerprint, situation] = EXPECTED_WITHOUT_FEATURE[`${framework} ${topic}`] ?? EXPECTED[topic];
      const run = async (variant) => {
        const options = ["--json", "--call", "search", ...(situation === "compaction" ? ["--fill"] : [])];
        const words = [...flags, `./${framework}/${topic}.${variant}.${LANGUAGES[language].extension}`].map(resolveWord);
        const { code, stdout, stderr } = await runCommand(["test", ...options, "--", interpreter, ...words], {
          ...env,
          ...programs.env,
        });
        return { code, stderr, ...JSON.parse(stdout) };
      };
      const [broken, fixed] = await Promise.all([run("breaks"), run("fixed")]);

      const [finding] = broken.findings;
      expect(broken.code).toBe(1);
      expect(`${finding?.cause}:${finding?.kind}`, broken.stderr).toMatch(fingerprint);
      expect(finding.recipes).toContainEqual(expect.objectContaining({ framework, topic, code: CODE[framework].code[topic] }));

      expect(fixed.code, fixed.stderr).toBe(0);
      expect(fixed).toMatchObject({ status: "healthy", findings: [] });
      expect(fixed.requests.length).toBeGreaterThanOrEqual(16);
      if (RESTARTING.includes(`${framework} ${topic}`)) expect(fixed.conversations.length).toBeGreaterThan(1);
      else if (situation) expect(fixed.situations).toContainEqual(expect.objectContaining({ id: situation, covered: true }));
    });
  });
}
