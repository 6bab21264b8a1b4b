import { expect } from "@playwright/test";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { Home } from "@/test/support/screens";
import { startTeam } from "@/test/support/team";
import { expectAccessible, expectNoSidewaysScroll, test } from "@/test/support/watched-page";

const fleet = (name: string, length: number, turns = 2) =>
  Array.from({ length }, (_, n) => agentLog({ name: `${name} ${n}`, turns })).join("");

test("sessions are selected across pages, tagged and deleted, and another filter ends the selection", async ({
  page,
  server,
}) => {
  await server.upload(fleet("herd", 30), "herd.jsonl");
  await page.goto("/?q=herd");
  const bar = page.getByRole("region", { name: "Selected sessions" });
  const outcome = page.getByRole("region", { name: "Outcome" });
  const thisPage = page.getByRole("checkbox", { name: "Select this page" });
  const { rows } = new Home(page);
  await rows.first().getByRole("checkbox").check();
  await page.getByRole("button", { name: "Next" }).click();
  await expect(rows).toHaveCount(5);
  await thisPage.check();
  await expect(bar).toContainText("6 selected");
  await expectAccessible(page);
  await bar.getByRole("button", { name: "Tag" }).click();
  await page.getByLabel("Tags to add").fill("Chosen");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(outcome).toHaveText("Updated the tags of 6 sessions.");
  await expect(outcome).toBeFocused();

  await thisPage.check();
  await page.getByRole("searchbox").fill("herd chos");
  await expect(rows).toHaveCount(6);
  await expect(bar).toBeHidden();

  await page.getByRole("searchbox").fill("herd.jsonl");
  await expect(rows).toHaveCount(25);
  await thisPage.check();
  await bar.getByRole("button", { name: "Select all 30" }).click();
  await expect(bar).toContainText("30 selected");
  await page.setViewportSize({ width: 390, height: 800 });
  await expectNoSidewaysScroll(page);
  await server.upload(agentLog({ name: "latecomer", turns: 2 }), "herd.jsonl");
  await bar.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog", { name: "Delete 30 sessions?" }).getByRole("button", { name: "Delete" }).click();
  await expect(outcome).toHaveText("Deleted 30 sessions.");
  await expect(rows).toHaveText([/latecomer.*herd\.jsonl/]);
});

test("side calls are folded away, and one choice brings them back", async ({ page, server }) => {
  await server.upload(fleet("summary", 4, 1) + agentLog({ name: "the work", turns: 3, body: datedPrompt([2]) }), "busy.jsonl");
  await page.goto("/?q=busy.jsonl");
  const { rows } = new Home(page);
  await expect(rows).toHaveText([/the work/]);
  await expect(rows.getByRole("link", { name: "The date" })).toHaveAttribute("href", /\?cause=system_changed&kind=date$/);
  await expect(page.getByText("4 side calls")).toBeVisible();
  await page.getByRole("combobox", { name: "Side calls" }).selectOption("show");
  await expect(rows).toHaveCount(5);
  await page.getByRole("combobox", { name: "Side calls" }).selectOption("only");
  await expect(rows).toHaveText(Array(4).fill(/summary/));
});

test("a rename keeps a tag that was set elsewhere, and tagging keeps a title", async ({ page, server }) => {
  const { id } = (await server.upload(agentLog({ name: "contested", turns: 2 }))).body.sessions[0];
  const elsewhere = (json: object) => server.request(`/api/sessions/${id}`, { method: "PATCH", json });
  await page.goto(`/?q=${id}`);
  const home = new Home(page);
  await home.act("contested", "Rename and tag");
  await elsewhere({ tags: ["theirs"] });
  await page.getByLabel("Title").fill("my title");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(home.rows).toHaveText([/my title.*#theirs/]);

  await home.act("my title", "Rename and tag");
  await elsewhere({ title: "their title" });
  await expect(page.getByText("their title")).toBeAttached({ timeout: 30_000 });
  await page.getByRole("textbox", { name: "Tags" }).fill("theirs, mine");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(home.rows).toHaveText([/their title.*#theirs#mine/]);
});

test("a member is told which of the selected sessions will stay, and afterwards which did", async ({ page, context }) => {
  const team = await startTeam();
  try {
    const member = await team.add("member@example.com");
    await team.server.upload(fleet("mine", 2), "log", member);
    await team.server.upload(fleet("theirs", 1), "log", team.admin);
    await context.setExtraHTTPHeaders(member);
    const { rows } = await new Home(page).open(team.server.url);
    await page.getByRole("checkbox", { name: "Select this page" }).check();
    await page.getByRole("button", { name: "Delete" }).click();
    const dialog = page.getByRole("dialog", { name: "Delete 2 sessions?" });
    await expect(dialog).toContainText("1 of the 3 selected will be kept");
    await expectAccessible(page);
    await dialog.getByRole("button", { name: "Delete" }).click();
    await expect(page.getByRole("region", { name: "Outcome" })).toContainText("Deleted 2 sessions. 1 was kept");
    await expect(rows).toHaveText([/theirs/]);
  } finally {
    await page.goto("about:blank");
    await team.server.stop();
  }
});

test("a ticked session that has left the list is not deleted, on whichever page it was", async ({ page, server }) => {
  const upload = async (log: string, tag: string) =>
    (await server.request(`/api/imports?name=a.jsonl&tag=${tag}`, { method: "POST", body: log })).body.sessions;
  const untag = (id: string, tag: string) =>
    server.request(`/api/sessions/${id}`, { method: "PATCH", json: { removeTags: [tag] } });
  const bar = page.getByRole("region", { name: "Selected sessions" });
  const outcome = page.getByRole("region", { name: "Outcome" });
  const thisPage = page.getByRole("checkbox", { name: "Select this page" });
  async function deleteSelected(count: number) {
    await bar.getByRole("button", { name: "Delete" }).click();
    await page
      .getByRole("dialog", { name: `Delete ${count} session` })
      .getByRole("button", { name: "Delete" })
      .click();
  }

  const [leaver] = await upload(fleet("few", 2), "few");
  await page.goto("/?tag=few");
  await thisPage.check();
  await untag(leaver.id, "few");
  await expect(bar).toContainText("1 selected", { timeout: 30_000 });
  await deleteSelected(1);
  await expect(outcome).toHaveText("Deleted 1 session.");
  expect((await server.request(`/api/sessions/${leaver.id}`)).status).toBe(200);

  const [hidden] = await upload(fleet("many", 28), "many");
  await page.goto("/?tag=many");
  await thisPage.check();
  await bar.getByRole("button", { name: "Select all 28" }).click();
  await expect(bar).toContainText("28 selected");
  await untag(hidden.id, "many");
  await deleteSelected(28);
  await expect(outcome).toHaveText("Deleted 27 sessions. 1 was no longer in this list, and left alone.");
  expect((await server.request(`/api/sessions/${hidden.id}`)).status).toBe(200);
});
