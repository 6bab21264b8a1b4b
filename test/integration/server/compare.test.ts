import { afterAll, beforeAll, expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { scratch } from "@/test/support/scratch";
import { runCommand, startServer, type TestServer } from "@/test/support/server";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const BROKEN = agentLog({ name: "broken", turns: 5, body: datedPrompt([4]) });
const upload = async (log: string) => (await server.upload(log)).body;
const compare = async (kind: string, before: string, after: string) =>
  (await server.request(`/api/compare?${new URLSearchParams({ kind, before, after })}`)).body;

test("the answer follows a session that grows, and keeps its figures", async () => {
  const before = (await upload(BROKEN)).sessions[0].id;
  const edits = { name: "growing", day: 1, body: datedPrompt([6]) };
  const states = [];
  for (const turns of [3, 5, 6]) {
    const after = (await upload(agentLog({ ...edits, turns }))).sessions[0].id;
    const answer = await compare("sessions", before, after);
    states.push(answer.causes[0].state);
    expect(answer).toMatchObject({
      before: { id: before, causes: [{ fingerprint: "system_changed:date", blocksLost: 3 }] },
      after: { id: after },
      sessionsOnBothSides: 0,
    });
  }
  expect(states).toEqual(["not_exercised", "gone", "still_there"]);
});

test("two imports get the answer that the command gives", async () => {
  const logs = {
    before: BROKEN + agentLog({ name: "cleared", turns: 8, result: (of, turn) => (of === 1 && turn > 6 ? "" : "A result.") }),
    after: agentLog({ name: "one", turns: 5, day: 2 }) + agentLog({ name: "two", turns: 2, day: 2 }),
  };
  const path = scratch(logs);
  const { outcome, sentence, cautions, causes } = JSON.parse(
    (await runCommand(["compare", "--json", path("before"), path("after")])).stdout,
  );
  expect(causes.map(({ state }) => state)).toEqual(["not_exercised", "gone"]);
  const answer = await compare("imports", (await upload(logs.before)).id, (await upload(logs.after)).id);
  expect(answer).toMatchObject({ outcome, sentence, cautions, causes });
});

test("an import is found by any of its files, its tags or the start of its id", async () => {
  const body = new FormData();
  for (const name of ["first", "second"]) body.append("file", new Blob([agentLog({ name, turns: 2 })]), `${name}.jsonl`);
  const { id } = (await server.request("/api/imports?tag=Nightly", { method: "POST", body })).body;
  for (const q of ["SECOND", "night first", id.slice(0, 8)]) {
    expect((await server.request(`/api/compare/imports?q=${q}`)).body).toMatchObject({
      imports: [{ id, name: "first.jsonl", files: 2, tags: ["Nightly"], requests: 4 }],
      more: false,
    });
  }
});
