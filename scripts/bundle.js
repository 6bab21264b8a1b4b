import { cpSync, rmSync } from "node:fs";
import { isBuiltin } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";
import { buildLibraries } from "./library.js";
import { listBundledFiles, writeLicences } from "./licences.js";
import { writeReportTemplate } from "./report-template.js";

/** Bundled CommonJS packages require Node's modules. */
const REQUIRE = 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);';

/** These load files of their own at run time, so they are installed beside the bundle. Only the server uses them. */
const SERVER_PACKAGES = ["next", "@electric-sql/*", "piscina", "fs-native-extensions"];
const SERVER_WORKERS = { "embedded-worker": "db/embedded-worker.ts", "task-worker": "lib/server/workers/task-worker.ts" };

/** @type {import("esbuild").Plugin} */
const LEAVE_OUT_SERVER = {
  name: "leave-out-server",
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/(serve|admin)\/command$/ }, () => ({ path: resolve("lib/cli/serve/not-installed.ts") }));
  },
};

/**
 * The small package has no dependencies, so an import that is left in its bundle would fail only on a user's machine.
 * @type {(metafile: import("esbuild").Metafile) => void}
 */
function refuseServerPackages({ outputs }) {
  const imports = Object.values(outputs).flatMap((output) => output.imports);
  const needed = imports.find(({ path, external }) => external && !isBuiltin(path));
  if (needed) throw new Error(`A command that needs no server imports ${needed.path}, which the small package does not have.`);
}

/**
 * Each command's heavy code is a chunk that loads on demand. Returns the files that were bundled.
 * @type {(folder: string, withServer: boolean) => Promise<string[]>}
 */
async function buildCommands(folder, withServer) {
  const { metafile } = await build({
    entryPoints: { cli: "lib/cli/main.ts", ...(withServer ? SERVER_WORKERS : {}) },
    outdir: folder,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: SERVER_PACKAGES,
    plugins: withServer ? [] : [LEAVE_OUT_SERVER],
    banner: { js: REQUIRE },
    metafile: true,
    logLevel: "warning",
  });
  if (!withServer) refuseServerPackages(metafile);
  return listBundledFiles(metafile);
}

/**
 * The start-up hooks of `prefixscope test`. They run in the agent's processes, whose Node may be older than ours.
 * Returns the files that were bundled.
 * @type {(folder: string) => Promise<string[]>}
 */
async function buildHooks(folder) {
  const { metafile } = await build({
    entryPoints: ["lib/cli/test/hooks/node/main.ts"],
    outfile: `${folder}/node.cjs`,
    bundle: true,
    format: "cjs",
    platform: "node",
    target: "node16",
    metafile: true,
    logLevel: "warning",
  });
  cpSync("lib/cli/test/hooks/python", `${folder}/python`, { recursive: true });
  return listBundledFiles(metafile);
}

/**
 * Bundles the command line, its hooks, the libraries and the page of a report file into `folder`, with the licences of the
 * packages that they hold. `withServer` adds `serve`, `admin` and the server's workers.
 * @type {(folder: string, options: { withServer: boolean }) => Promise<void>}
 */
export async function bundle(folder, { withServer }) {
  rmSync(folder, { recursive: true, force: true });
  const bundledFiles = [
    ...(await buildCommands(folder, withServer)),
    ...(await buildHooks(`${folder}/hooks`)),
    ...(await buildLibraries(folder, REQUIRE)),
    ...(await writeReportTemplate(`${folder}/report.html`)),
  ];
  writeLicences(`${folder}/THIRD-PARTY-LICENSES.txt`, bundledFiles);
}
