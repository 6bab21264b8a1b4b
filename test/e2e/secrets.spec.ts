import { expect } from "@playwright/test";
import { Agent, text } from "@/test/support/conversation";
import { Session } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

test("a secret is masked until a member reveals it, and Export opens on a level without it", async ({ page, server }) => {
  const agent = new Agent({ messages: [{ role: "user", content: [text("Log in with swordfish and fix the build")] }] }).turns(2);
  agent.messages[0].content[0].text = "Log in with [REDACTED] and fix the build";
  const session = await new Session(page).openLog(server, String(agent.turns(2).log));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/^Log in with \[secret \w{4}\] and fix the build$/);
  expect(await page.content()).not.toContain("swordfish");

  await session.detail.getByRole("button", { name: "Reveal secrets" }).click();
  await expect(session.detail.locator("del")).toHaveText("swordfish");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Mask secrets" }).click();
  expect(await page.content()).not.toContain("swordfish");

  await page.getByRole("button", { name: "Export" }).click();
  await expect(page.getByRole("radio", { name: /^Structure/ })).toBeChecked();
  await page.getByRole("radio", { name: /^Full/ }).check();
  await expect(page.getByRole("dialog")).toContainText("The log contains secrets unmasked");
  expect(await session.download(page.getByRole("link", { name: "Summary (.md)" }))).not.toContain("swordfish");
  expect(await session.download(page.getByRole("link", { name: "Log (.jsonl)" }))).toContain("swordfish");
});
