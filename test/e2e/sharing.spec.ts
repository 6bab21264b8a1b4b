import { expect, type Page } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { CANARY, canaryLog } from "@/test/support/canary-log";
import { loopback } from "@/test/support/loopback-api";
import { Home, Session } from "@/test/support/screens";
import { firstAdminLink, PASSWORD } from "@/test/support/team";
import { expectAccessible, test } from "@/test/support/watched-page";

async function createAccount(page: Page, link: string, email?: string) {
  await page.goto(link);
  if (email) await page.getByLabel("E-mail").fill(email);
  await page.getByLabel("Name").fill("Test account");
  await page.getByLabel("Password").fill(PASSWORD);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Create account" }).click();
  await expect(page.getByRole("button", { name: "Choose files" })).toBeVisible();
}

test("one person uploads and shares, and another opens the link signed out until it is revoked", { tag: "@quick" }, async ({
  page,
  browser,
  ownServer,
}) => {
  const server = await ownServer({ args: ["--team"] });
  await createAccount(page, firstAdminLink(server), "admin@example.com");
  await new Home(page).drop("a.jsonl", agentLog({ name: "shared", turns: 7, body: datedPrompt([3, 6]) }));
  const owner = new Session(page);
  await owner.timeline.press("n");
  await expect(page).toHaveURL(/at=6/);
  const link = await owner.share("Edits");
  await expectAccessible(page);

  const guest = await new Session(await browser.newPage()).open(link);
  await expect(guest.selection).toHaveText(/changed, at turn 6/);
  await expect(guest.headline).toContainText("extra output tokens (estimate)");
  await expect(guest.detail.locator("ins")).toHaveText("12");
  await expect(guest.page.getByRole("button", { name: /Share|Export/ })).toHaveCount(0);
  await guest.page.goto(page.url());
  await expect(guest.page.getByRole("heading", { name: "Sign in" })).toBeVisible();

  await page.getByRole("button", { name: "Revoke" }).click();
  await expect(page.getByText("There are no links.")).toBeVisible();
  await guest.page.goto(link);
  await expect(guest.page.getByText("This link no longer works")).toBeVisible();
  await guest.page.close();
  await page.goto("about:blank");
});

test("no page or payload of a structure link holds the canary", async ({ page, server }) => {
  const { id } = (await server.upload(canaryLog(), CANARY)).body.sessions[0];
  const { url } = (await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "structure" } })).body;
  const seen: Promise<string>[] = [];
  page.on("response", (response) => seen.push(response.text().catch(() => "")));
  const session = await new Session(page).open(url);
  await expectAccessible(page);
  for (const tab of ["Turn", "Compare", "JSON", "Cost", "Conversation", "Checks"]) {
    await session.show(tab);
    await page.waitForLoadState("networkidle");
    seen.push(Promise.resolve(await page.content()));
  }
  const all = (await Promise.all(seen)).join();
  expect(all).toContain("system_changed");
  expect(all.toLowerCase()).not.toContain(CANARY);
});

test("an admin makes a token, a webhook and an invitation, and the newcomer signs in", { tag: "@quick" }, async ({
  page,
  ownServer,
}) => {
  const server = await ownServer({ args: ["--team"] });
  const hook = await loopback((_, response) => response.end());
  await createAccount(page, firstAdminLink(server), "admin@example.com");
  await page.goto(`${server.url}/settings`);

  await page.getByRole("textbox", { name: "Name" }).fill("CI");
  await page.getByRole("button", { name: "Create token" }).click();
  const authorization = `Bearer ${await page.getByLabel("New token").inputValue()}`;
  expect((await server.upload(agentLog({ name: "from CI", turns: 2 }), "log", { authorization })).status).toBe(201);

  await page.getByLabel("Webhook address").fill(hook.url);
  await page.getByRole("button", { name: "Save webhook" }).click();
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test alert was delivered.")).toBeVisible();
  hook.close();

  await page.getByLabel("E-mail").fill("member@example.com");
  await page.getByRole("button", { name: "Create invitation" }).click();
  const invitation = await page.getByLabel("Invitation link").inputValue();
  await expectAccessible(page);
  await createAccount(page, invitation);

  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await page.getByLabel("E-mail").fill("member@example.com");
  await page.getByLabel("Password").fill(PASSWORD);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(new Home(page).rows).toHaveText([/from CI/]);
  await page.goto("about:blank");
});
