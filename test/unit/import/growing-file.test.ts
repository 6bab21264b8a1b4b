import fc from "fast-check";
import { expect, test } from "vitest";
import { GrowingFile } from "@/lib/import/growing-file";
import { writeLogLines } from "@/lib/import/write-log";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { chatLines, chatRecords } from "@/test/support/chat-log";
import { jsonLines, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

const TINY_GENERATIONS = { requests: 3, contentBytes: Infinity };

/** Returns the text of each upload that these lines cause. */
function write(file: GrowingFile, text: string, hasMore = false) {
  file.write(Buffer.from(text), hasMore);
  return takeUploads(file);
}
const takeUploads = (file: GrowingFile) => file.takePieces().map((piece) => [...writeLogLines(piece.seal())].join(""));
const linesIn = (upload: string) => upload.split("\n").length - 1;

const openings = Array.from({ length: 12 }, (_, n) => chatRecords({ name: `chat ${n}`, turns: 1 })[0]);

test("its pieces have the requests of the whole file, with repeats counted across all generations", async () => {
  const call = fc.record({
    chat: fc.nat(2),
    hasTime: fc.boolean(),
    form: fc.constantFrom("no reply", "one record", "two records", "logged twice", "no id"),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(call, { minLength: 1, maxLength: 40, size: "max" }), async (calls) => {
      const lines = calls.flatMap(({ chat, hasTime, form }, n) => {
        const { request, response: logged } = openings[chat];
        const response = { ...logged, body: { ...logged.body, id: form === "no id" ? undefined : `msg_${n}` } };
        const asked = { timestamp: hasTime ? 1_790_000_000_000 + n : undefined, request };
        if (form === "no reply") return [asked];
        if (form === "two records")
          return [
            { id: `call ${n}`, ...asked },
            { id: `call ${n}`, response },
          ];
        return form === "logged twice" && hasTime ? [asked, { ...asked, response }] : [{ ...asked, response }];
      });
      const file = new GrowingFile("log", readLimitsFromEnv({}), TINY_GENERATIONS);
      const uploads = [...lines.flatMap((line) => write(file, jsonLines([line]))), ...takeUploads(file.end())];
      const pieces = await read(Object.fromEntries(uploads.entries()));
      expect(pieces.keys.toSorted()).toEqual((await read(jsonLines(lines))).keys.toSorted());
    }),
    { numRuns: runCount(30) },
  );
});

test("a line of a long file is handed on alone, from a store that has forgotten the file's start", () => {
  const file = new GrowingFile("log", readLimitsFromEnv({}), { requests: 100, contentBytes: Infinity });
  const storeSizes = [...chatLines(500, { name: "long" })].map((line) => {
    file.write(Buffer.from(line));
    const [{ requests, content }, ...others] = file.takePieces().map((piece) => piece.seal());
    expect([requests.length, others]).toEqual([1, []]);
    return content.nodeCount;
  });
  expect(storeSizes.slice(900)).toEqual(storeSizes.slice(0, 100));
});

test("a backlog goes in pieces that fit an import's limits, with each gap among its neighbours", () => {
  const lines = [...chatLines(250, { name: "backlog" })];
  lines.splice(250, 0, `${lines[250].slice(0, 300)}\n`);
  const uploads = write(new GrowingFile("log", readLimitsFromEnv({})), lines.join(""));
  expect(uploads.map((upload) => [linesIn(upload), upload.includes('"gap"')])).toEqual([
    [200, false],
    [201, true],
    [100, false],
  ]);
  const small = write(new GrowingFile("log", readLimitsFromEnv({ PREFIXSCOPE_MAX_IMPORT_MB: "0.1" })), lines.join(""));
  expect(Math.max(...small.map(({ length }) => length))).toBeLessThan(100_000);
});

test.each(["id", "session"])(
  "a reply that names its %s joins a request of the last generation, and no later one is guessed",
  async (by) => {
    const file = new GrowingFile("log", readLimitsFromEnv({}), TINY_GENERATIONS);
    const ask = (n: number) => write(file, jsonLines([{ [by]: `call ${n}`, request: openings[n].request }]));
    const answer = async (n: number) =>
      read(write(file, jsonLines([{ [by]: `call ${n}`, response: openings[n].response }])).join(""));
    for (const n of [0, 1, 2, 3]) ask(n);
    expect((await answer(1)).exported).toMatch(/Question of chat 1.*answer 1 to chat 1/);
    for (const n of [4, 5, 6]) ask(n);
    expect(await answer(0)).toMatchObject({
      requests: [],
      gaps: expect.arrayContaining([expect.objectContaining({ reason: "record_skipped" })]),
    });
    expect(file.takeProblems()).toMatchObject([{ line: 9, message: expect.stringContaining("too long after") }]);
  },
);

test("while the file is known to go on, a pair that the next record takes back is not sent", async () => {
  const file = new GrowingFile("log", readLimitsFromEnv({}));
  const [first, second] = openings;
  const start = jsonLines([{ request: first.request }, { request: second.request }, { response: first.response }]);
  const uploads = [...write(file, start, true), ...write(file, jsonLines([{ response: second.response }]))];
  expect((await read(uploads.join(""))).requests.map(({ response }) => response)).toEqual([null, null]);
});

test("a batch result finds its request many generations later", async () => {
  const file = new GrowingFile("log", readLimitsFromEnv({}), TINY_GENERATIONS);
  const [{ request, response }, ...others] = openings;
  const result = { custom_id: "c", result: { type: "succeeded", message: response.body } };
  for (const record of [{ custom_id: "c", params: request.body }, ...others, result, ...others]) write(file, jsonLines([record]));
  const [[, { requests }], [, { results }]] = file.takeBatches();
  file.answerBatchRequest(requests[0], [...results.values()][0].answer, file);
  expect(takeUploads(file)).toEqual([expect.stringMatching(/Question of chat 0.*answer 1 to chat 0/)]);
});

test("after a rest it reads on and still counts repeats, but it does not rest in the middle of a record", async () => {
  const line = jsonLines([{ request: openings[0].request }]);
  const file = new GrowingFile("log", readLimitsFromEnv({}));
  const before = write(file, line);
  expect(file.rest()).toBe(true);
  const after = write(file, line + line.slice(0, 40));
  expect((await read({ before: before[0], after: after[0] })).keys).toEqual((await read(line + line)).keys);
  expect(file.rest()).toBe(false);
});
