import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { agentLines, agentLog, datedPrompt } from "@/test/support/agent-log";
import { Agent, changeDate, Transcript, text } from "@/test/support/conversation";
import { FORMAT_FILES, SECRET } from "@/test/support/formats";
import { APPENDS, EDITS, play, steps } from "@/test/support/random-agent";
import { jsonLines, read, zipOf } from "@/test/support/read";
import { startServer, type TestServer } from "@/test/support/server";
import { type PinnedPath, pinUploadPath, slowUpload, TWO_STAGED_UPLOADS, UPLOAD_PATHS } from "@/test/support/stored";
import { runCount } from "@/test/support/thoroughness";

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ env: { ...TWO_STAGED_UPLOADS, NODE_OPTIONS: "--max-old-space-size=512" } });
});
afterAll(() => server.stop());

const reportOf = async (importId: string) => (await server.request(`/api/imports/${importId}/report?blocks=1`)).body;
const viewOf = async (id: string) => (await server.request(`/api/sessions/${id}`)).body;
const total = async () => (await server.request("/api/sessions")).body.total;
const remove = async ({ sessions }) => {
  for (const { id } of sessions) await server.request(`/api/sessions/${id}`, { method: "DELETE" });
};

test("an upload gives a session with the report of `check`, and a second one adds nothing", async () => {
  const log = agentLog({ name: "plain", turns: 5, body: datedPrompt([3]) });
  const { status, body } = await server.upload(log, "log");
  expect(status).toBe(201);
  expect(body).toMatchObject({ requests: 5, duplicates: 0, problems: [], sessions: [{ status: "broken" }] });
  expect(body.sessions[0].url).toBe(`${server.url}/sessions/${body.sessions[0].id}`);
  const { report } = await read(log);
  expect(await reportOf(body.id)).toEqual(JSON.parse(JSON.stringify(report)));

  const again = (await server.upload(log, "log")).body;
  expect(again).toMatchObject({ requests: 0, duplicates: 5, sessions: body.sessions });
  expect(await reportOf(again.id)).toEqual(await reportOf(body.id));
});

test("a bad line is reported with its number, and the rest imports", async () => {
  const [first, second] = agentLines({ name: "bad line", turns: 2 });
  const { body } = await server.upload(`${first}{"request": {"bo\n${second}`, "a.jsonl");
  expect(body).toMatchObject({ requests: 2, problems: [{ file: "a.jsonl", line: 2 }] });
});

test("an unusable file stores nothing and says why", async () => {
  const before = await total();
  const { status, body } = await server.upload(jsonLines([{ type: "user", sessionId: "s" }]));
  expect(status).toBe(422);
  expect(body.error.message).toContain("Claude Code transcript");
  expect(await total()).toBe(before);
});

test.each(Object.entries(FORMAT_FILES))("%s, as multipart, is stored whole and without secrets", async (_format, shapes) => {
  const files = Object.values(shapes).at(-1);
  const form = new FormData();
  for (const [name, bytes] of Object.entries(files)) form.append("file", new Blob([bytes]), name);
  const { body } = await server.upload(form);
  const expected = await read(files);
  expect(await reportOf(body.id)).toEqual(JSON.parse(JSON.stringify(expected.report)));
  const exported = (await server.request(`/api/sessions/${body.sessions[0].id}/export`)).text;
  expect(exported).toBe(expected.exported);
  expect(exported).not.toContain(SECRET);
  await remove(body);
});

test("an exported session comes back with the tags that it had at the export", async () => {
  const { body } = await server.upload(agentLog({ name: "tagged", turns: 3 }));
  const path = `/api/sessions/${body.sessions[0].id}`;
  await server.request(path, { method: "PATCH", json: { tags: ["prod", 'a "b"'] } });
  const exported = (await server.request(`${path}/export`)).text;
  await remove(body);

  const again = (await server.upload(exported)).body;
  expect(again).toMatchObject({ requests: 3, problems: [] });
  expect((await viewOf(again.sessions[0].id)).tags).toEqual(["prod", 'a "b"']);
  await remove(again);
});

test("NUL, lone surrogates and SQL survive in content, titles, session ids and file names", async () => {
  const odd = "a\0b\ud800\x01'); drop table sessions; --\\";
  const agent = new Agent({ model: odd, system: [text(`${odd} 5.`)], messages: [{ role: "user", content: odd }] });
  agent.record = { session: odd };
  agent.turn().edit(changeDate).turn();
  const { status, body } = await server.upload(String(agent.log), "a\0'b.jsonl");
  expect(status).toBe(201);
  expect(body.sessions[0].status).toBe("broken");
  expect((await server.request(`/api/sessions/${body.sessions[0].id}/export`)).text).toBe(
    (await read(String(agent.log))).exported,
  );
  expect((await server.request("/api/sessions?q=%00'")).status).toBeLessThan(500);
  await remove(body);
});

