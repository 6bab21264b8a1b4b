import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { resolvePackageFile } from "@/db/package-file";
import { findPython } from "@/test/support/python";
import { scratch } from "@/test/support/scratch";
import { spawnCommand } from "@/test/support/server";
import { nodeProgram } from "@/test/support/test-command";
import { pythonProgram } from "./hook/program";

test.each([
  ["full", () => ["pack", "--silent", "--ignore-scripts", resolvePackageFile(".")]],
  ["small", (folder: string) => ["run", "--silent", "--prefix", resolvePackageFile("."), "pack:cli", "--", folder]],
])(
  "the %s package has its hooks and the capture module, in a folder with a space in its name",
  {
    timeout: 180_000,
  },
  async (_name, pack) => {
    const path = scratch({ "my tools/.keep": "" });
    const run = (program: string, ...args: string[]) =>
      execFileSync(program, args, { cwd: path("my tools"), encoding: "utf8", stdio: "pipe" }).trim();
    run(
      "tar",
      "-xzf",
      run("npm", ...pack(path("my tools")))
        .split("\n")
        .at(-1),
    );
    run(
      findPython(),
      "-m",
      "pip",
      "install",
      "--no-index",
      "--no-build-isolation",
      "--target",
      path("site"),
      "./package/lib/python",
    );
    const runInstalled = (...args: string[]) =>
      spawnCommand(args, { PYTHONPATH: path("site") }, path("my tools/package/dist/cli.js")).ended;

    const python = pythonProgram([
      `from prefixscope_capture import capture; capture(file=${JSON.stringify(path("log.jsonl"))})`,
      "import httpx; from datetime import date",
      'url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"',
      "converse(lambda: f'Today is {date.today()}.', lambda body: httpx.post(url, content=body, headers=HEADERS).content)",
    ]);
    for (const command of [python, nodeProgram("await converse({ system: () => new Date().toDateString() })")])
      expect((await runInstalled("test", "--", ...command)).stdout).toContain("BREAK system_changed");
    expect((await runInstalled("check", path("log.jsonl"))).stdout).toContain("BREAK system_changed");
  },
);
