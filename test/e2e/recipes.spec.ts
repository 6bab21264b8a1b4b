import { expect } from "@playwright/test";
import { Agent, changeDate } from "@/test/support/conversation";
import { jsonLines } from "@/test/support/read";
import { Session } from "@/test/support/screens";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

function datedLog(headers) {
  const { records } = new Agent().turn().edit(changeDate).turn().log;
  return jsonLines(records.map((record) => ({ ...record, request: { ...record.request, headers } })));
}

test("the fix is in the code of the framework that the log shows, and another can be chosen", async ({ page, ownServer }) => {
  const server = await ownServer();
  const [{ id, url }] = (await server.upload(datedLog({ "user-agent": "ai/6.0.1 ai-sdk/provider-utils/4.0.1" }))).body.sessions;
  await new Session(page).open(url);
  const recipe = page.getByRole("region", { name: "In your framework" });
  await expect(recipe.getByRole("option", { selected: true })).toHaveText("Vercel AI SDK (from the log)");
  await expect(recipe).toContainText("prepareStep");
  await expect(recipe.locator("pre")).toContainText("await generateText({");
  await expectAccessible(page);

  await recipe.getByLabel("Framework").selectOption("LangChain");
  await expect(recipe).toContainText("dynamicSystemPromptMiddleware");
  await expect(recipe.locator("pre")).toContainText("beforeModel");

  // A recipe holds no text from the log, so the barest link has it too.
  const share = await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "structure" } });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(share.body.url);
  await expect(recipe.locator("pre")).toContainText("await generateText({");
  await expectNoSidewaysScroll(page);
  await page.goto("about:blank");
});

test("where the log shows no framework, none is assumed", async ({ page, ownServer }) => {
  await new Session(page).open((await (await ownServer()).upload(datedLog({}))).body.sessions[0].url);
  const recipe = page.getByRole("region", { name: "In your framework" });
  await expect(recipe.getByRole("option", { selected: true })).toHaveText("Choose…");
  await expect(recipe.locator("pre")).toHaveCount(0);
  await recipe.getByLabel("Framework").selectOption("Anthropic SDK tool runner");
  await expect(recipe.locator("pre")).toContainText("toolRunner(");
  await page.goto("about:blank");
});

test("a Python log is offered Python alone, and a recipe that was never run says so", async ({ page, ownServer }) => {
  const server = await ownServer();
  await new Session(page).open((await server.upload(datedLog({ "user-agent": "Anthropic/Python 1.4.0" }))).body.sessions[0].url);
  const recipe = page.getByRole("region", { name: "In your framework" });
  await expect(recipe.getByRole("option", { selected: true })).toHaveText("Anthropic SDK for Python (from the log)");
  await expect(recipe.locator("pre")).toContainText("def chat(text):");
  await expect(recipe.getByRole("option", { name: /Vercel|tool runner|^LangChain$/ })).toHaveCount(0);

  await recipe.getByLabel("Framework").selectOption("pydantic-ai");
  await expect(recipe).toContainText("read from the source of pydantic-ai 2.33.0, and has not been run");
  await expect(recipe.locator("pre")).toHaveCount(0);
  await page.goto("about:blank");
});

test("an edit with no recipe says so", async ({ page, ownServer }) => {
  const agent = new Agent().turn();
  agent.messages[0].content[0].text = "Fix the rounding bug in checkout.";
  await new Session(page).open((await (await ownServer()).upload(String(agent.turn().log))).body.sessions[0].url);
  await expect(page.getByRole("region", { name: "In your framework" })).toContainText("There is no recipe for this edit.");
  await page.goto("about:blank");
});
