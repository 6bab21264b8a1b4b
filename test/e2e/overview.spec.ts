import { expect } from "@playwright/test";
import { Home } from "@/test/support/screens";
import { clockStamp, singleCalls } from "@/test/support/single-calls";
import { expectAccessible, test } from "@/test/support/watched-page";

test("the overview prices the cache across single calls, advises a lifetime, and leads to the calls", async ({
  page,
  ownServer,
}) => {
  const server = await ownServer();
  await server.upload(singleCalls({ name: "clock", calls: 4, secondsApart: 20, stamp: clockStamp }).join(""));
  await server.upload(singleCalls({ name: "pauses", calls: 21, secondsApart: 600, day: 1 }).join(""));
  await page.goto(`${server.url}/overview`);

  const causes = page.getByRole("table", { name: "Causes" });
  await expect(causes.getByRole("row", { name: "Cost only" })).toContainText(/≈ [\d,]+≈ \$/);
  await expect(causes.getByRole("row", { name: "Total" })).toContainText("≈ $");
  await expect(page.getByRole("list", { name: "Input cost of each lifetime" }).getByRole("listitem")).toHaveCount(4);
  await expect(page.getByText(/would save about \$/)).toBeVisible();
  await expect(page.getByText("agreed with the logged usage on 25 of 25 requests")).toBeVisible();
  await expectAccessible(page);

  await causes.getByRole("link", { name: "The cache had expired" }).click();
  await expect(new Home(page).rows).toHaveCount(20);
  await page.getByRole("button", { name: "Rewrites: The cache had expired" }).click();
  await expect(new Home(page).rows).toHaveCount(25);
});
