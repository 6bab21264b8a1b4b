import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runUserCommand } from "@/lib/cli/shared/run-command";
import { scratch } from "@/test/support/scratch";

test("each argument arrives unchanged, and the exit code comes back", async () => {
  const out = scratch()("arguments.json");
  const args = ["two words", 'a "quote"', "it's", "a&b|c>d", "$HOME", "%PATH%", "*", "", "end\\", "line\nbreak"];
  const program = "fs.writeFileSync(process.env.OUT, JSON.stringify(process.argv.slice(1))); process.exit(3)";
  const exit = await runUserCommand([process.execPath, "-e", program, ...args], { ...process.env, OUT: out }, "stdout");
  expect(exit).toEqual({ exitCode: 3, signal: null });
  expect(JSON.parse(readFileSync(out, "utf8"))).toEqual(args);
});

test("a command that cannot start gets advice that fits the reason", async () => {
  const start = (...command: string[]) => runUserCommand(command, process.env, "stdout");
  await expect(start("node agent.js")).rejects.toThrow("(ENOENT). Put the command after --, without quotes");
  await expect(start("DEBUG=1", "node")).rejects.toThrow("Set variables before prefixscope");
  await expect(start(scratch({ "agent.py": "" })("agent.py"))).rejects.toThrow("Make the file executable");
  await expect(start("")).rejects.toThrow("cannot run");
});
