import { expect, type Locator, type Page } from "@playwright/test";
import { agentLog } from "@/test/support/agent-log";
import { launchOptions } from "@/test/support/browser.js";
import { loopback } from "@/test/support/loopback-api";
import { PASSWORD, startTeam, type Team } from "@/test/support/team";
import { expectAccessible, test } from "@/test/support/watched-page";

/** A name for loopback that a browser does not trust as it does localhost, so that a page there has no clipboard API. */
const PLAIN_HOST = "team.test";
const { args, ...launch } = launchOptions();
test.use({ launchOptions: { ...launch, args: [...args, `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`] } });

let team: Team;
test.beforeAll(async () => {
  team = await startTeam();
});
test.afterAll(() => team.server.stop());

async function signIn(page: Page, path = "/settings", origin = team.server.url) {
  await page.goto(origin + path);
  await page.getByLabel("E-mail").fill("admin@example.com");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByRole("button", { name: "Account" })).toBeVisible();
}

async function openShareDialog(page: Page, name: string, origin?: string) {
  const { id } = (await team.server.upload(agentLog({ name, turns: 2 }), "log", team.admin)).body.sessions[0];
  await signIn(page, `/sessions/${id}`, origin);
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.getByRole("button", { name: "Copy Markdown summary" })).toBeVisible();
  await page.waitForLoadState("networkidle");
}

const findRows = (page: Page, name: string) => page.getByRole("list", { name }).getByRole("listitem");

/** A person's double click, whose second half comes after a fast server has answered the first. */
async function doubleClickAround(button: Locator, answered: () => Promise<void>) {
  const { mouse } = button.page();
  await button.hover();
  for (const clickCount of [1, 2]) {
    await mouse.down({ clickCount });
    await mouse.up({ clickCount });
    if (clickCount === 1) await answered();
  }
}

function watchWrites(page: Page) {
  const writes: string[] = [];
  page.on("request", (request) => request.method() !== "GET" && writes.push(request.method()));
  return writes;
}

async function createToken(page: Page, name: string) {
  await page.getByRole("textbox", { name: "Name" }).fill(name);
  await page.getByRole("button", { name: "Create token" }).click();
  await expect(page.getByLabel("New token")).toBeVisible();
}

async function revokeToken(page: Page, name: string) {
  await page.getByRole("button", { name: `Revoke ${name}` }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await expect(findRows(page, "API tokens").filter({ hasText: name })).toHaveCount(0);
}

test("a double click makes one link, and ends one", async ({ page }) => {
  await openShareDialog(page, "double click");
  const links = findRows(page, "Share links");
  const writes = watchWrites(page);
  const create = page.getByRole("button", { name: "Create link" });
  const answered = (count: number) => async () => {
    await expect(links).toHaveCount(count);
    await expect(page.getByRole("dialog").getByRole("button", { disabled: true })).toHaveCount(0);
  };
  for (const count of [1, 2, 3]) await doubleClickAround(create, answered(count));
  await doubleClickAround(links.nth(1).getByRole("button", { name: "Revoke" }), answered(2));

  await links.first().getByRole("button", { name: "Revoke" }).click();
  await expect(links).toHaveCount(1);
  await expect(page.getByText("Copy it now")).toBeHidden();
  expect(writes).toEqual(["POST", "POST", "POST", "DELETE", "DELETE"]);
});

test("a form that is submitted twice at once is sent once", async ({ page }) => {
  await signIn(page);
  const writes = watchWrites(page);
  await page.getByRole("textbox", { name: "Name" }).fill("hasty");
  await page.getByRole("button", { name: "Create token" }).evaluate((button: HTMLButtonElement) => {
    button.click();
    button.click();
  });
  await expect(page.getByLabel("New token")).toBeVisible();
  expect(writes).toEqual(["POST"]);
});

test("a double click on a button that asks first leaves its question open", async ({ page }) => {
  await signIn(page);
  await createToken(page, "asked about");
  await doubleClickAround(page.getByRole("button", { name: "Revoke asked about" }), () =>
    expect(page.getByRole("dialog")).toBeVisible(),
  );
  await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByLabel("New token")).toBeVisible();
});

