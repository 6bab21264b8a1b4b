import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { image } from "@/test/support/conversation";
import { read } from "@/test/support/read";
import { Session } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

const LOG = agentLog({ name: "detail", turns: 6, body: datedPrompt([3, 5]) });

test("any two requests are compared, and the transcript and raw JSON are a click away", async ({ page, server }) => {
  const session = await new Session(page).openLog(server, LOG);
  await session.show("Compare");
  await page.getByRole("combobox", { name: "From" }).selectOption("0");
  await page.getByRole("combobox", { name: "To", exact: true }).selectOption("5");
  await expect(session.detail.locator("ins")).toHaveText("12");
  await session.show("JSON");
  await expect(session.detail).toContainText('"signature": "detail-5"');
  await session.show("Conversation");
  await expect(page.getByText("dropped, reported by the API")).toHaveCount(4);
  await expect(page.getByText("Step 1.")).toBeVisible();
});

test("a stuck session offers its fix to copy and a request that passes", async ({ page, context, server }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const session = await new Session(page).openLog(
    server,
    agentLog({ name: "stuck", turns: 3, api: "reject", body: datedPrompt([3]) }),
  );
  await expect(session.cell(/^Thinking 1 .*rejected/)).toBeVisible();
  await session.panel("The fix").getByRole("button", { name: "Copy" }).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("Today is 2026-10-11.");
  await page.getByRole("button", { name: "Get the repaired request" }).click();
  const { messages } = JSON.parse(await session.download(page.getByRole("button", { name: "Download" })));
  expect(messages.map(({ content }) => content[0].type)).toEqual([
    undefined,
    "tool_use",
    "tool_result",
    "tool_use",
    "tool_result",
  ]);
  await expectAccessible(page);
});

test("a target model shows what a migration would break", async ({ page, server }) => {
  const log = agentLog({ name: "migrating", turns: 3, model: "claude-opus-5", api: "silent", body: datedPrompt([3]) });
  const session = await new Session(page).openLog(server, log, "?tab=checks");
  await expect(page.getByText("At risk", { exact: true })).toBeVisible();
  await page.getByRole("combobox", { name: "Target model" }).selectOption("claude-opus-5-5");
  await expect(session.panel("Migration checks").getByText("Broken", { exact: true })).toBeVisible();
});

test("a model that the operator added is a target", async ({ page, ownServer }, info) => {
  const file = info.outputPath("models.json");
  writeFileSync(file, JSON.stringify({ models: { "claude-opus-7": { like: "claude-opus-5-5" } } }));
  const server = await ownServer({ env: { PREFIXSCOPE_MODELS: file } });
  const log = agentLog({ name: "added", turns: 3, model: "claude-opus-5", api: "silent", body: datedPrompt([3]) });
  await page.goto(`${server.url}/sessions/${(await server.upload(log)).body.sessions[0].id}?tab=checks`);
  await page.getByRole("combobox", { name: "Target model" }).selectOption("claude-opus-7");
  await expect(new Session(page).panel("Migration checks").getByText("Broken", { exact: true })).toBeVisible();
});

test("each cost chart has its formula, a table and a CSV, in which log text is no formula", async ({ page, server }) => {
  const log = agentLog({ name: "cost", turns: 6, model: "=1+1", body: datedPrompt([3]) });
  const session = await new Session(page).openLog(server, log, "?tab=cost");
  const files = [];
  for (const title of [
    "Extra output by effort level",
    "What if",
    "Output per turn",
    "Cache rewrites by cause",
    "Your own turns",
  ]) {
    const chart = session.panel(title);
    await chart.getByRole("button", { name: "Formula" }).click();
    await chart.getByRole("button", { name: "Table" }).click();
    const csv = await session.download(chart.getByRole("button", { name: "CSV" }));
    await expect(chart.getByRole("row")).toHaveCount(csv.trimEnd().split("\n").length);
    files.push(csv);
  }
  expect(files.join("")).toContain("'=1+1");
  expect(files.join("")).not.toMatch(/(^|,)"?=/m);
  await expectAccessible(page);
});

test("the export is the log again", async ({ page, server }) => {
  const session = await new Session(page).openLog(server, LOG);
  await page.getByRole("button", { name: "Export" }).click();
  expect(await session.download(page.getByRole("link", { name: "Log (.jsonl)" }))).toBe((await read(LOG)).exported);
});

test("markup stays text, no URL is fetched, and huge content is drawn short", async ({ page, server }) => {
  const markup = '<img src="https://example.com/a.png" onerror="console.error(1)">';
  const result = (of: number, turn: number) =>
    of === 1
      ? `${markup} ${"word ".repeat(1e6)}${turn}`
      : [image("A".repeat(2e6)), { type: "image", source: { type: "url", url: "https://example.com/b.png" } }];
  const session = await new Session(page).openLog(server, agentLog({ name: markup, turns: 3, api: "silent", result }));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(session.detail.locator("ins")).toHaveText("3");
  for (const [tab, shown] of [
    ["JSON", "word word"],
    ["Conversation", "image/png"],
  ]) {
    await session.show(tab);
    await expect(page.getByRole("main")).toContainText(shown);
    expect((await page.content()).length).toBeLessThan(300_000);
    await expect(page.locator("img")).toHaveCount(0);
  }
});
