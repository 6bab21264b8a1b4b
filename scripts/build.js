import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * Installs and builds whatever is missing or out of date; `--cli` leaves out the web app.
 * `--pack-cli [FOLDER]` builds only the small package, writes its file to FOLDER or the clone, and prints the file's path.
 * It runs on a fresh clone, so it is JavaScript and imports no package before the install.
 */

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

/** @type {(paths: string[]) => string} */
function digestOf(paths) {
  const digest = createHash("sha256");
  /** @type {(path: string) => void} */
  const add = (path) => {
    if (statSync(path).isFile()) digest.update(`${path}\0`).update(readFileSync(path));
    else for (const name of readdirSync(path).sort()) if (name !== "__pycache__") add(join(path, name));
  };
  for (const path of paths.filter(existsSync)) add(path);
  return digest.digest("hex");
}

/** @type {(stampFile: string, inputs: string[], build: () => void | Promise<void>) => Promise<void>} */
async function unlessCurrent(stampFile, inputs, build) {
  const digest = digestOf(inputs);
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === digest) return;
  rmSync(stampFile, { force: true });
  await build();
  mkdirSync(dirname(stampFile), { recursive: true });
  writeFileSync(stampFile, digest);
}

/** Progress goes to standard error, which keeps it out of what `npm pack --json` prints. */
/** @type {(command: string, args: string[], shell?: boolean) => void} */
function run(command, args, shell = false) {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: /** @type {const} */ ("production") };
  const { status } = spawnSync(command, args, { stdio: ["ignore", 2, 2], env, shell });
  if (status !== 0) process.exit(status ?? 1);
}

/** Whether each package that the project names is there in the version of the lock file. */
/** @type {() => boolean} */
function isInstalled() {
  /** @type {(path: string) => { version?: string, packages: Record<string, Record<string, object | string>> } | null} */
  const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : null);
  const locked = read("package-lock.json")?.packages ?? {};
  const names = Object.keys(Object.assign({}, locked[""]?.dependencies, locked[""]?.devDependencies));
  return names.every((name) => read(`node_modules/${name}/package.json`)?.version === locked[`node_modules/${name}`]?.version);
}

if (!process.argv.includes("--no-install") && !isInstalled()) {
  console.error("Installing dependencies…");
  run(
    "npm",
    ["install", "--no-save", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
    process.platform === "win32",
  );
}

const INPUTS = ["package.json", "package-lock.json", "app", "components", "db", "lib", "public", "scripts"];

/** @type {() => Promise<void>} */
async function bundleAll() {
  const { bundle } = await import("./bundle.js");
  await bundle("dist", { withServer: true });
}

if (process.argv.includes("--pack-cli")) {
  const { packSmallPackage } = await import("./small-package.js");
  const destination = process.argv.slice(2).find((argument) => !argument.startsWith("--")) ?? ".";
  console.log(await packSmallPackage(destination));
} else {
  await unlessCurrent("dist/.stamp", INPUTS, bundleAll);
  if (!process.argv.includes("--cli")) {
    const inputs = [...INPUTS, "next.config.ts", "postcss.config.mjs"];
    await unlessCurrent(".next/.stamp", inputs, () => run(process.execPath, ["node_modules/next/dist/bin/next", "build"]));
  }
}
