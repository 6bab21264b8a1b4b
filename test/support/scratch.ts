import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { Files } from "./read";

/** A folder with these files, which goes when the test ends. It gives the path of a name in it. */
export function scratch(files: Files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "prefixscope-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = (name = "") => join(folder, name);
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), bytes);
  }
  return path;
}
