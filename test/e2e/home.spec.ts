import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { bound } from "@/test/support/conversation";
import { FORMAT_FILES } from "@/test/support/formats";
import { Home, Session } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

function writeTestFile(name: string, bytes: string | Buffer) {
  const path = test.info().outputPath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
  return path;
}

test("a chosen folder opens its session, and the summary says what the log cannot prove", { tag: "@quick" }, async ({ page }) => {
  const [path] = Object.entries(FORMAT_FILES["claude-code"].folder).map(([name, bytes]) => writeTestFile(name, bytes));
  const home = await new Home(page).open();
  await home.choose("Choose a folder", dirname(path));
  await expect(new Session(page).headline).toContainText("The date in the system prompt changed at turn 3");
  await home.summary.getByRole("button", { name: "Details" }).click();
  await expect(home.summary).toContainText("Claude Code masks thinking text");
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(home.summary).toBeHidden();
});

test("a log of two sessions leads to their list, with what was skipped and already known", async ({ page, server }) => {
  const first = agentLog({ name: "one of two", turns: 2 });
  const second = agentLog({ name: "two of two", turns: 2 });
  await server.upload(first);
  const home = await new Home(page).open();
  await home.drop("both.jsonl", `${first}{"request": {"bo\n${second}`);
  await expect(home.summary).toContainText("Imported 2 new requests, with 2 already known, in 2 sessions");
  await expect(home.summary).toContainText("both.jsonl, line 3");
  await expect(home.rows).toHaveCount(2);
  await expectAccessible(page);
});

test("a pasted 400 is explained, and a pasted log is imported", async ({ page }) => {
  const home = await new Home(page).open();
  await home.paste(`litellm.BadRequestError: ${JSON.stringify({ error: { message: bound("messages.3.content.0") } })}`);
  await expect(page.getByRole("region", { name: "Explanation" })).toContainText("messages.3.content.0");
  await expectAccessible(page);
  await page.getByLabel("Log or error message").fill(agentLog({ name: "pasted", turns: 3 }));
  await page.getByRole("button", { name: "Import as a log" }).click();
  await expect(new Session(page).headline).toContainText("Both thinking blocks that were sent back stayed valid");
});

test("an unusable file says why, and so does a large one that passes a limit at its start", async ({ page, expectFailure }) => {
  expectFailure(/status of (413|422)/);
  const home = await new Home(page).open();
  await home.drop("notes.txt", "Hello.");
  await expect(home.summary.getByRole("alert")).toContainText("No records were found");
  await home.choose("Choose files", writeTestFile("deep.json", `{"a":${"[".repeat(60e6)}`));
  await expect(home.summary.getByRole("alert")).toContainText("PREFIXSCOPE_MAX_DEPTH");
});

test("an upload shows its progress and can be cancelled", async ({ page, context, server }) => {
  const home = await new Home(page).open();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 0,
    downloadThroughput: -1,
    uploadThroughput: 100_000,
  });
  await home.choose("Choose files", writeTestFile("slow.jsonl", agentLog({ name: "abandoned", turns: 300 })));
  await expect(home.summary).toContainText(/ of 1\d\.\d MB · [\d,]+ requests? found/);
  await home.summary.getByRole("button", { name: "Cancel" }).click();
  await expect(home.summary).toContainText("The import was cancelled");
  expect((await server.request("/api/sessions?q=abandoned")).body.total).toBe(0);
});

test("the list is searched, filtered and paged, and a session is renamed, tagged and deleted", { tag: "@quick" }, async ({
  page,
  server,
}) => {
  const logs = Array.from({ length: 27 }, (_, n) =>
    agentLog({ name: `fleet ${n}`, turns: 2, body: datedPrompt(n === 4 ? [2] : []) }),
  );
  await server.upload(logs.join(""));
  const home = await new Home(page).open();
  await page.getByRole("searchbox").fill("fleet");
  await expect(page.getByText("1–25 of 27 sessions")).toBeVisible();
  await page.getByRole("button", { name: "Next" }).click();
  await expect(home.rows).toHaveCount(2);
  await page.getByRole("combobox", { name: "Status" }).selectOption("broken");
  await expect(home.rows).toHaveText([/fleet 4/]);

  await home.act("fleet 4", "Rename and tag");
  await page.getByLabel("Title").fill("fleet leader");
  await page.getByRole("textbox", { name: "Tags" }).fill("prod");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(home.rows).toHaveText([/fleet leader.*#prod/]);

  await home.act("fleet leader", "Delete");
  await page.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No session matches")).toBeVisible();
});

test("a list that fails to load says so, and loads on a retry", async ({ page, server, expectFailure }) => {
  expectFailure(/ERR_FAILED/);
  await server.upload(agentLog({ name: "retried", turns: 1 }));
  await page.route("**/api/sessions*", (route) => route.abort());
  await page.goto("/?q=retried");
  await expect(page.getByText("The sessions could not be loaded")).toBeVisible({ timeout: 30_000 });
  await page.unrouteAll();
  await page.getByRole("button", { name: /again|retry/i }).click();
  await expect(new Home(page).rows).toHaveCount(1);
});
