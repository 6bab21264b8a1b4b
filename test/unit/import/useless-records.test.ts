import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { har } from "@/lib/import/formats/har";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { PLAIN_LOG } from "@/test/support/formats";
import { jsonLines, read } from "@/test/support/read";

/** The expansion limit begins at twice this, which is some ten thousand steps. */
const limits = readLimitsFromEnv({ PREFIXSCOPE_MAX_RECORD_MB: "1" });
const list = (item: string, length: number) => `{"data":[${Array(length).fill(item)}]}\n`;
const lines = (count: number, record: (n: number) => object) => jsonLines(Array.from({ length: count }, (_, n) => record(n)));

/** Counts the records that are offered to the formats, of which HAR is asked first. */
function countOffers() {
  let offers = 0;
  const { recognises } = har;
  const spy = vi.spyOn(har, "recognises").mockImplementation((found) => {
    offers++;
    return recognises(found);
  });
  onTestFinished(() => spy.mockRestore());
  return () => offers;
}

test.each([
  ["empty objects", "{}\n", 110],
  ["objects with one key", '{"a":1}\n', 110],
  ["a few objects in turn", '{"a":1}\n{"a":2}\n{"b":{}}\n', 110],
  ["objects after a logger's prefix", "INFO {}\n", 110],
  ["objects in a string", '{"log":"{}"}\n', 110],
  ["short lists of objects", list("{}", 100), 110],
  ["long lists of objects", list('{"a":1}', 20_000), 110],
  ["empty requests", '{"request":{}}\n', 110],
  ["faulty requests", '{"request":{"url":"/v1/messages"}}\n', 1200],
  ["empty lists", "[]\n", 0],
  ["blank lines", "\n", 0],
  ["text lines", "hello\n", 0],
])("a bomb of %s is refused with few records offered to the formats", async (_, fill, most) => {
  const offers = countOffers();
  const bomb = gzipSync(fill.repeat(Math.ceil(3_000_000 / fill.length)));
  await expect(read(bomb, { limits })).rejects.toThrow("PREFIXSCOPE_MAX_EXPANSION");
  expect(offers()).toBeLessThanOrEqual(most);
});

test("each record of a list counts as a line does", async () => {
  await expect(read(gzipSync(list("{}", 50_000)), { limits })).rejects.toThrow("PREFIXSCOPE_MAX_EXPANSION");
});

test.each([
  ["an application's lines", (n: number) => ({ time: 1_790_000_000_000 + n * 7, level: "info", msg: "ok" })],
  ["bare counts", (n: number) => ({ n })],
  ["a container's lines", (n: number) => ({ log: JSON.stringify({ n }), stream: "stdout" })],
  ["a proxy's lines that repeat", (n: number) => ({ request: `GET /items/${((n * n) % 1009) % 97}`, second: n >> 7 })],
])("30,000 of %s, gzipped, hide no request and are all counted", async (_, record) => {
  const log = await read(gzipSync(lines(30_000, record) + PLAIN_LOG), { limits });
  expect(log.keys).toEqual((await read(PLAIN_LOG)).keys);
  expect(log.sources[0].passedOver).toBe(30_000);
});

test("what is remembered of a record changes nothing that is said of a later file", async () => {
  const files = {
    chat: lines(3, () => ({ choices: [] })),
    proxy: lines(3, () => ({ request: { url: "/v1/chat/completions" } })),
    faulty: lines(3, () => ({ request: { url: "/v1/messages" } })),
  };
  const twice = Object.fromEntries(Object.entries(files).flatMap(([name, text]) => [1, 2].map((n) => [name + n, text])));
  const plain = await read(twice);
  const remembering = await read({ noise: "{}\n".repeat(200), ...twice });
  expect(remembering.sources.slice(1)).toEqual(plain.sources);
  expect(remembering.problems.filter(({ file }) => file !== "noise")).toEqual(plain.problems);
});

test("other traffic ends a stream of events each time that it comes", async () => {
  const start = { type: "message_start", message: { id: "msg_1", role: "assistant", content: [], usage: {} } };
  const other = { request: "GET /health" };
  const log = jsonLines([
    { model: "claude-fable-5-1", max_tokens: 1, messages: [{ role: "user", content: "Hi" }] },
    other,
    start,
    other,
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "Too late." } },
    { type: "message_stop" },
  ]);
  const { exported } = await read("{}\n".repeat(200) + log);
  expect(exported).toContain("msg_1");
  expect(exported).not.toContain("Too late.");
});

test("an unreadable call to Claude is a gap, whether it has its own line or shares a page with readable calls", async () => {
  const readable = PLAIN_LOG.trim().split("\n");
  const unreadable = JSON.stringify({ call: { model: "claude-fable-5-1", history: [{ role: "user", content: "Hi" }] } });
  const noise = JSON.stringify({ level: "info" });
  const asLines = (records: string[]) => read(records.join("\n"));
  const asPage = (records: string[]) => read(`{"data":[${records.join(",")}]}`);
  for (const readAs of [asLines, asPage]) {
    expect((await readAs([...readable, noise])).gaps).toEqual([]);
    expect((await readAs([...readable, noise, unreadable])).gaps).toMatchObject([{ reason: "record_skipped", count: 1 }]);
  }
});
