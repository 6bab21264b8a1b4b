import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FORMATS } from "@/lib/import/formats/registry";
import { FORMAT_FILES, SECRET, VERDICTS } from "@/test/support/formats";
import { type Files, read, zipOf } from "@/test/support/read";
import { WRITERS } from "@/test/support/writers";

const cases = Object.entries(FORMAT_FILES).flatMap(([format, shapes]) =>
  Object.entries(shapes).map(([shape, files]) => ({ format, shape, files })),
);

const eachFile = (files: Files, change: (bytes: Buffer) => Buffer | string) =>
  Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, name.endsWith(".gz") ? text : change(Buffer.from(text))]),
  );

const findWriter = (format: string, shape: string) =>
  WRITERS.find((writer) => writer.format === format && writer.shape === shape);
const VERDICTS_WITHOUT = { system: ["", "unknown", "unknown unknown"], thinking: ["", "", ""] };

/** These lack signatures or a tool's schema, so no block is valid in them. */
const isBlind = (format: string, shape: string) =>
  ["gen-ai-spans", "anthropic-spans"].includes(format) || shape === "telemetry" || findWriter(format, shape)?.isBlind;
/** One JSON value holds all their requests, or what those are made of. */
const isOneValue = (format: string, shape: string) =>
  ["ai-sdk-devtools", "braintrust"].includes(format) || shape === "compact bundle";

test("every format of the registry is under contract", () => {
  expect(Object.keys(FORMAT_FILES).sort()).toEqual(FORMATS.map(({ id }) => id).sort());
});

describe.each(cases)("$format, $shape", ({ format, shape, files }) => {
  const hidden = findWriter(format, shape)?.hides;
  const verdicts = VERDICTS_WITHOUT[hidden] ?? (isBlind(format, shape) ? VERDICTS.with(1, "unknown") : VERDICTS);

  test("is found by its content and gives the right verdicts", async () => {
    const log = await read(files);
    expect(log.problems).toEqual([]);
    expect(log.requests.map((request) => request.format)).toEqual([format, format, format]);
    expect(log.verdicts).toEqual(verdicts);
    expect([log.report.status, log.causes]).toEqual(hidden ? ["unknown", []] : ["broken", ["system_changed"]]);
    expect(log.report.requests.map(({ model }) => model)).toEqual(Array(3).fill("claude-fable-5-1"));
    expect(log.report.cost.outputTokens).toBe(3000);
  });

  test("is the same in tiny chunks, on the plain path, gzipped, zipped and as Windows saves it", async () => {
    const { exported } = await read(files);
    const others = [
      await read(files, { chunkBytes: 7 }),
      await read(files, { plain: true }),
      await read(eachFile(files, gzipSync)),
      await read(await zipOf(files)),
      await read(eachFile(files, (bytes) => `\ufeff${String(bytes).replaceAll("\n", "\r\n")}\r\n\r\n`)),
    ];
    expect(others.map((other) => [other.problems, other.exported])).toEqual(others.map(() => [[], exported]));
  });

  test("says so when it is cut off, and raises no false alarm", async () => {
    const [name, whole] = Object.entries(files).at(-1);
    const log = await read({ ...files, [name]: Buffer.from(whole).subarray(0, -60) });
    expect(log.problems).toContainEqual(expect.objectContaining({ file: name, line: expect.any(Number) }));
    expect(log.verdicts).toEqual(verdicts.slice(0, log.verdicts.length));
    expect(log.verdicts.length).toBeGreaterThanOrEqual(isOneValue(format, shape) ? 0 : 2);
  });

  test("keeps no secret", async () => {
    const { exported, report, sources, requests } = await read(files);
    expect(exported + JSON.stringify([report, sources, requests])).not.toContain(SECRET);
  });

  test("gives the same requests and report after an export, and nothing new beside it", async () => {
    const log = await read(files);
    const again = await read(log.exported);
    expect(again.keys).toEqual(log.keys);
    expect(again.exported).toBe(log.exported);
    const withoutPlaces = (report: object) =>
      JSON.stringify(report, (key, value) => (["file", "index", "logLine", "place"].includes(key) ? 0 : value));
    expect(withoutPlaces(again.report)).toBe(withoutPlaces(log.report));
    expect((await read({ ...files, export: log.exported })).keys).toEqual(log.keys);
  });
});
