import { expect, onTestFinished, test } from "vitest";
import { Agent } from "@/test/support/conversation";
import { createMigratedDatabase, type TestDatabase } from "@/test/support/database";
import { scratch } from "@/test/support/scratch";
import { startServer, type TestServer } from "@/test/support/server";
import { query } from "@/test/support/stored";

/** The launcher, its worker threads and Next's bundles must all judge with the table that PREFIXSCOPE_MODELS extends. */

const ADDED = "claude-opus-7";
const LOG = String(new Agent({ model: "house-opus" }).turns(3).log);

function modelFile() {
  const entry = { like: "claude-opus-5-5", aliases: ["house-opus"], price: { input: 1, cacheRead: 0.1, output: 2 } };
  return { PREFIXSCOPE_MODELS: scratch({ "models.json": JSON.stringify({ models: { [ADDED]: entry } }) })("models.json") };
}

async function serving<Result>(
  options: { env: Record<string, string>; database?: TestDatabase },
  use: (server: TestServer) => Promise<Result>,
) {
  const server = await startServer(options);
  return use(server).finally(() => server.stop());
}

async function expectListed(server: TestServer, session: object) {
  await expect
    .poll(async () => (await server.request("/api/sessions")).body.sessions, { timeout: 20_000 })
    .toMatchObject([session]);
}

test("a result is stored once, and again only when the table changes", async () => {
  const database = await createMigratedDatabase();
  onTestFinished(() => database.remove());
  const env = modelFile();
  const judged = { status: "healthy", models: [ADDED] };
  // Postgres gives a row a new xmin whenever it is written, even with the same values.
  const written = () => query(database, "select xmin::text from sessions");

  await serving({ env, database }, (server) => server.upload(LOG));
  const first = await written();
  // The launcher looks for outdated results as it starts, and the list's route does on each call.
  await serving({ env, database }, (server) => expectListed(server, judged));
  expect(await written()).toEqual(first);

  await serving({ env: {}, database }, (server) => expectListed(server, { models: ["house-opus"] }));
});

test("a link names an added model, and the model is a target", () =>
  serving({ env: modelFile() }, async ({ upload, request }) => {
    const session = `/api/sessions/${(await upload(LOG)).body.sessions[0].id}`;
    const { token } = (await request(`${session}/shares`, { method: "POST", json: { level: "structure" } })).body;
    for (const path of [`/api/shared/${token}`, session]) {
      const { body: view } = await request(path);
      expect(view.requests[0].model).toBe(ADDED);
      expect(view.findings).toEqual([]);
      expect(view.targets).toContain(ADDED);
      expect((await request(`${path}?target=${ADDED}`)).body.target).toBe(ADDED);
    }
  }));
