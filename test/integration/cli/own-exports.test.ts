import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentLog, datedPrompt } from "@/test/support/agent-log";
import { jsonLines } from "@/test/support/read";
import { scratch } from "@/test/support/scratch";
import { runCommand } from "@/test/support/server";

const HEALTHY = agentLog({ name: "healthy", turns: 3 });

test("what the commands write is explained, and leaves a healthy log beside it healthy", async () => {
  const broken = scratch({ "a.jsonl": agentLog({ name: "broken", turns: 4, body: datedPrompt([3]) }) })("a.jsonl");
  const path = scratch({ "log.jsonl": HEALTHY });
  const save = async (name: string, ...args: string[]) => writeFileSync(path(name), (await runCommand(args)).stdout);
  await save("1.txt", "check", "--level", "full", "--html", path("2.html"), "--sarif", path("3.sarif"), broken);
  await save("4.json", "check", "--json", broken);
  await save("5.json", "check", "--brief", broken);
  await save("6.json", "compare", "--json", broken, path("log.jsonl"));

  const { status, problems } = JSON.parse((await runCommand(["check", "--json", path("")])).stdout);
  const words = ["printed", "report file", "SARIF", "JSON report", "JSON report", "prefixscope compare"];
  expect(status).toBe("healthy");
  expect(problems).toMatchObject(words.map((word) => ({ message: expect.stringContaining(word) })));
  expect((await runCommand(["check", path("2.html")])).stderr).toContain("Open it in a browser");
});

test("check says how many records it passed over", async () => {
  const other = {
    request: { url: "/v1/chat/completions", body: { model: "gpt-5", messages: [{ role: "user", content: "Hi" }] } },
  };
  const { stdout } = await runCommand(["check", scratch({ "log.jsonl": HEALTHY + jsonLines([other, other]) })("log.jsonl")]);
  expect(stdout).toMatch(/^HEALTHY.*Passed over 2 records/s);
});
