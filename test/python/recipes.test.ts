import { join } from "node:path";
import { expect, test } from "vitest";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { PROGRAMS, testRecipes } from "@/test/support/recipes";
import { runCommand } from "@/test/support/server";

// Every program imports `scenario.py` from the folder above its own.
const ENV = { ...OFFLINE_ENV, PYTHONPATH: PROGRAMS, PYTHONDONTWRITEBYTECODE: "1" };

testRecipes("python", findPython(), ENV);

async function runLiteLlmOnBedrock(program: string, route = "bedrock") {
  const args = ["test", "--json", "--call", "search", "--", findPython(), join(PROGRAMS, `litellm/${program}.py`)];
  const { code, stdout } = await runCommand(args, { ...ENV, RECIPE_MODEL: `${route}/us.anthropic.claude-fable-5-1` });
  return { code, ...JSON.parse(stdout) };
}

// LiteLLM has other code for Bedrock, which adds no beta header by itself.
test.each(["system-prompt", "pruning", "trimming"])("LiteLLM's recipe for %s passes on Bedrock too", async (topic) => {
  expect(await runLiteLlmOnBedrock(`${topic}.fixed`)).toMatchObject({ code: 0, status: "healthy", findings: [] });
});

test.each(["bedrock/invoke", "bedrock/converse"])("LiteLLM's own edit is named on %s", async (route) => {
  const { findings } = await runLiteLlmOnBedrock("system-prompt.breaks", route);
  expect(findings[0].message).toContain("most likely LiteLLM's edit");
});
