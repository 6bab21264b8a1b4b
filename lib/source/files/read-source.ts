import { relative } from "node:path";
import type { InstalledPackage } from "./dependencies";
import { getFileRole, isProgramFile } from "./file-roles";
import { toPosixPath } from "./paths";
import type { SourceFile } from "./source-file";
import { listOwnFiles, listPackageFiles, MAX_FILES, readTextFile } from "./walk-folder";

/** Reads a repository, or the libraries that it uses, into memory. */

/** About 1.5 million lines. Code is read first, so that a larger repository loses its tests and documents first. */
const MAX_OWN_CHARACTERS = 60_000_000;
const MAX_LIBRARY_CHARACTERS = 4_000_000;
/** A file whose lines are longer than this on average is minified, or is data. */
const MAX_MEAN_LINE_LENGTH = 1000;
/** A shorter file may be a prompt that is written as one paragraph. */
const MAX_PARAGRAPH_LENGTH = 10_000;
/** The rest of a longer line is not searched, which also bounds the work of every regular expression. */
const MAX_LINE_LENGTH = 2000;

/** A stored conversation, a cassette or one of our reports quotes the edit, and would be taken for its source. */
const RECORD_OF_CALLS = /"(?:signature|tool_use_id|firstRequest|blocksLost)\\?"\s*:/;

const READING_ORDER: SourceFile["role"][] = ["code", "template", "build", "data", "test", "document"];

function splitLines(text: string): string[] {
  const lines = text.split(/\r?\n/);
  const isMinified = text.length > MAX_PARAGRAPH_LENGTH && text.length / lines.length > MAX_MEAN_LINE_LENGTH;
  return isMinified ? [] : lines.map((line) => line.slice(0, MAX_LINE_LENGTH));
}

export interface OwnSource {
  files: SourceFile[];
  /** False if a limit left files unread. */
  isComplete: boolean;
}

/** `skipped` are absolute paths that must not be read, such as the logs that are being checked. */
export function readOwnSource(folder: string, skipped: Set<string>): OwnSource {
  const listed = listOwnFiles(folder);
  const entries = listed
    .filter((absolutePath) => !skipped.has(absolutePath))
    .map((absolutePath) => {
      const path = toPosixPath(relative(folder, absolutePath));
      return { absolutePath, path, role: getFileRole(path), isProgram: isProgramFile(path) };
    })
    .sort((a, b) => READING_ORDER.indexOf(a.role) - READING_ORDER.indexOf(b.role));

  const files: SourceFile[] = [];
  let characters = 0;
  for (const { absolutePath, ...entry } of entries) {
    const text = readTextFile(absolutePath) ?? "";
    characters += text.length;
    if (characters > MAX_OWN_CHARACTERS) return { files, isComplete: false };
    if (entry.isProgram || !RECORD_OF_CALLS.test(text)) files.push({ ...entry, lines: splitLines(text) });
  }
  return { files, isComplete: listed.length < MAX_FILES };
}

/** A library's file is kept only if it speaks of what an edit touches. */
const HANDLES_CONVERSATIONS = /tool_?result|tool_?message|thinking|system_?(?:prompt|message)|summar(?:y|i[sz])|trim_?messages/i;
const ABOUT_CLAUDE = /anthropic|claude|bedrock|transform|convert|agent|middleware|messages?|prompt/i;

/** Anthropic's SDKs send what they are given, so only their tool runners can edit anything. */
const SDK = /^(?:@anthropic-ai\/(?:\w+-)?sdk$|anthropic(?:$|-sdk|-\d))/;

/** A package often ships the same code as `x.js`, `x.cjs` and `x.mjs`, and its source too. One copy is enough. */
function dropCopies(paths: string[]): string[] {
  const stems = paths.map((path) => path.replace(/\/(?:src|dist|esm|cjs)(?=\/)|\.[cm]?[jt]s$/g, ""));
  return [...new Map(stems.map((stem, index) => [stem, paths[index] as string])).values()];
}

/** Reads the parts of the packages that handle conversations. Where there is too much, files named for Claude come first. */
export function readLibrarySource(folder: string, packages: InstalledPackage[]): SourceFile[] {
  const entries = packages.flatMap(({ name, folder: packageFolder }) =>
    dropCopies(listPackageFiles(packageFolder).map(toPosixPath)).flatMap((absolutePath) => {
      const innerPath = toPosixPath(relative(packageFolder, absolutePath));
      const isShipped =
        isProgramFile(innerPath) &&
        getFileRole(innerPath) !== "test" &&
        !/(?:^|\/)types\//.test(innerPath) &&
        (!SDK.test(name) || /runner/i.test(innerPath));
      return isShipped
        ? { absolutePath, name, priority: Number(/anthropic/i.test(innerPath)) + Number(ABOUT_CLAUDE.test(innerPath)) }
        : [];
    }),
  );
  const files: SourceFile[] = [];
  let characters = 0;
  for (const { absolutePath, name } of entries.sort((a, b) => b.priority - a.priority)) {
    const text = readTextFile(absolutePath) ?? "";
    if (!HANDLES_CONVERSATIONS.test(text)) continue;
    characters += text.length;
    if (characters > MAX_LIBRARY_CHARACTERS) break;
    files.push({
      path: toPosixPath(relative(folder, absolutePath)),
      role: "code",
      isProgram: true,
      dependency: name,
      lines: splitLines(text),
    });
  }
  return files;
}
