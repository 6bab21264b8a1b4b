import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { Agent, changeDate } from "@/test/support/conversation";
import { Session } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

const TWO_BREAKS = agentLog({ name: "two breaks", turns: 8, body: datedPrompt([3, 6]) });

test("it opens on the first break, and one selection in the address drives the panes", { tag: "@quick" }, async ({
  page,
  server,
}) => {
  const session = await new Session(page).openLog(server, TWO_BREAKS);
  await expect(session.selection).toHaveText(/date in the system prompt changed, at turn 3/);
  await expect(session.litBlocks()).toHaveText(["thinking 1", "thinking 2"]);
  await expect(session.detail.locator("del")).toHaveText("10");
  await expect(session.detail.locator("ins")).toHaveText("11");
  await expectAccessible(page);

  await session.cell(/^Thinking 4 at turns 6.8: dropped/).click({ position: { x: 5, y: 5 } });
  await expect(session.selection).toHaveText("Thinking 4 at turn 6: dropped, reported by the API");
  await expect(session.detail).toContainText(/When produced: turn 4.*When sent back: turn 6/i);
  await expect(page).toHaveURL(/blockAt=\d+\.4/);
  await page.reload();
  await expect(session.selection).toHaveText("Thinking 4 at turn 6: dropped, reported by the API");
  await expectAccessible(page);
});

test("the keyboard reaches breaks, cells, tabs and the help", { tag: "@quick" }, async ({ page, server }) => {
  const session = await new Session(page).openLog(server, TWO_BREAKS);
  await expect(session.timeline).toBeFocused();
  for (const [key, selected] of [
    ["n", /changed, at turn 6/],
    ["ArrowDown", /^Thinking 1 at turn 6/],
    ["ArrowRight", /^Thinking 1 at turn 7/],
    ["p", /changed, at turn 6/],
    ["Home", /^Turn 1/i],
  ] as const) {
    await page.keyboard.press(key);
    await expect(session.selection).toHaveText(selected);
  }
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  await page.keyboard.press("4");
  await expect(page.getByRole("tab", { name: "Checks" })).toHaveAttribute("aria-selected", "true");
});

test("a prediction, a disagreement and an untested session each say what they are", async ({ page, server }) => {
  const session = await new Session(page).openLog(
    server,
    agentLog({ name: "silent", turns: 2, api: "silent", body: datedPrompt([2]) }),
  );
  await expect(session.cell(/^Thinking 1 at turn 2: .*predict/)).toBeVisible();

  await session.openLog(server, String(new Agent().turn().edit(changeDate).turn({ input_transformations: [] }).log));
  await expect(page.getByText("The API contradicts 1 of 1 verdict")).toBeVisible();

  await session.openLog(server, agentLog({ name: "one turn", turns: 1 }));
  await expect(page.getByText("Untested", { exact: true })).toBeVisible();
  await expect(session.headline).toContainText("there was no signature to verify");
});

test("a session of several conversations opens on the broken one", async ({ page, server }) => {
  const logs = [[], [3]].map((edits, n) =>
    agentLog({ name: `subagent ${n}`, session: "team", turns: 4, body: datedPrompt(edits) }),
  );
  const session = await new Session(page).openLog(server, logs.join(""));
  const picker = page.getByRole("combobox", { name: "Conversation" });
  await expect(picker).toHaveValue("1");
  await picker.selectOption("0");
  await expect(session.cell(/^Thinking 1 at turns 2.4: kept/)).toBeVisible();
});

test("an open session picks up new turns by itself", async ({ page, server }) => {
  const session = await new Session(page).openLog(server, agentLog({ name: "live", turns: 3, body: datedPrompt([5]) }));
  await expect(session.headline).toContainText("stayed valid");
  await server.upload(agentLog({ name: "live", turns: 5, body: datedPrompt([5]) }));
  await expect(session.headline).toContainText("changed at turn 5");
});

test("a long session folds its quiet turns, and unfolded draws only what is in sight", async ({ page, server }) => {
  const session = await new Session(page).openLog(server, agentLog({ name: "long", turns: 300, body: datedPrompt([200]) }));
  await expect(page.getByRole("img", { name: "Overview of the whole conversation" })).toBeVisible();
  await expect(session.cell(/^Edit in system/)).toBeInViewport();
  await page.getByRole("button", { name: "Fold quiet turns", pressed: true }).click();
  await expect(session.cell(/^Edit in system/)).toBeInViewport();
  await session.timeline.press("End");
  await expect(session.cell("Thinking 300 at turn 300: produced")).toBeInViewport();
  expect(await page.locator("*").count()).toBeLessThan(2000);
});
