import { expect, type Page } from "@playwright/test";
import { agentLog } from "@/test/support/agent-log";
import { bound } from "@/test/support/conversation";
import { Home } from "@/test/support/screens";
import { expectAccessible, test } from "@/test/support/watched-page";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const field = (page: Page) => page.getByLabel("Log or error message");

async function paste(page: Page, text: string) {
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+V");
}

/** The next upload reaches the server, and the page does not get its reply until `release`. */
async function holdReply(page: Page) {
  const held = { release: () => {}, drop: () => {} };
  await page.route(
    "**/api/imports?*",
    async (route) => {
      const answer = route.fetch();
      held.release = async () => route.fulfill({ response: await answer });
      held.drop = () => route.abort();
    },
    { times: 1 },
  );
  return held;
}

test("a log pasted on the page is pasted once", async ({ page }) => {
  const log = agentLog({ name: "by keys", turns: 3 });
  const home = await new Home(page).open();
  await paste(page, log);
  await expect(field(page)).toHaveValue(log);
  await page.getByRole("button", { name: "Import as a log" }).click();
  await expect(home.summary).toContainText("Imported 3 new requests in 1 session");
});

test("a long paste replaces what is selected, and can be cleared", async ({ page }) => {
  await new Home(page).open();
  await paste(page, "replaced");
  await field(page).selectText();
  await paste(page, "x".repeat(200_000));
  await expect(page.getByText("200,000 characters pasted")).toBeVisible();
  await page.getByRole("button", { name: "Clear" }).click();
  await expect(field(page)).toHaveValue("");

  await page.keyboard.press("Escape");
  await paste(page, "x".repeat(200_000));
  await expect(page.getByRole("button", { name: "Import as a log" })).toBeFocused();
});

test("a 400 is explained beside its request, and one cut short is said to be", async ({ page }) => {
  const explanation = page.getByRole("region", { name: "Explanation" });
  const message = bound("messages.1.content.0");
  await new Home(page).open();
  await paste(page, `{"messages": [{"role": "user", "content": "Hello"}]}\nError: 400 ${message}`);
  await expect(explanation).toContainText("Something before a thinking block was changed");
  await field(page).fill(message.replace(/\. The.*/, "…"));
  await expect(explanation).toContainText("The message is cut short");
});

test("a failed paste keeps its text", async ({ page, expectFailure }) => {
  expectFailure(/status of 422/);
  const home = await new Home(page).open();
  await paste(page, "Not a log.");
  await page.getByRole("button", { name: "Import as a log" }).click();
  await expect(home.summary).toContainText("The import failed");
  for (const name of ["Paste", "Edit the text"]) {
    await page.getByRole("button", { name, exact: true }).click();
    await expect(field(page)).toHaveValue("Not a log.");
    await page.keyboard.press("Escape");
  }
});

test("a cancel during the analysis says that the import is stored", async ({ page }) => {
  const home = await new Home(page).open();
  await holdReply(page);
  await home.drop("late.jsonl", agentLog({ name: "cancelled late", turns: 3 }));
  await expect(home.summary).toContainText("Stored late.jsonl, now analysing it");
  await home.summary.getByRole("button", { name: "Cancel" }).dblclick();
  await expect(home.summary).toContainText("It was too late to cancel: the import was already stored. Imported 3 new requests");
  await home.summary.getByRole("link", { name: "1 session" }).click();
  await expect(page.getByRole("heading", { name: "cancelled late" })).toBeVisible();
});

test("an import whose reply is lost is shown as stored, or as unknown where the server cannot be asked", async ({
  page,
  expectFailure,
}) => {
  expectFailure(/ERR_FAILED/);
  const home = await new Home(page).open();
  const held = await holdReply(page);
  await home.drop("lost.jsonl", agentLog({ name: "reply lost", turns: 2 }));
  await expect(home.summary).toContainText("now analysing it");
  held.drop();
  await expect(page.getByRole("heading", { name: "reply lost" })).toBeVisible();

  await page.route("**/api/imports**", (route) => route.abort());
  await home.drop("unheard.jsonl", agentLog({ name: "unheard", turns: 2 }));
  await expect(home.summary).toContainText("We could not find out whether unheard.jsonl was stored");
});

test("what is dropped during an import waits its turn, and each has its own outcome", async ({ page, server, expectFailure }) => {
  expectFailure(/status of 422/);
  const home = await new Home(page).open();
  const held = await holdReply(page);
  await home.drop("first.jsonl", agentLog({ name: "queued first", turns: 2 }));
  await expect(home.summary).toContainText("Stored first.jsonl, now analysing it");
  await home.drop("notes.txt", "Hello.");
  await home.drop("second.jsonl", agentLog({ name: "queued second", turns: 3 }));
  await home.drop("third.jsonl", agentLog({ name: "queued third", turns: 4 }));
  await expect(home.summary).toContainText("Waiting to import third.jsonl");
  await home.summary.getByRole("button", { name: "Cancel" }).last().click();
  await expectAccessible(page);

  held.release();
  await expect(home.summary.locator("[role=status], [role=alert]")).toHaveText([
    /Imported 2 new requests from first.jsonl/,
    /The import of notes.txt failed/,
    /Imported 3 new requests from second.jsonl/,
    /The import of third.jsonl was cancelled/,
  ]);
  expect((await server.request("/api/sessions?q=queued")).body.total).toBe(2);
  await page.reload();
  await expect(home.summary.getByRole("status")).toHaveText([/first.jsonl/, /second.jsonl/]);
});

test("a reload during an upload asks first, and then says what became of each file", async ({ page }) => {
  const home = await new Home(page).open();
  await holdReply(page);
  await home.drop("stored.jsonl", agentLog({ name: "stored before the reload", turns: 3 }));
  await expect(home.summary).toContainText("Stored stored.jsonl, now analysing it");
  await home.drop("waiting.jsonl", agentLog({ name: "cut off by the reload", turns: 3 }));
  // A browser asks only on a page that its user has touched.
  await home.summary.getByText("Waiting to import waiting.jsonl").click();
  const asked: string[] = [];
  page.on("dialog", (dialog) => {
    asked.push(dialog.type());
    void dialog.accept();
  });
  await page.reload();
  await expect(home.summary).toContainText("Imported 3 new requests");
  await expect(home.summary).toContainText("The page was reloaded or left before waiting.jsonl was stored. Import it again.");
  await page.reload();
  await expect(home.summary).toContainText("Imported 3 new requests");
  expect(asked).toEqual(["beforeunload"]);
});
