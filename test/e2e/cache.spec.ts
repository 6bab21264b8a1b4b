import { expect } from "@playwright/test";
import { clockedLog } from "@/test/support/cache-logs";
import { sampleLog } from "@/test/support/sample-logs";
import { Session } from "@/test/support/screens";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

test("from a cache fault to its diff, cost and fix, and from expired entries to a cheaper lifetime", async ({ page, server }) => {
  const log = clockedLog({ word: "journey", session: "cache-journey", reason: "system_changed" });
  const session = await new Session(page).openLog(server, log);
  await expect(session.headline).toHaveText(/^A timestamp varies in a prompt.*What to change: Take what varies/);
  await expect(session.detail.locator("del")).toHaveText("01");
  await expect(session.detail).toContainText("An earlier call, in another conversation");
  await expect(session.detail).toContainText("about 30,000 tokens of missed cache reads");
  await expect(session.panel("The fix")).toContainText("The journey time is 09:02:00.");
  await expect(page.getByRole("main")).not.toContainText(/harmless|not in the log|In your framework/);
  await expectAccessible(page);

  await session.show("Checks");
  await expect(session.panel("Cache checks")).toContainText("differs from call to call");
  await session.show("Cost");
  await expect(page.getByRole("tabpanel").getByRole("heading").first()).toHaveText("Missed cache reads by cause");
  await expect(session.panel("Input and the cache")).toContainText("agreed with usage on 4 of 4 reads");
  await expect(session.panel("Input cost by cache lifetime")).not.toContainText("would save");
  await expectAccessible(page);
  await session.panel("Missed cache reads by cause").getByRole("button", { name: "A prompt that many calls share" }).click();
  await expect(session.selection).toContainText("differs from call to call");

  await session.open(await session.share("Structure"));
  await expect(session.panel("Prompt cache")).toContainText(/system\.0.*5 minutes.*system_changed/);
  await expect(page.getByRole("main")).not.toContainText("journey");

  await page.setViewportSize({ width: 390, height: 800 });
  await session.openLog(server, sampleLog("cache-pauses", { id: "cache-journey" }));
  await expect(session.timeline.getByRole("img", { name: /tokens written again/ }).first()).toBeAttached();
  await expect(session.panel("Prompt cache")).toContainText(/Its entry had expired.*The cache had expired/);
  await expectNoSidewaysScroll(page);
  await session.headline.getByRole("button", { name: "Show the cost" }).click();
  await expect(session.panel("Cache rewrites by cause")).toContainText(
    /The cache had expired.*· ([\d,]+) tokens.*Total \1 tokens/,
  );
  await expect(session.panel("Input cost by cache lifetime")).toContainText(/1 hour \(cheapest\).*would save/);
  await expectNoSidewaysScroll(page);
  await expectAccessible(page);
  for (const [title, rows] of Object.entries({ "Cache rewrites by cause": 2, "Input cost by cache lifetime": 5 })) {
    await session.panel(title).getByRole("button", { name: "Formula" }).click();
    await session.panel(title).getByRole("button", { name: "Table" }).click();
    await expect(session.panel(title).getByRole("row")).toHaveCount(rows);
  }
  await expectNoSidewaysScroll(page);
});
