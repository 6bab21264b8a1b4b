import { posix } from "node:path";
import type { FileRole, SourceFile } from "./source-file";

/** Tells from a path what a file is for. A file of an unknown type counts as code, so that every language is searched. */

const matchEndings = (endings: string): RegExp => new RegExp(`\\.(?:${endings.trim().replace(/\s+/g, "|")})$`, "i");

/** Files that hold no source: media, archives, compiled code, and logs, which contain the edit's text and would match best. */
const NO_SOURCE = matchEndings(`
  png jpe?g gif webp ico svg pdf mp[34] wav ogg webm mov woff2? [ot]tf eot zip t?gz bz2 xz zst 7z tar jar war whl class py[co] beam
  s?o a dll exe dylib wasm node bin db sqlite3? parquet pkl npy onnx map lock sum snap min\\.js d\\.[cm]?ts pyi tsbuildinfo
  s?css less jsonl ndjson har log sarif csv tsv patch diff`);
const LOCK_FILE = /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml)$/;
/** A line of these must never be printed, and a mask knows only some shapes of secret. */
const CREDENTIALS =
  /(?:^|\/)(?:\.env[^/]*|\.npmrc|\.netrc|\.pypirc|id_\w+|(?:secrets?|credentials)(?:\.\w+)*\.(?:json|ya?ml|toml)|credentials)$|\.(?:env|pem|key|p12|pfx|tfstate|tfvars)$/i;

export const isWorthReading = (path: string): boolean => ![NO_SOURCE, LOCK_FILE, CREDENTIALS].some((names) => names.test(path));

const PROSE = matchEndings("md mdx markdown rst adoc txt html?");
const TEMPLATE = matchEndings(`
  ya?ml toml ini cfg conf properties resx strings po xml j2 jinja2? njk hbs handlebars mustache liquid erb ejs h?eex te?mpl tpl tt
  twig ftl vm st prompty? template`);
const JSON_FILE = matchEndings("json[c5]?");

const TEST_FOLDER =
  /(?:^|\/)(?:t|tests?|specs?|__\w+__|e2e|fixtures?|testdata|mocks?|examples?|samples?|evals?|benchmarks?|[^/]+[._-]?Tests?)\//;
const TEST_NAME =
  /(?:^|\/)(?:test_[^/]+|conftest\.py|[^/]+(?:[._-](?:tests?|spec|stories)|Tests?|Spec|Suite)\.\w+|[^/]+\.(?:t|bats))$/;
const BUILD_FOLDER = /(?:^|\/)(?:dist|_?build|out|target|obj|generated)\//;
const PROMPT_PATH =
  /prompt|template|persona|instruction|system|locale|i18n|lang|config|settings|profile|strings|tool|agent|resource/i;
const DOCUMENT_PATH =
  /(?:^|\/)(?:docs?\/|documentation\/|website\/|(?:readme|changelog|changes|history|contributing|license|notes|agents|claude)\b[^/]*$)/i;

export const isProgramFile = (path: string): boolean => ![PROSE, TEMPLATE, JSON_FILE].some((endings) => endings.test(path));

export function getFileRole(path: string): FileRole {
  if (TEST_FOLDER.test(path) || TEST_NAME.test(path)) return "test";
  if (BUILD_FOLDER.test(path)) return "build";
  if (isProgramFile(path)) return "code";
  if (DOCUMENT_PATH.test(path)) return "document";
  return TEMPLATE.test(path) || PROMPT_PATH.test(path) ? "template" : "data";
}

/**
 * An agent may live in `examples`, or inside a test. That shows if the call is made from there, or if there is no other code. Such
 * files then count as code. Returns `files` itself if nothing changes.
 */
export function promoteAgentFiles(files: SourceFile[], callingPath: string | undefined): SourceFile[] {
  const caller = files.find(({ path }) => path === callingPath);
  const hasOtherCode = files.some(({ role, lines }) => (role === "code" || role === "build") && lines.length > 1);
  if (caller ? caller.role !== "test" : hasOtherCode) return files;
  const folder = caller ? `${posix.dirname(caller.path)}/` : "";
  return files.map((file) => {
    const isBeside = file.role === "test" && file.path.startsWith(folder) && !TEST_NAME.test(file.path);
    return isBeside || file === caller ? { ...file, role: file.isProgram ? "code" : "template" } : file;
  });
}
