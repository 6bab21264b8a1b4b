import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** `npm run recipes`: cuts the code that recipes show from the programs that the tests run. A test fails while the two differ. */

const PROGRAMS = new URL("../test/recipes/", import.meta.url);
const PACKAGES = {
  "ai-sdk": ["ai", "ai-7"],
  langchain: ["langchain", "@langchain/anthropic"],
  "tool-runner": ["@anthropic-ai/sdk"],
};

/** @type {(path: string) => string} */
const read = (path) => readFileSync(new URL(path, PROGRAMS), "utf8");

/** The imports from the framework, and the marked region. */
/** @type {(path: string) => string} */
function shownOf(path) {
  const program = read(path).replaceAll("\r\n", "\n");
  const region = /^\/\/ #region shown\n([\s\S]+)\n\/\/ #endregion$/m.exec(program)?.[1];
  if (!region) throw new Error(`${path} marks no region to show.`);
  const imports = program.match(/^import [^;]* from "[^.].*$/gm) ?? [];
  return `${imports.join("\n")}\n\n${region}`.trim();
}

/** @type {() => object} */
export function cutRecipes() {
  const { dependencies } = JSON.parse(read("package.json"));
  /** @type {(name: string) => string} */
  const versionOf = (name) => /^npm:(.+)@(.+)/.exec(dependencies[name])?.slice(1).join(" ") ?? `${name} ${dependencies[name]}`;
  return Object.fromEntries(
    Object.entries(PACKAGES).map(([framework, packages]) => {
      const programs = readdirSync(new URL(framework, PROGRAMS)).filter((name) => name.endsWith(".fixed.js"));
      const code = Object.fromEntries(programs.sort().map((name) => [name.split(".")[0], shownOf(`${framework}/${name}`)]));
      return [framework, { ranOn: packages.map(versionOf).join(" and "), code }];
    }),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(new URL("../lib/recipes/code.json", import.meta.url), `${JSON.stringify(cutRecipes(), null, 2)}\n`);
