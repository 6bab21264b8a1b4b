import { test as base } from "@playwright/test";
import { type ServerOptions, startServer, type TestServer } from "./server";

interface TestFixtures {
  /** For a test that needs an empty database or other settings. The server stops when the test ends. */
  ownServer: (options?: ServerOptions) => Promise<TestServer>;
}

/** Playwright's `test`, with a `server` that the tests of a worker share and that `page.goto("/")` opens. */
export const test = base.extend<TestFixtures, { server: TestServer }>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const server = await startServer();
      await use(server);
      await server.stop();
    },
    { scope: "worker", timeout: 120_000 },
  ],
  baseURL: ({ server }, use) => use(server.url),
  // biome-ignore lint/correctness/noEmptyPattern: as above
  ownServer: async ({}, use) => {
    const started: TestServer[] = [];
    await use(async (options) => {
      const server = await startServer(options);
      started.push(server);
      return server;
    });
    for (const server of started) await server.stop();
  },
});
