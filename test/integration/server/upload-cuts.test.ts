import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { playRun, type Run, runs } from "@/test/support/random-runs";
import { jsonLines, read } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { type PinnedPath, pinUploadPath, TWO_STAGED_UPLOADS, UPLOAD_PATHS } from "@/test/support/stored";
import { runCount } from "@/test/support/thoroughness";

/** However a log is cut into uploads, and in whatever order they arrive, the sessions are those of a single import. */

let server: TestServer;
let pinned: PinnedPath;
beforeAll(async () => {
  server = await startServer({ env: TWO_STAGED_UPLOADS });
});
afterAll(() => server.stop());

const listed = async () => (await server.request("/api/sessions")).body.sessions;
async function clear() {
  for (const { id } of await listed()) await server.request(`/api/sessions/${id}`, { method: "DELETE" });
}
afterEach(clear);

/** Every upload has the same file name, as the logs of a test suite's runs do. */
const upload = async (records: unknown[]) => (await pinned.upload(jsonLines(records), "log.jsonl")).body;
const outline = (sessions) => sessions.map(({ status, turns }) => `${status} ${turns}`).sort();
const turns = (calls: boolean, ...edits) => edits.map((edit) => ({ calls, edit }));

/** The server has a session for each conversation that one import of these files has, and nothing else. */
async function expectAsOneImport(files: unknown[][]) {
  const { report } = await read(Object.fromEntries(files.map((records, number) => [number, jsonLines(records)])));
  expect(outline(await listed())).toEqual(outline(report.conversations));
}

function holds(uploadsOf: (files: unknown[][], dice: Iterator<number>) => unknown[][], habits = runs()) {
  const property = fc.asyncProperty(habits, fc.infiniteStream(fc.nat()), async (each, dice) => {
    const files = each.map(playRun);
    for (const records of uploadsOf(files, dice)) await upload(records);
    await expectAsOneImport(files);
  });
  return fc.assert(property.afterEach(clear), { seed: 20261226, numRuns: runCount(10), endOnFailure: true });
}

function shuffled<Item>(items: Item[], dice: Iterator<number>) {
  const ranked = items.map((item) => ({ item, rank: dice.next().value }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
}

function cut(records: unknown[], dice: Iterator<number>) {
  const pieces = [];
  for (const rest = [...records]; rest.length > 0; ) pieces.push(rest.splice(0, 1 + (dice.next().value % 3)));
  return pieces;
}

describe.each(UPLOAD_PATHS)("with %s uploads", (path) => {
  beforeAll(async () => {
    pinned = await pinUploadPath(server, path);
  });
  afterAll(() => pinned.release());

  describe("sessions are those of one import", () => {
    test("where each run is an upload, in any order", () => holds(shuffled));

    test("where a log of runs is cut anywhere, whatever its ids", () => {
      const turn = fc.record({ calls: fc.boolean(), edit: fc.constantFrom("none", "date", "strip", "overload") });
      const habits = runs({ timed: fc.constant(true), turns: fc.array(turn, { minLength: 2, maxLength: 4 }) });
      return holds((files, dice) => cut(files.flat(), dice), habits);
    });

    test("where the pieces of a log with the API's signatures come in any order", () => {
      const turn = fc.record({ calls: fc.boolean(), edit: fc.constantFrom("none", "date", "opening", "overload") });
      const always = { timed: fc.constant(true), replies: fc.constant(true), signatures: fc.constant("issued") };
      const habits = runs({ ...always, turns: fc.array(turn, { minLength: 2, maxLength: 4 }) });
      return holds((files, dice) => shuffled(cut(files.flat(), dice), dice), habits);
    });
  });

  test.each<[string, Partial<Run>]>([
    ["with their thinking", { turns: turns(false, "none", "none", "none") }],
    ["stripped of it", { turns: turns(false, "none", "strip", "strip") }],
    ["without replies", { replies: false }],
  ])("six reruns in the same words, %s, are six sessions when uploaded one by one", async (_, habits) => {
    for (const number of [5, 4, 3, 0, 1, 2]) await upload(playRun(habits, number));
    expect((await listed()).map((session) => session.turns)).toEqual(Array(6).fill(3));
  });

  describe.each<[string, Partial<Run>]>([
    ["no ids", { replyIds: "none" }],
    ["a mock's ids", { replyIds: "counted", callIds: "counted" }],
    ["no replies", { replies: false }],
  ])("a fixed run that opens just as its broken predecessor did, with no times and %s,", (_, habits) => {
    const [broken, fixed] = ["date", "none"].map((edit, number) => {
      const records = playRun({ ...habits, timed: false, turns: turns(true, "none", "none", edit) }, number);
      for (const { request } of records) request.body.max_tokens = 4000;
      return records;
    });

    test("has its own session, which its file and its export find again", async () => {
      const first = await upload(broken);
      const second = await upload(fixed);
      expect(second).toMatchObject({ requests: 3, duplicates: 0, sessions: [{ status: "healthy" }] });
      expect(await upload(broken)).toMatchObject({ requests: 0, sessions: [{ id: first.sessions[0].id, status: "broken" }] });

      const { id } = second.sessions[0];
      const exported = (await server.request(`/api/sessions/${id}/export`)).text;
      const report = (await server.request(`/api/imports/${second.id}/report?blocks=1`)).body;
      expect(report).toEqual(JSON.parse(JSON.stringify((await read({ "log.jsonl": exported })).report)));
      expect((await server.upload(exported)).body).toMatchObject({ requests: 0, sessions: [{ id }] });

      await server.request(`/api/sessions/${first.sessions[0].id}`, { method: "DELETE" });
      expect(await upload(fixed)).toMatchObject({ requests: 0, sessions: [{ id }] });
    });

    test("has it too where both are uploaded at once", async () => {
      await Promise.all([upload(broken), upload(fixed)]);
      expect(outline(await listed())).toEqual(["broken 3", "healthy 3"]);
    });
  });

  test("a request whose parent came in another upload keeps to it, though a like one arrives", async () => {
    const run = { signatures: "none", replyIds: "none", timed: false, turns: turns(false, "none", "none") } as const;
    const [opening, second] = playRun(run, 1);
    const sideways = structuredClone(second);
    sideways.request.body.messages.at(-1).content = "Try another way.";
    for (const records of [[opening, second], playRun(run, 2), [opening, sideways], playRun(run, 3)]) await upload(records);
    expect(outline(await listed())).toEqual(["untested 2", "untested 2", "untested 3"]);
  });
});
