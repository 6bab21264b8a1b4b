import { chmodSync, readFileSync } from "node:fs";
import { afterAll, expect, test, vi } from "vitest";
import { scratch } from "@/test/support/scratch";

// cross-spawn reads the platform when it loads. A shell script stands in for cmd.exe, and writes down its arguments.
const { platform } = process;
Object.defineProperty(process, "platform", { value: "win32" });
const { runUserCommand } = await import("@/lib/cli/shared/run-command");
afterAll(() => void Object.defineProperty(process, "platform", { value: platform }));

const PRINT_ARGUMENTS = '#!/bin/sh\nprintf "%s\\n" "$@" > "$OUT"\n';

async function runOnWindows(...command: string[]) {
  const path = scratch({ "cmd.exe": PRINT_ARGUMENTS, "npm.CMD": "@echo off" });
  chmodSync(path("cmd.exe"), 0o755);
  vi.stubEnv("comspec", path("cmd.exe"));
  await runUserCommand(command, { ...process.env, PATH: path(), PATHEXT: ".EXE;.CMD", OUT: path("out") }, "stdout");
  return { shim: path("npm.CMD"), received: readFileSync(path("out"), "utf8").trimEnd().split("\n") };
}

test("a shim is found by its bare name, and cmd.exe gets each argument quoted", async () => {
  const { shim, received } = await runOnWindows("npm", "two words", 'a "quote"', "a&b|c", "%PATH%", "");
  expect(received.slice(-2)).toEqual(["/c", `""${shim}" "two words" "a ""quote""" "a&b|c" "%%cd:~,%PATH%%cd:~,%" """`]);
});

test("a line break, which cmd.exe would take as a second command, is refused", async () => {
  await expect(runOnWindows("npm", "one\ntwo")).rejects.toThrow(/cannot run npm .*line breaks/);
});
