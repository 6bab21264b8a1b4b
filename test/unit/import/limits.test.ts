import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { PLAIN_LOG } from "@/test/support/formats";
import { read, zipOf } from "@/test/support/read";

const message = (content: string) => `{"max_tokens":1,"messages":[{"role":"user","content":${content}}]}\n`;

test.each([
  ["PREFIXSCOPE_MAX_RECORD_MB", "0.001", gzipSync(PLAIN_LOG)],
  ["PREFIXSCOPE_MAX_IMPORT_MB", "0.003", gzipSync(PLAIN_LOG)],
  ["PREFIXSCOPE_MAX_FILES", "2", await zipOf({ a: PLAIN_LOG, b: PLAIN_LOG, c: PLAIN_LOG })],
  ["PREFIXSCOPE_MAX_DEPTH", "12", message(`${"[".repeat(12)}${"]".repeat(12)}`)],
  ["PREFIXSCOPE_MAX_ITEMS", "50", message(`[${Array(51).fill(1)}]`)],
  [
    "PREFIXSCOPE_MAX_YAML_MB",
    "0.0001",
    `interactions:\n- request:\n    body: '${message('"Hi"').trim()}'\n  response:\n    status: 200\n`,
  ],
  ["PREFIXSCOPE_MAX_REQUESTS", "1", PLAIN_LOG],
  ["PREFIXSCOPE_MAX_CONTENT_MB", "0.002", PLAIN_LOG],
])("%s=%s refuses by name what the default takes", async (variable, value, file) => {
  await expect(read(file, { limits: readLimitsFromEnv({ [variable]: value }) })).rejects.toThrow(variable);
  expect((await read(file)).requests.length).toBeGreaterThan(0);
});

test("a limit that is no number is refused", () => {
  expect(() => readLimitsFromEnv({ PREFIXSCOPE_MAX_FILES: "many" })).toThrow("PREFIXSCOPE_MAX_FILES must be a number");
});
