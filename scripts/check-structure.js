import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { FIRST_FRAMEWORK_LAYER, FRAMEWORK_PACKAGES, LAYERS } from "./layers.js";

/** The part of `npm run lint` that Biome cannot do: imports follow `layers.js`, and no two exported types share a name. */

const IMPORT = /(?:^(?:import|export|\}) (?:.* )?from |^import |\bimport\()"([^"]+)"/gm;
/** The samples quote source code, imports included, in returned template literals. */
const TEMPLATE_LITERAL = /return `import [^`]*`/g;
const EXPORTED_TYPE = /^export (?:abstract )?(?:type|interface|class) (\w+)/gm;

const layerNames = Object.keys(LAYERS);

/** @type {(path: string, folder: string) => boolean} */
const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`);

/** @type {(file: string, source: string) => string[]} */
function findImportFaults(file, source) {
  const [layer] = layerNames.filter((name) => isWithin(file, name)).sort((a, b) => b.length - a.length);
  if (!layer) return [`${file} is in no layer. Add its folder to scripts/layers.js.`];
  const allowed = [layer, ...(LAYERS[layer] ?? [])];
  const mayUseFrameworks = layerNames.indexOf(layer) >= layerNames.indexOf(FIRST_FRAMEWORK_LAYER);

  /** @type {(specifier: string) => boolean} */
  function isAllowed(specifier) {
    if (specifier.startsWith("@/")) return allowed.some((folder) => isWithin(specifier.slice(2), folder));
    if (specifier.startsWith(".")) return allowed.some((folder) => isWithin(posix.join(file, "..", specifier), folder));
    return mayUseFrameworks || !FRAMEWORK_PACKAGES.some((name) => isWithin(specifier, name));
  }

  return [...source.replace(TEMPLATE_LITERAL, "").matchAll(IMPORT)]
    .filter(([, specifier = ""]) => !isAllowed(specifier))
    .map(([, specifier]) => `${file} imports ${specifier}, which scripts/layers.js does not allow in ${layer}.`);
}

/** @type {(sources: Map<string, string>) => string[]} */
function findRepeatedTypeNames(sources) {
  /** @type {Map<string, string>} */
  const firstFiles = new Map();
  const faults = [];
  for (const [file, source] of sources) {
    for (const [, name = ""] of source.matchAll(EXPORTED_TYPE)) {
      if (firstFiles.has(name)) faults.push(`${file} exports the type ${name}, as ${firstFiles.get(name)} does. Rename one.`);
      else firstFiles.set(name, file);
    }
  }
  return faults;
}

const files = ["app", "components", "db", "lib"]
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: "utf8" }).map((path) => `${root}/${path}`))
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => /\.tsx?$/.test(path));
const sources = new Map(files.map((file) => [file, readFileSync(file, "utf8")]));

const faults = [...[...sources].flatMap(([file, source]) => findImportFaults(file, source)), ...findRepeatedTypeNames(sources)];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
