import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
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
  await expect(home.rows).toHaveCount(10, { timeout: 60_000 });
  await expectAccessible(page);

  await page.getByRole("link", { name: "Overview" }).click();
  const clock = page.getByRole("row", { name: "The time in the system prompt changed" });
  await expect(clock).toHaveCount(1);
  await expectAccessible(page);
  await clock.getByRole("link").last().click();
  await expect(home.rows).toHaveText([/Clock in the prompt/, /Clock, let through/]);

  await home.open(server.url);
  await home.act("Before the fix: orders shipped twice", "Compare with another");
  await page.getByRole("group", { name: "After" }).getByRole("button").click();
  await page.getByRole("dialog").getByRole("button", { name: "After the fix" }).click();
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

test("beside a real log the samples count in no figure, and go in one click", async ({ page, ownServer }) => {
  test.slow();
  const server = await ownServer();
  await server.request("/api/samples", { method: "POST" });
  await server.upload(agentLog({ name: "real", turns: 3, body: datedPrompt([2]) }));
  await page.goto(`${server.url}/overview`);
  await expect(page.getByText("The figures leave out 10 synthetic sessions")).toBeVisible();
  await page.getByRole("link", { name: "1 of 1 session" }).click();
  const home = new Home(page);
  await expect(home.rows).toHaveText([/real/]);

  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(home.rows.getByText("Sample", { exact: true })).toHaveCount(10);
  await page.getByRole("button", { name: "Remove samples" }).click();
  await expect(page.getByRole("region", { name: "Outcome" })).toHaveText("Deleted 10 samples.");
  await expect(home.rows).toHaveText([/real/]);
  await page.goto("about:blank");
});