test("a revoked token does not come back to be copied", async ({ page }) => {
  await signIn(page);
  for (const name of ["older", "newer"]) await createToken(page, name);
  for (const name of ["newer", "older"]) {
    await revokeToken(page, name);
    await expect(page.getByText("Copy it now")).toBeHidden();
  }
});

test("ending someone's access says what else ends and what lives on", async ({ page }) => {
  const other = await team.add("other@example.com", "admin");
  await team.token(other, "full");
  await signIn(page);
  const dialog = page.getByRole("dialog");

  await page.getByRole("button", { name: "Revoke full" }).click();
  await expect(dialog).toContainText("share links made with it keep working");
  await dialog.getByRole("button", { name: "Cancel" }).click();

  await page.getByLabel("Role of other@example.com").selectOption("member");
  await expect(dialog).toContainText("invitations and password links that they made end");
  await expectAccessible(page);
  expect((await team.me(other)).role).toBe("admin");
  await dialog.getByRole("button", { name: "Demote" }).click();
  await expect(page.getByLabel("Role of other@example.com")).toHaveValue("member");

  await page.getByRole("button", { name: "Reset password of other" }).click();
  await expect(dialog).toContainText(/Their API tokens.* keep working/);
  await dialog.getByRole("button", { name: "Reset password" }).click();
  await expect(page.getByLabel("Password link")).toBeVisible();

  await page.getByRole("button", { name: "Remove other" }).click();
  await dialog.getByRole("button", { name: "Remove" }).click();
  await expect(page.getByLabel("Password link")).toBeHidden();
});

test("a failed sign-out says so, and can be tried again", async ({ page, expectFailure }) => {
  expectFailure(/ERR_FAILED/);
  await signIn(page);
  await page.route("**/api/auth/sign-out", (route) => route.abort(), { times: 1 });
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(page.getByRole("dialog", { name: "You are still signed in" })).toContainText("The server did not answer");
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a test alert goes to the address in the field", async ({ page }) => {
  const hook = await loopback((_, response) => response.end());
  await team.send("PUT", "/api/alerts", team.admin, { url: hook.url });
  await signIn(page);
  await page.getByLabel("Webhook address").fill(`${hook.url}/edited`);
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test alert was delivered. These settings are not saved yet")).toBeVisible();

  await page.getByLabel("Webhook address").fill(hook.url);
  await expect(page.getByText("The test alert was delivered")).toBeHidden();
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test alert was delivered.", { exact: true })).toBeVisible();
  hook.close();
  expect(hook.received.map(({ url }) => url)).toEqual(["/edited", "/"]);
});

test("Share does not tell a team server to become one", async ({ page }) => {
  await openShareDialog(page, "on a team server");
  await expect(page.getByRole("dialog")).toContainText("PUBLIC_URL");
  await expect(page.getByRole("dialog")).not.toContainText("--team");
});

test("copying works over plain HTTP, in a dialog too", async ({ page, context, expectFailure }) => {
  expectFailure(/^Asked for http:\/\/team\.test:|Cross-Origin-Opener-Policy/);
  await openShareDialog(page, "plain", team.server.url.replace("127.0.0.1", PLAIN_HOST));
  expect(await page.evaluate(() => window.isSecureContext)).toBe(false);
  const notepad = await context.newPage();
  async function copied(name: string) {
    await page.bringToFront();
    await page.getByRole("button", { name, exact: true }).click();
    await expect(page.getByRole("button", { name: "Copied" }).first()).toBeVisible();
    await notepad.setContent("<textarea></textarea>");
    await notepad.getByRole("textbox").press("ControlOrMeta+V");
    return notepad.getByRole("textbox").inputValue();
  }

  await page.getByRole("button", { name: "Create link" }).click();
  const link = await page.getByRole("textbox", { name: "Share link" }).inputValue();
  expect(await copied("Copy")).toBe(link);
  await expect(page.getByRole("button", { name: "Copied" })).toBeHidden();
  expect(await copied("Copy Markdown summary")).toMatch(/^#/);
});
