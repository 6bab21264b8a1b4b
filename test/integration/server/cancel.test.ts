import { afterAll, beforeAll, expect, test } from "vitest";
import { agentLog } from "@/test/support/agent-log";
import { startServer, type TestServer } from "@/test/support/server";
import { slowUpload } from "@/test/support/stored";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const cancel = async (name: string) => (await server.request(`/api/imports/progress/${name}`, { method: "DELETE" })).body;
const sessionsNamed = async (name: string) => (await server.request(`/api/sessions?q=${name}`)).body.total;

test("an upload that is cancelled stores nothing, even where its connection goes on to the end", async () => {
  const log = agentLog({ name: "stopped", turns: 60 });
  const upload = slowUpload(server, "early");
  upload.sending.write(log.slice(0, 100_000));
  await expect.poll(upload.bytesRead, { timeout: 20_000 }).toBeGreaterThan(0);
  expect(await cancel("early")).toEqual({ stored: null });
  upload.sending.end(log.slice(100_000));
  expect(await upload.reply).toMatchObject({ status: 409, body: { error: { code: "cancelled" } } });
  expect(await sessionsNamed("stopped")).toBe(0);
});

test("a cancel after the commit says what is stored, and so does the progress", async () => {
  const upload = slowUpload(server, "late");
  upload.sending.end(agentLog({ name: "finished", turns: 3 }));
  const { body } = await upload.reply;
  expect((await server.request("/api/imports/progress/late")).body.stored).toBe(true);
  expect(await cancel("late")).toEqual({ stored: body });
  expect(await sessionsNamed("finished")).toBe(1);
});

test("whenever a cancel comes, its answer is what the database holds", async () => {
  for (let polls = 0; polls < 8; polls++) {
    const name = `raced${polls}`;
    const log = agentLog({ name, turns: 40 });
    const upload = slowUpload(server, name);
    upload.sending.write(log.slice(0, -1));
    await expect.poll(upload.bytesRead, { timeout: 20_000 }).toBeGreaterThan(0);
    upload.sending.end("\n");
    for (let poll = 0; poll < polls * 3; poll++) await upload.bytesRead();
    const { stored } = await cancel(name);
    expect([(await upload.reply).status, await sessionsNamed(name)]).toEqual(stored ? [201, 1] : [409, 0]);
  }
});
