import { expect, test } from "vitest";
import { Agent, changeDate } from "@/test/support/conversation";
import { runCommand } from "@/test/support/server";

async function checkEdit(userAgent: string, edit, options: string[] = []): Promise<string> {
  const agent = new Agent();
  agent.request = { headers: { "user-agent": userAgent } };
  const { stdout } = await runCommand(["check", ...options, "-"], {}, String(agent.turn().edit(edit).turn().log));
  return stdout;
}

test("an edit with no recipe says so, and suggests no flag", async () => {
  const stdout = await checkEdit("Anthropic/Python 1.4.0", (body) => {
    body.messages[0].content[0].text = "Fix the rounding bug in checkout.";
  });
  expect(stdout).toContain("recipe  There is no recipe for this edit in Anthropic SDK for Python.");
  expect(stdout).not.toContain("--framework");
});

test("a Python log with no known framework is offered Python's alone", async () => {
  const stdout = await checkEdit("python-httpx/0.28.1", changeDate);
  expect(stdout).toContain("add --framework with one of langchain-python, pydantic-ai,");
  expect(stdout).not.toMatch(/ai-sdk|tool-runner|\/\/ |no recipe/);
});

test("`--framework langchain` on a Python log shows Python's, which says that it was not run", async () => {
  const stdout = await checkEdit("Anthropic/Python 1.4.0", changeDate, ["--framework", "langchain"]);
  expect(stdout).toContain("LangChain for Python: this usually comes from a `@dynamic_prompt` middleware");
  expect(stdout).toContain("This was read from the source of langchain 1.2.13, and has not been run.");
  expect(stdout).not.toContain("This code is tested");
});
