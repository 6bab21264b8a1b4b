import type { JsonObject } from "@/lib/base/json";
import type { Platform } from "@/lib/model/api-terms";
import type { Quirks } from "./quirks";
import type { Topic } from "./topics";

/**
 * A recipe is a fix in one framework's own terms, and a manifest holds everything that is known about one framework.
 *
 * To add a framework:
 * 1. Write its manifest in `manifests/` with the topics that it has, and register it in `frameworks.ts`.
 * 2. For each topic, write `TOPIC.breaks.EXT` and `TOPIC.fixed.EXT` in `test/recipes/ID/`. Mark the code to show with the
 *    comments `#region shown` and `#endregion`.
 * 3. Run `npm run recipes`, which copies the marked code into `code.json`.
 *
 * A framework that the tests cannot install has `readFrom` in place of `programs`, and skips steps 2 and 3. Its recipes are words only.
 *
 * Invariant: the code that a recipe shows is cut from a program that the tests run under `prefixscope test`.
 */

export const LANGUAGES = {
  javascript: { extension: "js", lineComment: "//" },
  python: { extension: "py", lineComment: "#" },
};

export type RecipeLanguage = keyof typeof LANGUAGES;

/** The API features that a recipe may use, and that some models, platforms or libraries lack. */
export const NEED_NAMES = {
  systemMessages: "system-role messages",
  turnScoped: "turn-scoped messages",
  toolChanges: "tool changes in messages",
  inlineTools: "tool definitions in messages",
  onDemandCompaction: "on-demand compaction",
  thresholdCompaction: "compaction",
};

export type Need = keyof typeof NEED_NAMES;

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
  /** The body's keys in the order that they were sent in. The values of `system`, `tools` and `messages` are null. */
  body: JsonObject;
  /** The request went to Bedrock's Converse API. */
  isConverse: boolean;
}

export interface QuirkClues extends FrameworkClues {
  platform: Platform;
  /** The beta headers of the logged request. */
  betas: string[];
  /** The logged request has a system-role message. */
  hasSystemMessage: boolean;
}

/** How the tests run a framework's programs. In a command, a word that starts with "./" is a path under `test/recipes`. */
export interface RecipePrograms {
  /**
   * The packages that "Tested on …" names. Their versions come from `test/recipes/package.json`, or for Python from
   * `test/python/environments/current.yml`.
   */
  packages: string[];
  /** A shell command that installs the packages. It runs in `test/recipes`, once for all frameworks that share it. */
  install?: string;
  /** Every program runs once under each command, with its path appended. The key names the run in the test's output. */
  runs: Record<string, string[]>;
  env?: Record<string, string>;
}

/** What stands behind a framework's recipes: programs that the tests run, or the packages and versions whose source was read. */
type Evidence = { programs: RecipePrograms; readFrom?: never } | { readFrom: string; programs?: never };

export type FrameworkManifest = Evidence & {
  name: string;
  language: RecipeLanguage;
  /** Whether this framework sent the request. The same framework in another language must not match. */
  hasSent(request: FrameworkClues): boolean;
  /** What the framework does to a request that passed through it, as the sender or as a proxy. Undefined for any other request. */
  findQuirks?(request: QuirkClues): Quirks | undefined;
  /** The framework converts its own shapes to those of Converse, so its users never write the latter. */
  hidesConverse?: true;
  /** How to send a beta header. It is added to each fix that needs one. */
  betaAdvice?: string;
  topics: Partial<Record<Topic, RecipeWording>>;
};

export const NPM_INSTALL = "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline";

/** Matches the user agent of a request. */
export const matchUserAgent =
  (pattern: RegExp) =>
  ({ headers }: Pick<FrameworkClues, "headers">): boolean =>
    pattern.test(headers["user-agent"] ?? "");

/** Anthropic's JavaScript SDK sends a user agent such as "Anthropic/JS 1.25.0". */
export const isFromJavaScriptSdk = matchUserAgent(/\/JS\b/);
