import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GrowingFile } from "@/lib/import/growing-file";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { chatLines } from "@/test/support/chat-log";
import { ADAPTIVE, Agent, changeDate } from "@/test/support/conversation";
import { batchOf, field, METRICS_BODY, otlpLogs, toProtobuf, withLength } from "@/test/support/protobuf-spans";
import { read, zipOf } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";
import { callsOf, OTHER_SPAN, openinference, otlp, otlpLines } from "@/test/support/traces";

const spans = callsOf(new Agent({ thinking: ADAPTIVE }).turns(3).edit(changeDate).turns(1)).map((call) => openinference(call));
const bodies = spans.map((span) => toProtobuf(otlp([span, OTHER_SPAN])));
const LAYOUTS = { "joined bodies": bodies, "the collector's file": bodies.map(withLength) };
const asJson = await read(otlpLines(spans));
const logsOf = (vendor: string) => toProtobuf(otlpLogs("gen_ai.user.message", { "gen_ai.system": vendor }));

test.each([
  ["a resource", { "service.name": "checkout" }],
  ["an empty resource", {}],
])("one body with %s gives the requests that its JSON gives", async (_, resource) => {
  const log = await read(toProtobuf(otlp(spans, resource)));
  expect(log).toMatchObject({ keys: asJson.keys, causes: ["system_changed"], gaps: [], problems: [] });
  expect(log.sources[0].format).toBe("openinference");
});

describe.each(Object.entries(LAYOUTS))("%s", (_, batches) => {
  const whole = Buffer.concat(batches);

  test.each([1, 7, 1 << 20])("is read in chunks of %i bytes", async (chunkBytes) => {
    expect(await read(whole, { chunkBytes })).toMatchObject({ exported: asJson.exported, gaps: [], problems: [] });
  });

  test("is read gzipped batch by batch, and in an archive", async () => {
    const gzipped = Buffer.concat(batches.map((batch) => gzipSync(batch)));
    for (const file of [gzipped, await zipOf({ "spans.txt": whole })]) expect((await read(file)).keys).toEqual(asJson.keys);
  });

  test("is read while it grows", () => {
    const file = new GrowingFile("spans.pb", readLimitsFromEnv());
    for (let at = 0; at < whole.length; at += 500) file.write(whole.subarray(at, at + 500));
    expect(file.takePieces().flatMap((piece) => piece.seal().requests.map(({ key }) => key))).toEqual(asJson.keys);
    expect(file.end().takeProblems()).toEqual([]);
  });

  test("keeps the whole batches and leaves a gap, wherever one batch is cut", async () => {
    const cut = fc.record({ index: fc.integer({ min: 1, max: 3 }), at: fc.nat(), chunkBytes: fc.constantFrom(61, 1 << 20) });
    await fc.assert(
      fc.asyncProperty(cut, async ({ index, at, chunkBytes }) => {
        const half = batches[index].subarray(0, 1 + (at % (batches[index].length - 1)));
        const log = await read(Buffer.concat(batches.with(index, half)), { chunkBytes });
        expect(log.keys).toEqual(expect.arrayContaining(asJson.keys.toSpliced(index, 1)));
        expect(log.gaps).toHaveLength(1);
        expect(log.messages).toMatch(index === 3 ? /ends in the middle of a batch/ : /damaged|middle of a batch/);
      }),
      { numRuns: runCount(60), seed: 1 },
    );
  });

  test("leaves a gap if it is cut within its first fields", async () => {
    expect((await read({ cut: whole.subarray(0, 9), whole })).gaps).toHaveLength(1);
  });

  test("is read past a run of zeros", async () => {
    const log = await read(Buffer.concat(batches.toSpliced(2, 0, Buffer.alloc(4096))));
    expect(log.keys).toEqual(asJson.keys);
    expect(log.gaps).toHaveLength(1);
  });

  test("is held to the limit of a record batch by batch", async () => {
    const limitTo = (recordBytes: number) => ({ limits: { ...readLimitsFromEnv(), recordBytes }, chunkBytes: 100 });
    expect((await read(Buffer.concat([whole, whole, whole]), limitTo(whole.length))).keys).toEqual(asJson.keys);
    await expect(read(whole, limitTo(500))).rejects.toThrow("PREFIXSCOPE_MAX_RECORD_MB");
  });
});

test("a batch with a malformed span leaves a gap", async () => {
  const log = await read(Buffer.concat([bodies[0], batchOf(field(9, Buffer.from([0xff]))), bodies[1]]));
  expect(log.keys).toEqual(asJson.keys.slice(0, 2));
  expect(log.gaps).toHaveLength(1);
});

test.each(["\n", "\n\n\n\n\n\n\n\n\n\n\n\n", "\nz\nx\nv\n\tindented\n", "\n \n", "\né\n"])(
  "a text log that begins with %j stays text",
  async (start) => {
    expect(await read(start + [...chatLines(1, { name: "text", turns: 2 })].join(""))).toMatchObject({
      keys: { length: 2 },
      gaps: [],
    });
    expect((await read(start)).messages).toContain("No records were found");
  },
);

test.each([
  ["metrics", METRICS_BODY, "logs or metrics, and no spans", 0],
  ["log records", logsOf("openai"), "logs or metrics, and no spans", 0],
  ["log records with messages for Claude", logsOf("anthropic"), "put them on its spans", 1],
  ["batches in zstd", withLength(Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 4, 0])), "Remove `compression`", 1],
])("a file of %s is explained", async (_, file, message, gaps) => {
  const log = await read(file);
  expect(log.problems).toEqual([expect.objectContaining({ message: expect.stringContaining(message) })]);
  expect(log.gaps).toHaveLength(gaps);
});

test("the collector's file of all three signals gives its spans", async () => {
  const log = await read(Buffer.concat([METRICS_BODY, logsOf("openai"), ...bodies].map(withLength)));
  expect(log).toMatchObject({ keys: asJson.keys, gaps: [], problems: [] });
});
