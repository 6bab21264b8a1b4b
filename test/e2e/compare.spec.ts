import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { expectAccessible, test } from "@/test/support/watched-page";

test("a cause is gone only after a run that could have shown it, and the reason is given", { tag: "@quick" }, async ({
  page,
  server,
}) => {
  const uploadSession = async (agent) => (await server.upload(agentLog(agent))).body.sessions[0].id;
  const before = await uploadSession({ name: "compared", turns: 5, day: 1, body: datedPrompt([4]) });
  const row = page.getByRole("row", { name: "The date in the system prompt changed" });
  for (const [after, shown] of [
    [{ name: "stops early", turns: 2, day: 2 }, /Not exercised.*stopped at turn 2.*midnight/],
    [{ name: "edits again", turns: 3, day: 2, body: datedPrompt([2]) }, /Still there.*at turn 2/],
    [{ name: "older", turns: 4 }, /Gone.*reached turn 4/],
  ] as const) {
    await page.goto(`/compare?before=${before}&after=${await uploadSession(after)}`);
    await expect(row).toContainText(shown);
    await expect(page.getByText("is the older of the two")).toHaveCount(after.name === "older" ? 1 : 0);
  }
  await expectAccessible(page);
  await row.getByRole("link", { name: "3 blocks" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("compared");
});

test("reruns with one title are told apart, searched and chosen by keyboard", async ({ page, server }) => {
  const ids = [];
  for (const run of [1, 2, 3]) {
    const { id } = (await server.upload(agentLog({ name: `run ${run}`, turns: 3 }), `rerun-${run}.jsonl`)).body.sessions[0];
    await server.request(`/api/sessions/${id}`, { method: "PATCH", json: { title: "Rerun" } });
    ids.push(id);
  }
  await page.goto(`/compare?before=${ids[0]}`);
  const picker = (name: string) => page.getByRole("group", { name }).getByRole("button");
  await expect(picker("Before")).toContainText("rerun-1.jsonl");

  await picker("After").press("Enter");
  await page.keyboard.type("rerun");
  const choices = page.getByRole("dialog").getByRole("listitem");
  await expect(choices).toHaveCount(3);
  await expect(choices.filter({ hasText: "Before" })).toContainText("rerun-1.jsonl");
  await expectAccessible(page);
  await page.keyboard.type("-3");
  await expect(choices).toHaveCount(1);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(new RegExp(`after=${ids[2]}`));
  await expect(picker("After")).toContainText("rerun-3.jsonl");
  await expect(picker("After")).toBeFocused();

  await page.getByRole("button", { name: "Two imports" }).click();
  await picker("Before").click();
  await page.getByRole("searchbox").fill("rerun-2");
  await expect(choices).toHaveCount(1);
  await choices.getByRole("button").click();
  await expect(picker("Before")).toContainText(/rerun-2\.jsonl.*3 requests/);
});
