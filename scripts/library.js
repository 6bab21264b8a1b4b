import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { build } from "esbuild";

/** Builds what programs import: `prefixscope` into `dist/library`, and `prefixscope/capture` into `dist/capture`. */

const EMITTED = "dist/.types";

/** @type {(path: string, text: string) => void} */
function write(path, text) {
  mkdirSync(posix.dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Copies the declarations that `module` needs to `folder`, with imports that resolve outside this project. */
/** @type {(module: string, folder: string, copied?: Set<string>) => void} */
function copyTypes(module, folder, copied = new Set()) {
  if (copied.has(module)) return;
  copied.add(module);
  const here = posix.dirname(module);
  const text = readFileSync(`${EMITTED}/${module}.d.ts`, "utf8").replace(/(?<=from "|import\(")(?:@|\.\.?)\/[^"]+/g, (name) => {
    const path = name.startsWith("@/") ? name.slice(2) : posix.join(here, name);
    const imported = existsSync(`${EMITTED}/${path}.d.ts`) ? path : `${path}/index`;
    copyTypes(imported, folder, copied);
    return `./${posix.relative(here, imported)}.js`;
  });
  // No value of this type reaches a caller, who should not need Node's types for it.
  write(`${folder}/${module}.d.ts`, text.replace(/\bBuffer\b/g, "Uint8Array"));
}

/** @type {(name: string, platform: "node" | "neutral", esmBanner?: string) => Promise<void>} */
async function buildEntry(name, platform, esmBanner = "") {
  const options = { entryPoints: [`lib/${name}/index.ts`], bundle: true, platform, target: "es2022" };
  await build({ ...options, format: "esm", outfile: `dist/${name}/index.js`, banner: { js: esmBanner }, logLevel: "warning" });
  await build({ ...options, format: "cjs", outfile: `dist/${name}/index.cjs`, logLevel: "warning" });
  copyTypes(`lib/${name}/index`, `dist/${name}/types`);
}

/** @type {(requireBanner: string) => Promise<void>} */
export async function buildLibraries(requireBanner) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.library.json"], {
    stdio: ["ignore", 2, 2],
  });
  await buildEntry("library", "node", requireBanner);
  await buildEntry("capture", "neutral");
  rmSync(EMITTED, { recursive: true });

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
  write("dist/capture/package.json", `${JSON.stringify(manifest, null, 2)}\n`);
}
