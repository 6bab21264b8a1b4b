import { join } from "node:path";
import { expect, test } from "vitest";
import { findPython, OFFLINE_ENV } from "@/test/support/python";
import { runCommand } from "@/test/support/server";

const AGENT = join(import.meta.dirname, "structured_agent.py");

test.each(["current", "older"] as const)(
  "the %s Python SDK finds every bound kept in output and tool input",
  async (environment) => {
    const command = ["test", "--call", "order", "--steps", "1", "--", findPython(environment), AGENT];
    const { code, stdout, stderr } = await runCommand(command, OFFLINE_ENV);
    expect(code, stderr + stdout).toBe(0);
    expect(stdout).toContain("call\nOrder\n".repeat(6));
  },
);
