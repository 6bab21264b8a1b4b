import assert from "node:assert";
import { chatLines } from "@/test/support/chat-log";
import { createDatabase } from "@/test/support/database";
import { startServer, type TestServer } from "@/test/support/server";
import { medianMs, msOf, row } from "./measure";

/** All calls bear one session id, as with `session: "prod"` in the wrapper. */

const CALLS = 30_000;
const ADDED = 101;

async function waitForAnalysis(server: TestServer) {
  while ((await server.request("/api/overview")).body.pending > 0);
}

async function measure(serverUrl: string | null, calls: number) {
  const database = await createDatabase(serverUrl);
  const server = await startServer({ database });
  const log = [...chatLines(calls / 2, { name: "stored", session: "prod" })].join("");
  const uploadMs = await msOf(async () => assert.equal((await server.upload(log)).body.requests, calls));
  await waitForAnalysis(server);

  const lines = [...chatLines(ADDED, { name: "added", session: "prod", second: calls })];
  const add = async (index: number) => assert.equal((await server.upload(lines[index])).body.requests, 1);
  await medianMs(ADDED, add);
  const callMs = await medianMs(ADDED, (run) => add(ADDED + run));
  await waitForAnalysis(server);
  const [largest] = (await server.request("/api/sessions?sort=turns")).body.sessions;
  const pageMs = await medianMs(5, async () => assert.equal((await server.request(`/sessions/${largest.id}`)).status, 200));
  await server.stop();
  await database.remove();
  return { uploadMs, callMs, pageMs, requests: largest.requests };
}

export async function fixedSessionId(serverUrl: string | null, name: string) {
  const tenth = await measure(serverUrl, CALLS / 10);
  const whole = await measure(serverUrl, CALLS);
  const sizes = `${CALLS.toLocaleString("en")} calls and ${(CALLS / 10).toLocaleString("en")}, ${name}`;
  const compared = (figure: string, unit: string) =>
    `${whole[figure].toFixed(0)} ${unit} against ${tenth[figure].toFixed(0)} ${unit}: ${(whole[figure] / tenth[figure]).toFixed(2)}`;
  row(`Uploading a file with one session id, ${sizes}`, compared("uploadMs", "ms"));
  row(`One more call with that id, ${sizes}`, compared("callMs", "ms"));
  row(`Its largest session, ${sizes}`, compared("requests", "requests"));
  row(`That session's page, ${sizes}`, compared("pageMs", "ms"));
}
