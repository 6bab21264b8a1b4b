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
  await page.getByRole("combobox", { name: "From" }).selectOption("5");
  await page.getByRole("combobox", { name: "To", exact: true }).selectOption("0");
  await expect(session.detail.getByRole("figure")).toContainText(/From: turn 6.*10-12.*To: turn 1.*10-10/);
  await page.getByRole("combobox", { name: "To", exact: true }).selectOption("5");
  await session.show("JSON");
  await expect(session.detail).toContainText('"signature": "detail-5"');
  await session.show("Conversation");
  await expect(page.getByText("dropped, reported by the API")).toHaveCount(4);
  await expect(page.getByText("Step 1.")).toBeVisible();
});

test("each mark on the timeline has the fix for its own edit", async ({ page, server }) => {
  const session = await new Session(page).openLog(server, LOG);
  await expect(session.panel("The fix")).toContainText("Today is 2026-10-11.");
  await page.keyboard.press("n");
  await expect(session.panel("The fix")).toContainText("Today is 2026-10-12.");
});

test("a stuck session offers its fix to copy and a request that passes", { tag: "@quick" }, async ({ page, context, server }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const session = await new Session(page).openLog(
    server,
    agentLog({ name: "stuck", turns: 3, api: "reject", body: datedPrompt([3]) }),
  );
  await expect(session.cell(/^Thinking 1 .*rejected/)).toBeVisible();
  await session.panel("The fix").getByRole("button", { name: "Copy", exact: true }).click();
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

test("a target model applies to the whole screen, with its bill beside the logged one", async ({ page, server }) => {
  const log = agentLog({ name: "migrating", turns: 3, model: "claude-sonnet-4-6", api: "silent", body: datedPrompt([3]) });
  const session = await new Session(page).openLog(server, log);
  await expect(session.panel("The fix")).toContainText("this model takes no system-role messages");
  await session.show("Checks");
  await page.getByRole("combobox", { name: "Target model" }).selectOption("claude-fable-5-1");
  await expect(session.panel("Prediction")).toContainText(/As logged\s*At risk \$0\.\d+.*target model\s*Broken \$0\.\d+/);
  await session.panel("Migration checks").getByRole("button", { name: "Go to turn 3" }).click();
  await expect(session.panel("The fix")).toContainText("append a system-role message");
  await expect(session.cell(/^Thinking 1 .*dropped, predicted/)).toBeVisible();
  await expectAccessible(page);
  await session.show("Cost");
  await expect(page.getByRole("list", { name: "Totals" })).toContainText(/Billed.*On the target/);
  await page.getByRole("button", { name: "Export" }).click();
  expect(await session.download(page.getByRole("link", { name: "Summary (.md)" }))).toContain("as if claude-fable-5-1");
});

test("an address names the same edit after an earlier piece of its log has arrived", async ({ page, server }) => {
  const lines = agentLog({ name: "in pieces", turns: 9, body: datedPrompt([6, 8]) }).split(/(?<=\n)/);
  const session = await new Session(page).openLog(server, lines.slice(2).join(""));
  await session.timeline.press("n");
  await expect(page).toHaveURL(/\?at=\d+&cause=system_changed$/);
  const address = page.url();
  await server.upload(lines.slice(0, 2).join(""));
  await expect(session.selection).toHaveText(/changed, at turn 8/);
  await session.open(address);
  await expect(session.detail.locator("ins")).toHaveText("12");
});

test("addresses that version 0.2.0 wrote open on their selection, for a member and on a share link", async ({
  page,
  ownServer,
}) => {
  // An empty database numbers the requests from 1, so the second log's anchors are 3 to 8 and differ from its positions.
  const server = await ownServer();
  await server.upload(agentLog({ name: "earlier", turns: 2 }));
  const { id, url } = (await server.upload(LOG)).body.sessions[0];
  const links = [];
  for (const level of ["structure", "edits", "full"]) {
    links.push((await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level } })).body.url);
  }
  const session = new Session(page);
  for (const address of [url, ...links]) {
    await session.open(`${address}?request=5&at=7&cause=system_changed`);
    await expect(session.selection).toHaveText(/changed, at turn 5/);
    await session.open(`${address}?request=6&at=8&block=3&blockAt=6.3`);
    await expect(session.selection).toHaveText(/^Thinking 3 at turn 6/);
  }
  await session.open(`${url}?pane=compare&request=6&at=8&against=2&againstAt=4`);
  await expect(session.detail.getByRole("figure")).toContainText(/From: turn 2.*To: turn 6/);
  await page.goto("about:blank");
});

test("the focus stays on the stepper at the last break", async ({ page, server }) => {
  await new Session(page).openLog(server, LOG);
  const next = page.getByRole("button", { name: "Next break" });
  await next.press("Enter");
  await expect(page.getByText("Break 2 of 2")).toBeVisible();
  await expect(next).toBeDisabled();
  await page.keyboard.press("Enter");
  await expect(next).toBeFocused();
});

test.describe("in another time zone", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("a page asks for nothing that it came with, and shows local times", async ({ page, server }) => {
    const asked: string[] = [];
    page.on("request", (request) => asked.push(new URL(request.url()).pathname));
    await new Session(page).openLog(server, LOG);
    await expect(page.getByRole("main").locator("time").first()).toHaveText(/Oct 10.* 18:00$/);
    await expect.poll(() => asked.some((path) => path.endsWith("/revision"))).toBe(true);
    expect(asked.filter((path) => /^\/api\/sessions\/\w+(\/query)?$/.test(path))).toEqual([]);
  });
});

test("a model that the operator added is a target", async ({ page, ownServer }, info) => {
  const file = info.outputPath("models.json");
  writeFileSync(file, JSON.stringify({ models: { "claude-opus-7": { like: "claude-opus-5-5" } } }));
  const server = await ownServer({ env: { PREFIXSCOPE_MODELS: file } });
  const log = agentLog({ name: "added", turns: 3, model: "claude-opus-5", api: "silent", body: datedPrompt([3]) });
  await page.goto(`${server.url}/sessions/${(await server.upload(log)).body.sessions[0].id}?tab=checks`);
  await page.getByRole("combobox", { name: "Target model" }).selectOption("claude-opus-7");
  await expect(new Session(page).panel("Prediction").getByText("Broken", { exact: true })).toBeVisible();
});

test("each cost chart has its formula, a table and a CSV, in which log text is no formula", async ({ page, server }) => {
  const log = agentLog({ name: "cost", turns: 6, model: "=1+1", body: datedPrompt([3]) });
  const session = await new Session(page).openLog(server, log, "?tab=cost");
  const files = [];
  for (const title of ["Extra output by effort level", "What if", "Output per turn", "Input and the cache", "Your own turns"]) {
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
  await page.getByRole("radio", { name: /^Full/ }).check();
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
