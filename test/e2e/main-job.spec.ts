import { expect } from "@playwright/test";
import { stringify } from "yaml";
import { Agent, dropped, tool } from "@/test/support/conversation";
import { createMigratedDatabase } from "@/test/support/database";
import { Home, Session } from "@/test/support/screens";
import { test } from "@/test/support/watched-page";
import { sseOf } from "@/test/support/wire";

function cassette() {
  const agent = new Agent().turn({ input_transformations: [] }).edit((body) => body.tools.push(tool("plot")));
  agent.turn({ input_transformations: [dropped("messages.1.content.0")] });
  const interactions = agent.log.records.map(({ request, response }) => ({
    request: { method: "POST", uri: "https://api.anthropic.com/v1/messages", body: JSON.stringify(request.body) },
    response: { status: { code: 200 }, body: { string: sseOf(response.body) } },
  }));
  return stringify({ interactions });
}

test("a dropped log shows the edit, the drop, the cost and the fix, at an address that outlasts a restart", {
  tag: "@quick",
}, async ({ page, ownServer }) => {
  const database = await createMigratedDatabase();
  const first = await ownServer({ database });
  await (await new Home(page).open(first.url)).drop("synthetic.yaml", cassette());

  const session = new Session(page);
  await expect(session.headline).toContainText('The tool "plot" was added at turn 2. As a result, 1 thinking block was lost');
  // 2,000 output tokens at high effort, lost once: 2,000 × 0.045 / 1.045.
  await expect(session.headline).toContainText("about 86 extra output tokens (estimate)");
  await expect(session.headline).toContainText("tool_addition");
  await expect(session.cell("Thinking 1 at turn 2: dropped, reported by the API")).toBeVisible();
  await expect(session.cell(/^Edit in tools/)).toBeVisible();
  await expect(session.detail.locator("ins")).toContainText("Runs plot.");
  await session.show("Cost");
  await expect(session.panel("Extra output by effort level").locator(".recharts-surface")).toContainText("≈ 86");

  const { pathname } = new URL(page.url());
  await page.goto("about:blank");
  await first.stop();
  const second = await ownServer({ database });
  await session.open(second.url + pathname);
  await expect(session.headline).toContainText('The tool "plot" was added');
  await page.goto("about:blank");
  await second.stop();
  await database.remove();
});
