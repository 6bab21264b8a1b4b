import { defineConfig } from "@playwright/test";
import { launchOptions } from "./test/support/browser.js";

export default defineConfig({
  testDir: "test/e2e",
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: { viewport: { width: 1360, height: 900 }, launchOptions: launchOptions(), screenshot: "only-on-failure" },
});
