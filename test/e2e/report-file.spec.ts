import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { Session } from "@/test/support/screens";
import { runCommand } from "@/test/support/server";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

test(
  "Export and Share give the screen as one file that works offline",
  { tag: "@quick" },
  async ({ page, context, server }, info) => {
    const markup = '</script><!--<script>console.error(1)</script><img src="https://example.com/a.png"> $& $`';
    const session = await new Session(page).openLog(server, agentLog({ name: markup, turns: 6, body: datedPrompt([3, 5]) }));
    const headline = await session.headline.innerText();
    const saved: Record<string, string> = {};
    for (const dialog of ["Export", "Share"]) {
      await page.getByRole("button", { name: dialog }).click();
      if (dialog === "Export") await page.getByRole("radio", { name: /^Full/ }).check();
      writeFileSync(
        info.outputPath(`${dialog}.html`),
        await session.download(page.getByRole("button", { name: "Report (.html)" })),
      );
      saved[dialog] = pathToFileURL(info.outputPath(`${dialog}.html`)).href;
      await page.getByRole("button", { name: "Close" }).click();
    }
    await page.goto("about:blank");
    await context.setOffline(true);
    const asked: string[] = [];
    page.on("request", (request) => request.url().startsWith("file:") || asked.push(request.url()));

    await session.open(saved.Export);
    await expect(page.getByRole("heading", { level: 1 })).toContainText("</script><!--<script>");
    expect(await session.headline.innerText()).toBe(headline);
    await session.timeline.press("n");
    await expect(session.detail.locator("ins")).toHaveText("12");
    await expect(page).toHaveURL(/#.*at=\d+/);
    await page.reload();
    await expect(session.selection).toHaveText(/changed, at turn 5/);
    await expectAccessible(page);
    await session.show("Conversation");
    await expect(page.getByText("Step 1.")).toBeVisible();
    await session.show("Cost");
    expect(await session.download(session.panel("Output per turn").getByRole("button", { name: "CSV" }))).toContain("Turn,Model");
    await page.goBack();
    await expect(page.getByText("Step 1.")).toBeVisible();

    await session.open(saved.Share);
    await expect(page.getByText("Read-only: no text from the log")).toBeVisible();
    await session.show("Conversation");
    await expect(page.getByText("This file does not include the conversation's text")).toBeVisible();
    expect(asked).toEqual([]);
  },
);

test("the file of several sessions opens on their list, for the target that was checked", async ({ page }, info) => {
  const old = { turns: 4, model: "claude-opus-5", api: "silent" } as const;
  const log = agentLog({ ...old, name: "fine" }) + agentLog({ ...old, name: "dated", body: datedPrompt([3]) });
  const path = info.outputPath("report.html");
  await runCommand(["check", "--html", path, "--target", "fable-5-1", "-"], {}, log);
  await page.goto(pathToFileURL(path).href);
  const rows = page.getByRole("row").filter({ has: page.getByRole("link") });
  await expect(rows).toHaveText([/Broken.*The date/, /Healthy/]);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Session 1" }).click();
  const session = new Session(page);
  await expect(session.headline).toContainText("would be dropped");
  await session.timeline.press("End");
  await expect(page).toHaveURL(/#.*at=4/);
  await expect(session.selection).toHaveText(/^Turn 4/);
  await page.getByRole("combobox", { name: "Target model" }).selectOption("As logged");
  await expect(session.headline).toContainText("will break on migration");
  await page.setViewportSize({ width: 390, height: 800 });
  await expectNoSidewaysScroll(page);
  await page.getByRole("link", { name: "All sessions" }).click();
  await expect(rows).toHaveCount(2);
  await expectNoSidewaysScroll(page);
});
