import { execSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { bundle } from "./bundle.js";

/**
 * Packs the commands that need no server, the libraries and Python's capture module, with no dependencies.
 *
 * The package is named `prefixscope` like the full one, and has the same paths. So `import { check } from "prefixscope"` works
 * with either, and installing one replaces the other. Only the file's name differs: `prefixscope-cli-0.3.0.tgz`.
 */

const COPIED = ["LICENSE", "README.md", "CHANGELOG.md", "lib/python"];

/**
 * Returns the path of the file that it wrote into `destination`.
 * @type {(destination: string) => Promise<string>}
 */
export async function packSmallPackage(destination) {
  const { name, version, description, license, type, engines, bin, exports, files } = JSON.parse(
    readFileSync("package.json", "utf8"),
  );
  const manifest = { name, version, description, license, type, engines, bin, exports, files };
  const folder = mkdtempSync(join(tmpdir(), "prefixscope-pack-"));
  try {
    await bundle(join(folder, "dist").replaceAll("\\", "/"), { withServer: false });
    for (const path of COPIED) cpSync(path, join(folder, path), { recursive: true });
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
    execSync("npm pack --loglevel=error --pack-destination=.", { cwd: folder, stdio: ["ignore", "ignore", 2] });
    const packed = resolve(destination, `${name}-cli-${version}.tgz`);
    mkdirSync(destination, { recursive: true });
    copyFileSync(join(folder, `${name}-${version}.tgz`), packed);
    return packed;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
