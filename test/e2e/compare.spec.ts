import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { expectAccessible, test } from "@/test/support/watched-page";

test("a cause is gone only after a run that could have shown it, and the reason is given", async ({ page, server }) => {
  const sessionOf = async (agent) => (await server.upload(agentLog(agent))).body.sessions[0].id;
  const before = await sessionOf({ name: "compared", turns: 5, day: 1, body: datedPrompt([4]) });
  const row = page.getByRole("row", { name: "The date in the system prompt changed" });
  for (const [after, shown] of [
    [{ name: "stops early", turns: 2, day: 2 }, /Not exercised.*stopped at turn 2.*midnight/],
    [{ name: "edits again", turns: 3, day: 2, body: datedPrompt([2]) }, /Still there.*at turn 2/],
    [{ name: "older", turns: 4 }, /Gone.*reached turn 4/],
  ] as const) {
    await page.goto(`/compare?before=${before}&after=${await sessionOf(after)}`);
    await expect(row).toContainText(shown);
    await expect(page.getByText("is the older of the two")).toHaveCount(after.name === "older" ? 1 : 0);
  }
  await expectAccessible(page);
  await row.getByRole("link", { name: "3 blocks" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("compared");
});
