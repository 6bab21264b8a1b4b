import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { Session } from "@/test/support/screens";
import { runCommand } from "@/test/support/server";
import { expectAccessible, test } from "@/test/support/watched-page";

const CUT = agentLog({ name: "doubted", turns: 4, body: datedPrompt([4]) }).slice(0, -300);
const LIFTED_BY = /Import the file again when it is whole/;

test("a cut log says what is in doubt and what lifts it, in the session and the list", async ({ page, server }) => {
  await new Session(page).openLog(server, CUT);
  await expect(page.getByText(LIFTED_BY)).toBeVisible();
  await expect(page.getByText("Healthy", { exact: true })).toHaveCount(0);
  await expectAccessible(page);
  await page.goto(`${server.url}/?q=doubted`);
  await expect(page.getByText(LIFTED_BY)).toBeVisible();
  await expectAccessible(page);
});

test("a report file of a cut log says what lifts the doubt", async ({ page }, info) => {
  const path = info.outputPath("report.html");
  await runCommand(["check", "--html", path, "-"], {}, CUT);
  await page.goto(pathToFileURL(path).href);
  await expect(page.getByText(LIFTED_BY)).toBeVisible();
});
