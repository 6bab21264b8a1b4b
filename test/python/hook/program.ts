import { resolvePackageFile } from "@/db/package-file";
import { findPython } from "@/test/support/python";

/** A command that runs these lines, which can use everything in `plain_agent.py`. */
export function pythonProgram(lines: string | string[], environment: "current" | "older" = "current"): string[] {
  const folder = JSON.stringify(resolvePackageFile("test/python/hook"));
  const start = `import sys; sys.path.append(${folder}); from plain_agent import *`;
  return [findPython(environment), "-c", [start, lines].flat().join("\n")];
}
