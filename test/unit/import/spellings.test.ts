import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { GrowingFile } from "@/lib/import/growing-file";
import { writeLogLines } from "@/lib/import/write-log";
import { readLimitsFromEnv } from "@/lib/log/limits";
import { type Files, read } from "@/test/support/read";
import { runCount } from "@/test/support/thoroughness";

/** A request must keep its keys through an export and through `upload --follow`, however the logger spelled its JSON. */

async function readKeys(files: Files | string) {
  const { requests } = await read(files);
  return requests.map(({ key, openKey }) => `${key} ${openKey}`).sort();
}

/** What `upload --follow` sends for a file that grows line by line: one text for each upload. */
function follow(log: string): Files {
  const file = new GrowingFile("log", readLimitsFromEnv({}), { requests: 3, contentBytes: Infinity });
  const takeUploads = () => file.takePieces().map((piece) => [...writeLogLines(piece.seal())].join(""));
  const uploads = log.split(/(?<=\n)/).flatMap((line) => {
    file.write(Buffer.from(line));
    return takeUploads();
  });
  file.end();
  return Object.fromEntries([...uploads, ...takeUploads()].entries());
}

/** Each arbitrary below makes JSON text, with the spaces that Python's `json.dumps` writes. */
type Text = fc.Arbitrary<string>;

function json(fixed: TemplateStringsArray, ...holes: Text[]): Text {
  return fc.tuple(...holes).map((texts) => String.raw(fixed, ...texts));
}

const number = fc.constantFrom("1", "1.0", "0.70", "1e3", "1E+3", "1e-07", "-0.0", "1e+16", "9007199254740993", "1e999");
const string = fc
  .array(fc.constantFrom("a", "é", "\\u00e9", "\\u00E9", "\\ud83d\\ude42", "\\ud83d", "\\/", "\\u000a", "\\u0022", "\\\\u"))
  .map((parts) => `"x${parts.join("")}"`);
/** JavaScript moves keys such as "2" to the front of an object, and keeps only one of two equal keys. */
const key = fc.constantFrom('"b"', '"10"', '"2"', '"\\u00e9"', '"__proto__"');
const scalar = fc.oneof(number, string);
const value = fc.oneof(scalar, json`[${scalar}, null]`, json`{${key}: ${scalar}, ${key}: ${scalar}}`);

const setting = fc.oneof(
  json`"temperature": ${number}`,
  json`${key}: ${value}`,
  json`"betas": [${string}]`,
  json`"metadata": {"user_id": ${string}, "trace": ${value}}`,
  json`"client_secret": ${string}`,
  json`"extra_body": {"top_k": ${number}, ${key}: ${value}}`,
);
const messagesBody = json`{"model": "claude-fable-5-1", ${setting}, "system": ${string}, ${setting},
  "tools": [{"name": "t", "input_schema": {"default": ${value}}}],
  "messages": [{"role": "user", "content": [{"type": "text", "text": ${string}, "extra": ${value}}]}]}`;
const converseBody = json`{"messages": [{"role": "user", "content": [{"text": ${string}}]}], "outputConfig": {"effort": "max"},
  "inferenceConfig": {"temperature": ${number}}, "additionalModelRequestFields": {${key}: ${value}}}`;
const request = json`{"headers": {"anthropic-beta": ${string}}, "body": ${fc.oneof(messagesBody, converseBody)}}`;

const time = fc.constantFrom("null", "1790000000.1234567", "1.79e9", '"2026-10-05 09:00:00.123456+02:00"');
const session = fc.oneof(fc.constant("null"), scalar);
const response = fc.oneof(
  fc.constant("null"),
  json`{"status": 200.0, "body": {"id": ${string}, "type": "message", "content": [], "usage": {"cost": ${number}}}}`,
  json`{"status": 529, "headers": {"request-id": ${string}}, "body": ${string}}`,
);
const line = json`{"timestamp": ${time}, "session": ${session}, "request": ${request}, "response": ${response}}`.map(
  (text) => `${text.replaceAll("\n", "")}\n`,
);
/** Some lines come twice, as after a retry. */
const log = fc
  .array(fc.tuple(line, fc.integer({ min: 1, max: 2 })), { minLength: 1, maxLength: 4 })
  .map((lines) => lines.map(([text, times]) => text.repeat(times)).join(""));

describe.each([
  ["its export", async (text: string) => (await read(text)).exported],
  ["what --follow sends", async (text: string) => follow(text)],
])("a log has the same keys as %s", (_, rewrite) => {
  test("with any spelling of any part of a call", async () => {
    const keepsKeys = fc.asyncProperty(log, async (text) => {
      expect((await read(text)).problems).toEqual([]);
      expect(await readKeys(await rewrite(text))).toEqual(await readKeys(text));
    });
    await fc.assert(keepsKeys, { numRuns: runCount(250), seed: 1 });
  });

  test("if equal requests without times are spelled in two ways", async () => {
    const text = ["1.0", "1", "1.0"].map(writeLine).join("");
    expect(await readKeys(text)).toHaveLength(3);
    expect(await readKeys(await rewrite(text))).toEqual(await readKeys(text));
  });
});

function writeLine(temperature: string): string {
  return `{"model":"claude-fable-5-1","temperature":${temperature},"messages":[{"role":"user","content":"Hi."}]}\n`;
}

test("another value is another request, and the spelling of JSON.stringify has the key that releases gave it", async () => {
  const { keys } = await read({ a: writeLine("1"), b: writeLine("1.0"), c: writeLine("1.01") });
  expect(keys).toEqual(["7GIlejJ2CFEClcxWQ79F1P", expect.any(String)]);
});
