import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { runCommand } from "@/test/support/server";

const runAgent = (options: string[], fault: string) =>
  runCommand(["test", ...options, "--", process.execPath, resolvePackageFile("test/support/faulty-agent.js"), fault]);

test("the agent passes without a fault", async () => {
  expect((await runAgent(["--call", "search", "--fill", "100"], "none")).code).toBe(0);
});

test.each([
  ["thread-system", [], "A request that continues a thread sent `system`"],
  ["thread-model", [], "created the thread: model"],
  ["thread-model", ["--target", "opus-5-5"], "created the thread: model"],
  ["fifth-marker", [], "A maximum of 4 blocks with cache_control"],
  ["undeclared-tool", [], "references unknown tool 'plot'"],
  ["no-limit", [], "Failed: the simulator refused 2 calls"],
  ["question-window", ["--call", "search", "--fill", "100"], "BREAK history_truncated"],
  ["window", ["--call", "search", "--fill", "100"], "BREAK history_truncated"],
])("the fault %s fails a run with %j, and is named", async (fault, options, words) => {
  const { code, stdout } = await runAgent(options, fault);
  expect(stdout.replace(/\s+/g, " ")).toContain(words);
  expect(code).toBe(1);
});
