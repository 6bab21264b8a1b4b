import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { Agent, text } from "@/test/support/conversation";
import { FORMAT_FILES } from "@/test/support/formats";
import { jsonLines, read, zipOf } from "@/test/support/read";
import { IS_THOROUGH } from "@/test/support/thoroughness";
import { eventsOf, framesOf } from "@/test/support/wire";

/** Damage in transit must never read as an edit. */

const HEALTHY = String(new Agent().turns(3).log);
/** Longer than the head that is looked at first, so its records are read before its checksum arrives. */
const LONG = String(new Agent().turns(12).log);

function flipped(bytes: Buffer, at: number, bit = 0) {
  const copy = Buffer.from(bytes);
  copy[at] ^= 1 << bit;
  return copy;
}

/** One bit is flipped in every so many bytes. The stride is odd, so that all eight bits get their turn. */
const FLIP_STRIDE = IS_THOROUGH ? 3 : 15;
const everyFlip = (bytes: Buffer) =>
  [...bytes.keys()].flatMap((at) => (at % FLIP_STRIDE === 0 ? [flipped(bytes, at, at % 8)] : []));
const badGzip = (content: string | Buffer) => {
  const packed = gzipSync(content, { level: 0 });
  return flipped(packed, packed.length - 8);
};
/** The checksum of the first member, in the archive's index. */
const badZip = (zip: Buffer) => flipped(zip, zip.indexOf("PK\x01\x02") + 16);

describe.each([
  ["short", HEALTHY],
  ["long", LONG],
])("a %s file that fails its checksum", (_, content) => {
  const other = String(new Agent({ model: "claude-opus-5-5" }).turns(2).log);

  test.each([
    ["zip", async () => ({ "logs.zip": badZip(await zipOf({ a: content, b: other })) }), "logs.zip/a"],
    ["gzip", async () => ({ "a.gz": badGzip(content), b: other }), "a.gz"],
    ["gzip in a zip", async () => ({ "logs.zip": await zipOf({ a: badGzip(content), b: other }) }), "logs.zip/a"],
  ])("in %s is reported once and gives no record, while the others are read", async (_, files, file) => {
    const log = await read(await files(), { chunkBytes: 4096 });
    expect(log.problems).toEqual([{ file, line: null, message: expect.stringContaining("damaged") }]);
    expect(log.keys).toEqual((await read(other)).keys);
  });
});

test.each([
  ["zip", () => zipOf({ log: HEALTHY })],
  ["gzip", async () => gzipSync(HEALTHY)],
])(
  "a flipped bit anywhere in a %s file changes nothing, or is a problem and no finding",
  async (_, pack) => {
    const { exported } = await read(HEALTHY);
    for (const bytes of everyFlip(await pack())) {
      const log = await read(bytes);
      expect(log.causes).toEqual([]);
      if (log.problems.length === 0) expect(log.exported).toBe(exported);
    }
  },
  60_000,
);

test("data after a gzip file that has passed its checksum takes nothing back", async () => {
  const log = await read(Buffer.concat([gzipSync(LONG), Buffer.from("trailing text")]), { chunkBytes: 64 });
  expect(log.messages).toContain("Other data follows");
  expect(log.keys.length).toBeGreaterThan(10);
});

describe("a damaged file adds nothing to another file's requests", () => {
  const padded = (content: string | Buffer) => `${content}\n${" ".repeat(1 << 20)}\n`;
  const [{ request, response }] = new Agent().turn().log.records;
  const result = { custom_id: "a", result: { type: "succeeded", message: response.body } };

  test.each([
    ["a response", { "1.request.json": JSON.stringify(request.body) }, "1.response.json", JSON.stringify(response.body)],
    ["a batch result", { requests: jsonLines([{ custom_id: "a", params: request.body }]) }, "results", jsonLines([result])],
  ])("such as %s", async (_, sound, name, content) => {
    expect((await read({ ...sound, [name]: gzipSync(padded(content)) })).requests[0].response).not.toBeNull();
    expect((await read({ ...sound, [name]: badGzip(padded(content)) })).requests).toMatchObject([{ response: null }]);
  });

  test("such as an index", async () => {
    const [files] = Object.values(FORMAT_FILES["claude-code"]);
    const index = Object.keys(files).find((name) => name.endsWith("index.jsonl"));
    const log = await read({ ...files, [index]: badGzip(padded(files[index])) });
    expect(log.requests.map(({ startedAt }) => startedAt)).toEqual([null, null, null]);
  });
});

test("a flipped bit anywhere in a Bedrock stream leaves a partial reply, not a reshaped one", async () => {
  const agent = new Agent();
  agent.turn({ content: [agent.thinking(), text("Let me look."), agent.thinking(), agent.call()] }).turn();
  const [first, second] = agent.log.records.map(({ request }) => ({ url: "/v1/messages", postData: { text: request.body } }));
  const events = eventsOf(agent.log.records[0].response.body);
  const frames = framesOf(events.map((event) => ["chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") }]));
  const harWith = (bytes: Buffer) =>
    jsonLines([
      {
        startedDateTime: 0,
        request: first,
        response: { status: 200, content: { encoding: "base64", text: bytes.toString("base64") } },
      },
      { startedDateTime: 0, request: second },
    ]);
  expect((await read(harWith(frames))).verdicts).toEqual(["", "valid valid"]);
  for (const bytes of everyFlip(frames)) expect((await read(harWith(bytes))).causes).toEqual([]);
}, 60_000);
