import { mkdirSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, type Locator, type Page } from "@playwright/test";
import { Agent, changeDate, text, tool } from "@/test/support/conversation";
import { Session } from "@/test/support/screens";
import { runCommand } from "@/test/support/server";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

async function copy(button: Locator) {
  const page = button.page();
  await button.click();
  await expect(page.getByText("Copied")).toBeAttached();
  // A test that takes the clipboard API from the page keeps it as `hiddenClipboard`.
  const copied = await page.evaluate(() => (navigator.clipboard ?? Reflect.get(window, "hiddenClipboard")).readText());
  await expect(page.getByText("Copied")).toHaveCount(0);
  return copied;
}

const copyTask = (page: Page) => copy(page.getByRole("button", { name: "Copy for a coding agent" }));

function twoEdits(question: string) {
  const agent = new Agent({ messages: [{ role: "user", content: [text(question)] }] }).turn().edit(changeDate).turn();
  return String(agent.edit((body) => body.tools.push(tool("issue_refund"))).turn().log);
}

test("a finding gives words to search for and a task, in a session and on each level of link", async ({ page, ownServer }) => {
  const server = await ownServer();
  const [{ id, url }] = (await server.upload(twoEdits("Refund order 7"))).body.sessions;
  const session = await new Session(page).open(url);
  const places = session.panel("Where in your code");
  expect(await copy(places.getByRole("button", { name: "Copy Today is" }))).toBe("Today is");
  await expect(places).toContainText("prefixscope check --source DIR");
  await expectAccessible(page);

  await page.getByRole("combobox", { name: "Framework" }).selectOption("LangChain");
  await session
    .panel("Findings")
    .getByRole("button", { name: /issue_refund/ })
    .click();
  await expect(places.getByRole("listitem").locator("code")).toHaveText(["issue_refund"]);
  const task = await copyTask(page);
  expect(task).toMatch(/`tools_changed:added`.*issue_refund.*### In LangChain.*prefixscope test --call TOOL -- COMMAND/s);
  expect(task).not.toContain("Today is");

  await page.setViewportSize({ width: 390, height: 800 });
  for (const level of ["full", "edits", "structure"]) {
    const { body: share } = await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level } });
    await session.open(share.url);
    const shared = await copyTask(page);
    expect([shared.includes("Today is"), shared.includes(share.token)]).toEqual([level !== "structure", false]);
    await expect(places.getByRole("listitem")).toHaveCount(level === "structure" ? 0 : 1);
    await expect(places).toContainText("reads the clock");
    await expectNoSidewaysScroll(page);
  }
  await page.goto("about:blank");
});

test("the task keeps a secret masked while the screen reveals it", async ({ page, server }) => {
  const agent = new Agent({ messages: [{ role: "user", content: [text("Sign in with marlinspike and ship it")] }] }).turns(2);
  agent.messages[0].content[0].text = "Sign in with [REDACTED] and ship it";
  const session = await new Session(page).openLog(server, String(agent.turns(2).log));
  await session.detail.getByRole("button", { name: "Reveal secrets" }).click();
  await expect(session.detail.locator("del")).toHaveText("marlinspike");
  const task = await copyTask(page);
  expect(task).toMatch(/Sign in with \[secret \w{4}\]/);
  expect(task + (await session.panel("Where in your code").innerText())).not.toContain("marlinspike");
});

test("a report file shows its leads at the levels with text, and copies without the clipboard API", async ({ page }, info) => {
  const source = info.outputPath("source");
  mkdirSync(source, { recursive: true });
  writeFileSync(
    `${source}/greeting.js`,
    'export const system = () =>\n  "You are a coding agent.\\nToday is " + readDay(); // <img src=x>\n',
  );
  await page.addInitScript(() => {
    Object.assign(window, { hiddenClipboard: navigator.clipboard });
    Object.defineProperty(navigator, "clipboard", { value: undefined });
  });
  const session = new Session(page);
  const places = session.panel("Where in your code");
  async function openFile(level: string) {
    const path = info.outputPath(`${level}.html`);
    await runCommand(["check", "--html", path, "--level", level, "--source", source, "-"], {}, twoEdits("Refund order 8"));
    await session.open(pathToFileURL(path).href);
  }

  await openFile("edits");
  await expect(places.getByRole("listitem").first()).toContainText(/greeting\.js:2.*readDay\(\); \/\/ <img src=x>/s);
  expect(await copyTask(page)).toMatch(/"file": "greeting.js",\s+"line": 2/);
  await expectAccessible(page);
  await session
    .panel("Findings")
    .getByRole("button", { name: /issue_refund/ })
    .click();
  await expect(places).toContainText(/issue_refund.*No lead was found/s);

  await openFile("structure");
  await expect(places).toContainText(/leaves out \d leads?/);
  expect((await page.content()) + (await copyTask(page))).not.toMatch(/greeting\.js|readDay\(\)/);
});
