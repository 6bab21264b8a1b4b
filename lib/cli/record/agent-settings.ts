import { readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { parse as parseDotenv } from "dotenv";

/**
 * Finds the settings that an agent may load for itself once it runs. A variable that `record` sets wins over them, so they must be
 * known first. Nothing tells whether the agent really loads a file, so a setting found here is only a possibility.
 */

export interface FileSetting {
  variable: string;
  value: string;
  /** The path of the file, for messages. */
  file: string;
}

/** `.env`, `.env.local` and `production.env`. */
const DOTENV_NAME = /^\.env(?:\.|$)|\.env$/;
const TEMPLATE_NAME = /example|sample|template|\.dist$/i;
const MAX_FILE_BYTES = 1_000_000;
/** A longer word of the command is a prompt or a program, not a path. */
const MAX_PATH_LENGTH = 1000;

/** Returns "" for anything but a small, readable file. Reading a pipe would take its content from the agent. */
function readSmallFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

function listDotenvFiles(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => DOTENV_NAME.test(name) && !TEMPLATE_NAME.test(name));
    return names.map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function listFolderAndAncestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...listFolderAndAncestors(parent)];
}

/** dotenv libraries look in the working folder, or in a script's folder and then upwards. Node and uv take `--env-file`. */
function listAgentDotenvFiles(command: string[], folder: string): string[] {
  const words = command.flatMap((word) => /^(--[\w-]+)=(.*)$/.exec(word)?.slice(1) ?? word);
  const listValues = (option: RegExp): string[] => words.filter((_word, index) => option.test(words[index - 1] ?? ""));
  const modulePaths = listValues(/^-m$/).map((name) => name.replaceAll(".", "/"));
  const paths = [".", ...words, ...modulePaths].filter((word) => word.length <= MAX_PATH_LENGTH);
  const folders = new Set(paths.flatMap((path) => listFolderAndAncestors(resolve(folder, path))));
  const optionFiles = listValues(/^--env-file(?:-if-exists)?$/).map((path) => resolve(folder, path));
  return [...new Set([...optionFiles, ...[...folders].flatMap(listDotenvFiles)])];
}

function readDotenvSettings(command: string[], folder: string): FileSetting[] {
  return listAgentDotenvFiles(command, folder).flatMap((path) => {
    const entries = Object.entries(parseDotenv(readSmallFile(path)));
    return entries.map(([variable, value]) => ({ variable, value, file: relative(folder, path) }));
  });
}

function findProfileFolder(env: NodeJS.ProcessEnv): string {
  if (env.ANTHROPIC_CONFIG_DIR) return env.ANTHROPIC_CONFIG_DIR;
  if (process.platform === "win32") return join(env.APPDATA ?? join(homedir(), "AppData", "Roaming"), "Anthropic");
  return join(env.HOME ?? homedir(), ".config", "anthropic");
}

/** Without a key in the environment, Anthropic's SDKs use the active profile, which can name a base URL. */
function readProfileSettings(env: NodeJS.ProcessEnv): FileSetting[] {
  if (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN) return [];
  const folder = findProfileFolder(env);
  const profile = env.ANTHROPIC_PROFILE || readSmallFile(join(folder, "active_config")).trim() || "default";
  const file = join(folder, "configs", `${profile}.json`);
  try {
    const { base_url: value } = JSON.parse(readSmallFile(file));
    return typeof value === "string" ? [{ variable: "ANTHROPIC_BASE_URL", value, file }] : [];
  } catch {
    return [];
  }
}

/** Returns the settings that have a value, nearest file first. `folder` is the command's working folder. */
export function findFileSettings(command: string[], folder: string, env: NodeJS.ProcessEnv): FileSetting[] {
  return [...readDotenvSettings(command, folder), ...readProfileSettings(env)].filter(({ value }) => value !== "");
}
