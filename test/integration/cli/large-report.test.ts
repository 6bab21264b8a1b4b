import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chatLines } from "@/test/support/chat-log";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";

test("the report file of a large log holds its one broken conversation, and says how many it leaves out", async () => {
  const lines = [...chatLines(2600, { name: "unedited" }), ...chatLines(1, { name: "edited", editAt: 2, second: 3000 })];
  const path = scratch({ "a.jsonl": lines.join("") });
  const { code, stderr } = await runCommand(["check", path("a.jsonl"), "--html", path("report.html")]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("leaves out 601 others")]);
  const html = readFileSync(path("report.html"), "utf8");
  expect([html.includes('"leftOut":601'), html.includes("The system prompt changed at turn 2")]).toEqual([true, true]);
});
