import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/**
 * `npm run recipes`: copies the marked code from each fixed program in `test/recipes` into `lib/recipes/code.json`, which is
 * what recipes show. A unit test fails while the two differ. `lib/recipes/manifest.ts` says how to add a framework.
 */

/** @typedef {import("../lib/recipes/manifest").FrameworkManifest} FrameworkManifest */
/** @typedef {import("../lib/recipes/manifest").RecipeLanguage} RecipeLanguage */
/** @typedef {typeof import("../lib/recipes/manifest").LANGUAGES} Languages */
/** @typedef {(path: string) => string} ReadFile */

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PYTHON_PINS = "../python/environments/current.yml";

/**
 * For each language: the imports to show above the marked code, which exclude the tests' own modules, and how to read a
 * package's pinned version, as in "langchain 1.6.7".
 * @type {Record<RecipeLanguage, { packageImports: RegExp, describePackage(name: string, read: ReadFile): string }>}
 */
const READERS = {
  javascript: {
    packageImports: /^import [^;]* from "[^.].*$/gm,
    describePackage(name, read) {
      const version = JSON.parse(read("package.json")).dependencies[name];
      if (!version) throw new Error(`package.json does not list ${name}.`);
      // A second major version is installed under an alias: "ai-7": "npm:ai@7.1.5".
      const alias = /^npm:(.+)@(.+)/.exec(version);
      return alias ? `${alias[1]} ${alias[2]}` : `${name} ${version}`;
    },
  },
  python: {
    packageImports: /^(?:import|from) (?!\.|scenario\b|common\b)(?:.*\([^)]*\)|.*)$/gm,
    describePackage(name, read) {
      const version = new RegExp(`^ *- ${name}=(\\S+)`, "m").exec(read(PYTHON_PINS))?.[1];
      if (!version) throw new Error(`${PYTHON_PINS} does not pin ${name}.`);
      return `${name} ${version}`;
    },
  },
};

/**
 * The contents of `code.json`, from the programs in `folder`.
 * @type {(manifests: Record<string, FrameworkManifest>, languages: Languages, folder?: string) => object}
 */
export function cutRecipes(manifests, languages, folder = join(ROOT, "test/recipes")) {
  /** @type {ReadFile} */
  const read = (path) => readFileSync(join(folder, path), "utf8").replaceAll("\r\n", "\n");

  /** @type {(id: string, topic: string, language: RecipeLanguage) => string} */
  function cutProgram(id, topic, language) {
    const { extension, lineComment } = languages[language];
    const path = `${id}/${topic}.fixed.${extension}`;
    const program = read(path);
    const marked = new RegExp(`^${lineComment} #region shown\\n([\\s\\S]+)\\n${lineComment} #endregion$`, "m").exec(program);
    if (!marked) throw new Error(`${path} marks no region to show.`);
    const imports = program.match(READERS[language].packageImports) ?? [];
    return `${imports.join("\n")}\n\n${marked[1]}`.trim();
  }

  const entries = Object.entries(manifests).flatMap(([id, { language, programs, topics }]) => {
    if (!programs) return [];
    const ranOn = programs.packages.map((name) => READERS[language].describePackage(name, read)).join(" and ");
    const code = Object.keys(topics)
      .sort()
      .map((topic) => [topic, cutProgram(id, topic, language)]);
    return [[id, { ranOn, code: Object.fromEntries(code) }]];
  });
  return Object.fromEntries(entries);
}

/**
 * The manifests are TypeScript, which Node 20 cannot import, so they are bundled in memory first.
 * @type {() => Promise<{ MANIFESTS: Record<string, FrameworkManifest>, LANGUAGES: Languages }>}
 */
async function importManifests() {
  const contents = 'export { MANIFESTS } from "./frameworks"; export { LANGUAGES } from "./manifest";';
  const stdin = { contents, resolveDir: join(ROOT, "lib/recipes") };
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0]?.text ?? "")}`);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { MANIFESTS, LANGUAGES } = await importManifests();
  writeFileSync(join(ROOT, "lib/recipes/code.json"), `${JSON.stringify(cutRecipes(MANIFESTS, LANGUAGES), null, 2)}\n`);
}
