import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { build } from "esbuild";
import { listBundledFiles, writeLicences } from "./licences.js";

/** Builds what programs import: `prefixscope` into `dist/library`, and `prefixscope/capture` into `dist/capture`. */

/** Where `tsc` writes all declarations, until the needed ones are copied. */
const DECLARATIONS = ".types";

/** @type {(path: string, text: string) => void} */
function write(path, text) {
  mkdirSync(posix.dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Copies the declarations that `module` needs from `emitted` to `folder`, with imports that resolve outside this project. */
/** @type {(module: string, emitted: string, folder: string, copied?: Set<string>) => void} */
function copyTypes(module, emitted, folder, copied = new Set()) {
  if (copied.has(module)) return;
  copied.add(module);
  const here = posix.dirname(module);
  const text = readFileSync(`${emitted}/${module}.d.ts`, "utf8").replace(/(?<=from "|import\(")(?:@|\.\.?)\/[^"]+/g, (name) => {
    const path = name.startsWith("@/") ? name.slice(2) : posix.join(here, name);
    const imported = existsSync(`${emitted}/${path}.d.ts`) ? path : `${path}/index`;
    copyTypes(imported, emitted, folder, copied);
    return `./${posix.relative(here, imported)}.js`;
  });
  // No value of this type reaches a caller, who should not need Node's types for it.
  write(`${folder}/${module}.d.ts`, text.replace(/\bBuffer\b/g, "Uint8Array"));
}

/**
 * Returns the files that were bundled.
 * @type {(dist: string, name: string, platform: "node" | "neutral", esmBanner?: string) => Promise<string[]>}
 */
async function buildEntry(dist, name, platform, esmBanner = "") {
  const folder = `${dist}/${name}`;
  const options = { entryPoints: [`lib/${name}/index.ts`], bundle: true, platform, target: "es2022" };
  await build({ ...options, format: "esm", outfile: `${folder}/index.js`, banner: { js: esmBanner }, logLevel: "warning" });
  const cjs = await build({ ...options, format: "cjs", outfile: `${folder}/index.cjs`, metafile: true, logLevel: "warning" });
  copyTypes(`lib/${name}/index`, `${dist}/${DECLARATIONS}`, `${folder}/types`);
  return listBundledFiles(cjs.metafile);
}

/**
 * Returns the files that were bundled.
 * @type {(dist: string, requireBanner: string) => Promise<string[]>}
 */
export async function buildLibraries(dist, requireBanner) {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.library.json", "--outDir", `${dist}/${DECLARATIONS}`];
  execFileSync(process.execPath, tsc, { stdio: ["ignore", 2, 2] });
  const libraryFiles = await buildEntry(dist, "library", "node", requireBanner);
  const captureFiles = await buildEntry(dist, "capture", "neutral");
  rmSync(`${dist}/${DECLARATIONS}`, { recursive: true });

  // With a manifest of its own, the wrapper's folder can be packed and installed alone.
  const { version, license, exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const manifest = {
    name: "prefixscope-capture",
    version,
    description: "Wraps fetch to log calls to Claude for Prefixscope.",
    license,
    type: "module",
    exports: JSON.parse(JSON.stringify(exports["./capture"]).replaceAll("./dist/capture/", "./")),
  };
  write(`${dist}/capture/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
  copyFileSync("LICENSE", `${dist}/capture/LICENSE`);
  writeLicences(`${dist}/capture/THIRD-PARTY-LICENSES.txt`, captureFiles);
  return [...libraryFiles, ...captureFiles];
}
