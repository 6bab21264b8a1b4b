import { pathToFileURL } from "node:url";
import { resolvePackageFile } from "@/db/package-file";
import { runCommand } from "./server";

const PLAIN_AGENT = pathToFileURL(resolvePackageFile("test/support/plain-agent.js"));

/** A command that runs this ES module, which can use the exports of `plain-agent.js`. */
export function nodeProgram(code: string): string[] {
  return [process.execPath, "--input-type=module", "-e", `import { converse, postWithFetch } from "${PLAIN_AGENT}"; ${code}`];
}

/** The same program with no start-up hook, as one in another language would be. */
export const withoutHook = (command: string[]) => ["env", "-u", "NODE_OPTIONS", "-u", "PYTHONPATH", ...command];

export async function runUnderTest(options: string[], command: string[], env = {}) {
  const result = await runCommand(["test", ...options, "--", ...command], env);
  return { ...result, output: result.stdout + result.stderr };
}
