/**
 * The project's layers, lowest first, with what each may import. `npm run lint` enforces them.
 *
 * An entry is a folder, or one module of a folder without its extension. A layer may always import itself, and a file
 * belongs to the longest layer name that contains it. Biome forbids import cycles between files.
 */

/** Shared by every layer from `lib/json` up. */
const FOUNDATION = ["lib/base", "lib/credentials", "lib/model", "lib/log"];

const FIGURES = ["lib/cost/figures", "lib/cost/cache-figures"];

/** Plain data and its types, which are safe to load in a browser. */
const RESULTS = ["lib/protocol", ...FIGURES, "lib/recipes"];

/** The stages of the analysis, in order. Each may import only the stages before it. */
const STAGES = ["read", "link", "diff", "judge", "blame"].map((stage) => `lib/analysis/${stage}`);

/** What other folders may import of `lib/causes`. */
const CAUSES = ["causes", "explain", "naming", "fix-steps"].map((module) => `lib/causes/${module}`);

/** @type {Record<string, string[]>} */
export const LAYERS = {
  "lib/base": [],
  "lib/credentials": ["lib/base"],
  "lib/model": ["lib/base", "lib/credentials"],
  "lib/log": ["lib/base", "lib/credentials", "lib/model"],

  // From bytes to requests.
  "lib/json": FOUNDATION,
  "lib/import": [...FOUNDATION, "lib/json"],
  "lib/capture": FOUNDATION,
  "lib/simulator": FOUNDATION,
  "lib/samples": [...FOUNDATION, "lib/simulator"],

  // From requests to findings. Layers above reach these only through `lib/engine`.
  ...Object.fromEntries(STAGES.map((stage, index) => [stage, [...FOUNDATION, "lib/json", ...STAGES.slice(0, index)]])),
  "lib/analysis": [...FOUNDATION, ...STAGES],
  "lib/cost": FOUNDATION,
  "lib/recipes": FOUNDATION,
  "lib/causes": [...FOUNDATION, "lib/analysis", "lib/recipes"],
  "lib/protocol": [...FOUNDATION, ...CAUSES, "lib/analysis/diff/word-diff", ...FIGURES, "lib/recipes"],
  "lib/repair": [...FOUNDATION, ...RESULTS, ...CAUSES, "lib/json", "lib/analysis"],
  "lib/examination": [...FOUNDATION, ...RESULTS, ...CAUSES, "lib/import/omissions", "lib/analysis", "lib/cost", "lib/repair"],
  "lib/compare": [...FOUNDATION, ...RESULTS, ...CAUSES, "lib/analysis", "lib/examination"],
  "lib/engine": [
    ...FOUNDATION,
    ...RESULTS,
    ...CAUSES,
    "lib/import/omissions",
    "lib/analysis",
    "lib/repair",
    "lib/examination",
    "lib/compare",
  ],

  // From findings to reports.
  "lib/view": [...FOUNDATION, ...RESULTS],
  "lib/report": [...FOUNDATION, ...RESULTS, "lib/import/cannot-prove", "lib/engine", "lib/view"],
  "lib/source": [...FOUNDATION, ...RESULTS, "lib/engine"],
  "lib/library": [...FOUNDATION, ...RESULTS, "lib/import", "lib/engine", "lib/report"],

  // The server, the commands and the screens.
  db: [...FOUNDATION, ...RESULTS],
  "lib/server": [...FOUNDATION, ...RESULTS, "lib/import", "lib/engine", "lib/report", "lib/samples", "db"],
  "lib/cli": [
    ...FOUNDATION,
    ...RESULTS,
    "lib/import",
    "lib/capture",
    "lib/simulator",
    "lib/engine",
    "lib/report",
    "lib/source",
    "db",
    "lib/server",
    "package.json",
  ],
  "lib/client": [...FOUNDATION, ...RESULTS, "lib/server"],
  "components/ui": [],
  components: [...FOUNDATION, ...RESULTS, "lib/view", "lib/client"],
  app: [...FOUNDATION, "lib/server", "lib/client", "components"],
};

/** The first layer that may import a package of `FRAMEWORK_PACKAGES`. The command line and the server run the same code below it. */
export const FIRST_FRAMEWORK_LAYER = "db";
export const FRAMEWORK_PACKAGES = ["react", "next", "drizzle-orm", "postgres"];
