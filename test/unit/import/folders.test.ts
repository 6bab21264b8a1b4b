import { symlinkSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { walkFolder } from "@/lib/import/file-inputs";
import { check } from "@/lib/library";
import { agentLog } from "@/test/support/agent-log";
import { scratch } from "@/test/support/scratch";

test("a linked folder is read once, and a link that leads back up is not followed", async () => {
  const path = scratch({ "logs/logs.jsonl": "", "archive/archive.jsonl": "", "private/private.jsonl": "" });
  const links = { "logs/a": "../archive", "logs/b": "../archive", "logs/up": "..", "archive/back": "../logs" };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, path(link));

  const found = [];
  for await (const file of walkFolder(path("logs"))) found.push(relative(path(), file.path));
  expect(found).toEqual(["logs/a/archive.jsonl", "logs/logs.jsonl"]);
});

test.each([
  ["today.jsonl", "unmounted/today.jsonl"],
  ["archive", "unmounted"],
  ["loop.jsonl", "loop.jsonl"],
])("%s, a link that leads nowhere, is a doubt beside a healthy log", async (link, target) => {
  const path = scratch({ "whole.jsonl": agentLog({ name: "whole", turns: 3 }) });
  symlinkSync(target, path(link));
  expect(await check(path())).toMatchObject({ status: "unknown", doubts: [{ reason: "file_unreadable" }] });
});

test.each(["README.md", ".#whole.jsonl"])("%s is no log, so it may lead nowhere", async (link) => {
  const path = scratch({ "whole.jsonl": agentLog({ name: "whole", turns: 3 }) });
  symlinkSync("gone", path(link));
  expect(await check(path())).toMatchObject({ status: "healthy", doubts: [] });
});
