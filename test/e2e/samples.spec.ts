import { expect } from "@playwright/test";
import { Home, Session } from "@/test/support/screens";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

test("from an empty server through the samples to the overview and a fix that worked", async ({ page, ownServer }) => {
  test.slow();
  const server = await ownServer();
  await page.goto(`${server.url}/overview`);
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  const home = await new Home(page).open(server.url);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Load sample sessions" }).click();
  await expect(home.rows).toHaveCount(8, { timeout: 60_000 });
  await expectAccessible(page);

  await page.getByRole("link", { name: "Overview" }).click();
  const clock = page.getByRole("row", { name: "The time in the system prompt changed" });
  await expect(clock).toHaveCount(1);
  await expectAccessible(page);
  await clock.getByRole("link").last().click();
  await expect(home.rows).toHaveText([/Clock in the prompt/, /Clock, let through/]);

  await home.open(server.url);
  await home.act("Before the fix: orders shipped twice", "Compare with another");
  const after = page.getByRole("combobox", { name: "After" });
  await after.selectOption(await after.getByRole("option", { name: "After the fix" }).getAttribute("value"));
  await expect(page.getByRole("row", { name: "A tool was added" })).toContainText("Gone");
  await expectAccessible(page);

  const { id } = (await server.request("/api/sessions?q=Cleared")).body.sessions[0];
  await page.setViewportSize({ width: 390, height: 800 });
  await expectNoSidewaysScroll(page);
  for (const path of ["/", "/overview", "/settings"]) {
    await page.goto(server.url + path, { waitUntil: "networkidle" });
    await expectNoSidewaysScroll(page);
  }
  const session = await new Session(page).open(`${server.url}/sessions/${id}`);
  for (const tab of ["Cost", "Conversation", "Checks", "Timeline"]) {
    await session.show(tab);
    await expect(
      page
        .getByRole("tabpanel")
        .first()
        .getByText(/^Loading/),
    ).toHaveCount(0);
    await expectNoSidewaysScroll(page);
    await expectAccessible(page);
  }
  await page.goto("about:blank");
});
