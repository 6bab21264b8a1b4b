import { cpSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { buildLibraries } from "./library.js";
import { writeReportTemplate } from "./report-template.js";

/** Bundled CommonJS packages require Node's modules. */
const REQUIRE = 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/**
 * The start-up hooks of `prefixscope test`. They run in the agent's processes, whose Node may be older than ours.
 * @type {() => Promise<void>}
 */
async function buildHooks() {
  await build({
    entryPoints: ["lib/cli/test/hooks/node/main.ts"],
    outfile: "dist/hooks/node.cjs",
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node16",
    logLevel: "warning",
  });
  cpSync("lib/cli/test/hooks/python", "dist/hooks/python", { recursive: true });
}

/**
 * Bundles the command line, its hooks, the workers, the libraries and the page of a report file into `dist`. Each command's heavy code is a chunk that loads on demand.
 * @type {() => Promise<void>}
 */
export async function bundle() {
  rmSync("dist", { recursive: true, force: true });
  await build({
    entryPoints: {
      cli: "lib/cli/main.ts",
      "embedded-worker": "db/embedded-worker.ts",
      "task-worker": "lib/server/workers/task-worker.ts",
    },
    outdir: "dist",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    // These load files of their own at run time.
    external: ["next", "@electric-sql/*", "piscina", "fs-native-extensions"],
    banner: { js: REQUIRE },
    logLevel: "warning",
  });
  await buildHooks();
  await buildLibraries(REQUIRE);
  await writeReportTemplate("dist/report.html");
}
