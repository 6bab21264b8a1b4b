import { afterAll, beforeAll, expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { startServer, type TestServer } from "@/test/support/server";

let server: TestServer;
let id: string;
beforeAll(async () => {
  server = await startServer();
  const log = agentLog({ name: "An old agent", turns: 4, model: "claude-opus-5", api: "silent", body: datedPrompt([3]) });
  id = (await server.upload(log, "old.jsonl")).body.sessions[0].id;
});
afterAll(() => server.stop());

/** What a page shows before any script has run. */
async function shown(path: string) {
  const { status, headers, text } = await server.request(path);
  const words = text.replace(/<script.*?<\/script>/gs, "").replace(/<[^>]*>/g, "");
  return { status, words, spins: text.includes("animate-spin"), kept: !headers.get("cache-control")?.includes("no-store") };
}

const complete = (pattern: RegExp) => ({ status: 200, words: expect.stringMatching(pattern), spins: false, kept: false });

test("a session comes with its headline, timeline, diff and fix", async () => {
  expect(await shown(`/sessions/${id}`)).toEqual(
    complete(/At risk.*changed at turn 3.*thinking 2.*2026-10-10.*2026-10-11.*The fix/s),
  );
});

test("and at the selection and for the target of its address", async () => {
  const { requests } = (await server.request(`/api/sessions/${id}`)).body;
  expect(await shown(`/sessions/${id}?target=claude-fable-5-1&at=${requests[3].anchor}&blockAt=${requests[1].anchor}.1`)).toEqual(
    complete(/Broken.*A prediction.*As logged.*At risk.*When sent back: turn 4/s),
  );
  expect((await shown(`/sessions/${id}?target=claude-none`)).words).not.toContain("A prediction");
});

test("a link comes with what its level shows, and is a 404 that says so once revoked", async () => {
  const link = (await server.request(`/api/sessions/${id}/shares`, { method: "POST", json: { level: "structure" } })).body;
  const page = await shown(`/s/${link.token}?pane=request`);
  expect(page).toEqual(complete(/A session of 4 turns.*changed at turn 3.*Beta headersNot shared/s));
  expect(page.words).not.toContain("2026-10-11");
  await server.request(`/api/shares/${link.id}`, { method: "DELETE" });
  expect(await server.request(`/s/${link.token}`)).toMatchObject({
    status: 404,
    text: expect.stringContaining("no longer works"),
  });
});

test("the list comes with its rows, as filtered", async () => {
  expect(await shown("/")).toEqual(complete(/An old agent.*At risk/s));
  expect((await shown("/?q=nothing")).words).not.toContain("An old agent");
});

test("the overview comes with its causes", async () => {
  expect(await shown("/overview")).toEqual(complete(/The date in the system prompt changed/));
});
