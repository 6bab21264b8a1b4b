import type { JsonObject } from "@/lib/base/json";
import type { Topic } from "./topics";

/**
 * A recipe is a fix written in one framework's own code, and a manifest holds everything that is known about one framework.
 *
 * To add a framework:
 * 1. Write its manifest in `manifests/` with the topics that it has, and register it in `frameworks.ts`.
 * 2. For each topic, write `TOPIC.breaks.EXT` and `TOPIC.fixed.EXT` in `test/recipes/ID/`. Mark the code to show with the
 *    comments `#region shown` and `#endregion`.
 * 3. Run `npm run recipes`, which copies the marked code into `code.json`.
 *
 * Invariant: the code that a recipe shows is cut from a program that the tests run under `prefixscope test`.
 */

export const LANGUAGES = {
  javascript: { extension: "js", lineComment: "//" },
  python: { extension: "py", lineComment: "#" },
};

export type RecipeLanguage = keyof typeof LANGUAGES;

/** An API feature that a recipe may use, and that some models or platforms lack. */
export type Need = "systemMessages" | "inlineTools" | "onDemandCompaction" | "thresholdCompaction";

/** What a recipe says beside its code. */
export interface RecipeWording {
  /** Completes the sentence "This usually comes from …". */
  feature: string;
  /** What the framework cannot do. Printed before `advice`, to explain why the fix takes another route. */
  limitation?: string;
  advice: string;
  cautions?: string[];
  needs?: Need;
}

/** The parts of a logged request that can identify its framework. */
export interface FrameworkClues {
  /** The log format that the request was read from. */
  format: string;
  headers: Record<string, string | undefined>;
  body: JsonObject;
}

/** How the tests run a framework's programs. In a command, a word that starts with "./" is a path under `test/recipes`. */
export interface RecipePrograms {
  /** The packages that "Tested on …" names. Their versions come from `package.json`, or for Python from `ID/requirements.txt`. */
  packages: string[];
  /** A shell command that installs the packages. It runs in `test/recipes`, once for all frameworks that share it. */
  install: string;
  /** Every program runs once under each command, with its path appended. The key names the run in the test's output. */
  runs: Record<string, string[]>;
  env?: Record<string, string>;
}

export interface FrameworkManifest {
  name: string;
  language: RecipeLanguage;
  programs: RecipePrograms;
  /** Whether this framework sent the request. The same framework in another language must not match. */
  hasSent(request: FrameworkClues): boolean;
  topics: Partial<Record<Topic, RecipeWording>>;
}

export const NPM_INSTALL = "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline";

/** Anthropic's JavaScript SDK sends a user agent such as "Anthropic/JS 1.25.0". */
export const isFromJavaScriptSdk = ({ headers }: FrameworkClues): boolean => /\/JS\b/.test(headers["user-agent"] ?? "");
