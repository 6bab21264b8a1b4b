import { expect, test } from "vitest";
import { CallLocator } from "@/lib/cli/check/call-locator";

const placeCalls = (file: string, lines: (number | null)[]) =>
  lines.map((line, index) => ({ key: `${file}${index}`, file, index, line }));

const locator = new CallLocator([
  ...placeCalls("agent.jsonl", [1, 3, 4]),
  ...placeCalls("batches.jsonl", [1, 1, 2]),
  ...placeCalls("minified.har", Array(23).fill(null)),
  ...placeCalls("one-call.json", [null]),
]);

test.each([
  ["agent.jsonl", 1, "agent.jsonl:3"],
  ["batches.jsonl", 1, "batches.jsonl (the file's 2nd call)"],
  ["batches.jsonl", 2, "batches.jsonl:2"],
  ["minified.har", 0, "minified.har (the file's 1st call)"],
  ["minified.har", 3, "minified.har (the file's 4th call)"],
  ["minified.har", 11, "minified.har (the file's 12th call)"],
  ["minified.har", 22, "minified.har (the file's 23rd call)"],
  ["one-call.json", 0, "one-call.json"],
])("in %s, the call with index %i is found at %s", (file, index, place) => {
  expect(locator.locate({ file, index })).toBe(place);
});