describe.each(UPLOAD_PATHS)("a growing log, in %s uploads", (path) => {
  let pinned: PinnedPath;
  beforeAll(async () => {
    pinned = await pinUploadPath(server, path);
  });
  afterAll(() => pinned.release());

  test("a longer copy extends the session and keeps its link", async () => {
    const short = (await pinned.upload(agentLog({ name: `longer-${path}`, turns: 3 }))).body;
    const long = (
      await pinned.upload(agentLog({ name: `longer-${path}`, turns: 6, body: (turn) => (turn > 4 ? { system: "New." } : {}) }))
    ).body;
    expect(long).toMatchObject({ requests: 3, duplicates: 3, sessions: [{ id: short.sessions[0].id }] });
    expect((await server.request(`/api/sessions?q=longer-${path}`)).body.sessions).toMatchObject([
      { status: "broken", turns: 6 },
    ]);
  });

  test("a reply that arrives later completes its request", async () => {
    const [line] = agentLines({ name: `late reply ${path}`, turns: 1 });
    const { response, ...open } = JSON.parse(line);
    const early = (await pinned.upload(jsonLines([open]))).body;
    expect((await pinned.upload(line)).body).toMatchObject({ requests: 0, sessions: [{ id: early.sessions[0].id }] });
    expect((await viewOf(early.sessions[0].id)).requests).toMatchObject([{ outputTokens: response.body.usage.output_tokens }]);
  });

  test("a file that joins two sessions leaves both links working", async () => {
    const [a, b] = ["a", "b"].map((session) =>
      agentLog({ name: `joined ${session} ${path}`, turns: 2, session: session === "a" ? path : undefined }),
    );
    const older = (await pinned.upload(a)).body.sessions[0].id;
    const newer = (await pinned.upload(b)).body.sessions[0].id;
    expect(newer).not.toBe(older);
    await pinned.upload([...agentLines({ name: `joined b ${path}`, turns: 3, session: path })][2]);
    expect(await viewOf(newer)).toMatchObject({ id: older, conversations: [{ turns: 2 }, { turns: 3 }] });
  });

  test("lines that arrive one by one, in any order, end as the whole file does", async () => {
    await fc.assert(
      fc.asyncProperty(
        steps({ ...APPENDS, ...EDITS }),
        fc.array(fc.nat(), { minLength: 40, maxLength: 40 }),
        async (script, ranks) => {
          const log = String(play(script, {}, new Transcript()).log);
          const lines = log
            .trimEnd()
            .split("\n")
            .map((line, index) => ({ line, rank: ranks[index] }));
          for (const { line } of lines.sort((a, b) => a.rank - b.rank)) await pinned.upload(line, "log");
          const { body } = await pinned.upload(log, "log");
          const stored = await reportOf(body.id);
          await remove(body);
          const atOnce = (await pinned.upload(log, "log")).body;
          await remove(atOnce);
          expect(body.requests).toBe(0);
          // The report combines all of the import's sessions, so it would not show a conversation that is cut in two.
          expect(body.sessions).toHaveLength(atOnce.sessions.length);
          expect(stored).toEqual(JSON.parse(JSON.stringify((await read(log)).report)));
        },
      ),
      { seed: 20261225, numRuns: runCount(25), endOnFailure: true },
    );
  });
});

test("progress is told while an upload runs, and a cancelled one leaves nothing", async () => {
  const before = await total();
  const log = agentLog({ name: "cancelled", turns: 60 });
  const upload = slowUpload(server);
  upload.sending.write(log.slice(0, 100_000));
  await expect.poll(upload.bytesRead, { timeout: 20_000 }).toBeGreaterThan(0);
  upload.sending.destroy();
  await expect.poll(upload.bytesRead, { timeout: 20_000 }).toBe(0);
  expect(await total()).toBe(before);
  expect((await server.upload(log)).body).toMatchObject({ requests: 60, duplicates: 0 });
});

describe("under a 512 MB heap, the default limits", () => {
  const good = agentLog({ name: "before the bomb", turns: 2 });
  const inflating = (megabytes: number, fill: string) =>
    Buffer.concat([gzipSync(good), ...Array(megabytes).fill(gzipSync(Buffer.alloc(2 ** 20, fill)))]);
  const aliases = Array.from({ length: 12 }, (_, n) => `    a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(", ")}]\n`);

  test.each([
    ["an endless line", () => inflating(4000, "x"), /PREFIXSCOPE_MAX_RECORD_MB/],
    ["a gzip bomb of blank lines", () => inflating(4000, "\n"), /PREFIXSCOPE_MAX_EXPANSION/],
    ["a gzip bomb of tiny records", () => inflating(4000, "{}\n\n"), /PREFIXSCOPE_MAX_EXPANSION/],
    ["a zip of bombs", () => zipOf({ good, "bomb.gz": inflating(4000, "\n") }), /PREFIXSCOPE_MAX_EXPANSION/],
    ["deep nesting", () => `${good}{"request":${"[".repeat(1e6)}`, /PREFIXSCOPE_MAX_DEPTH/],
    ["deep YAML", () => `interactions:\n- request: ${"[".repeat(50_000)}${"]".repeat(50_000)}\n`, /PREFIXSCOPE_MAX_DEPTH/],
    ["an alias bomb", () => `interactions:\n- request:\n    a0: &a0 [lol]\n${aliases.join("")}`, /PREFIXSCOPE_MAX_YAML_MB/],
  ])("refuse %s by name, store nothing and go on serving", async (_name, bomb, limit) => {
    const before = await total();
    const { status, body } = await server.upload(await bomb());
    expect(status).toBe(413);
    expect(body.error.message).toMatch(limit);
    expect(await total()).toBe(before);
  });
});
