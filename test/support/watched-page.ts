import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { test as base } from "./server-fixture";

/** Next adds this element once it has taken the page over. */
const hydrated = (page: Page) => page.locator("next-route-announcer").waitFor({ state: "attached" });

/** Playwright's `test` with a server. A test fails if a page logs an error or asks another host for anything. */
export const test = base.extend<{ expectFailure: (message: RegExp) => void }>({
  /** A page's first HTML looks complete before its scripts answer a key or a drop, so loading one waits for those. */
  page: async ({ page }, use) => {
    for (const load of ["goto", "reload"] as const) {
      const own = page[load].bind(page);
      page[load] = async (...args) => {
        const response = await own(...args);
        if (page.url().startsWith("http")) await hydrated(page);
        return response;
      };
    }
    await use(page);
  },
  /** Excuses a console error that the test provokes, such as the browser's own line about a 4xx reply. */
  expectFailure: [
    async ({ context }, use) => {
      const complaints: string[] = [];
      const excused: RegExp[] = [];
      context.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
      context.on("weberror", (failure) => complaints.push(String(failure.error())));
      context.on("request", (request) => {
        const { protocol, hostname } = new URL(request.url());
        if (/^(http|ws)/.test(protocol) && !["127.0.0.1", "localhost"].includes(hostname))
          complaints.push(`Asked for ${request.url()}`);
      });
      await use((message) => excused.push(message));
      expect(complaints.filter((complaint) => !excused.some((message) => message.test(complaint)))).toEqual([]);
    },
    { auto: true },
  ],
});

/** Runs axe on the page as it stands, in light and in dark. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).analyze();
    const found = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme}, ${id}: ${html.slice(0, 200)}`));
    expect(found).toEqual([]);
  }
}

/** Wide content scrolls in its own box, never the page. */
export async function expectNoSidewaysScroll(page: Page) {
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth)).toBeLessThanOrEqual(0);
}
