import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fdir } from "fdir";
import { asObject } from "@/lib/base/json";
import { listAncestors, toPosixPath } from "./paths";
import { readTextFile } from "./walk-folder";

/** Finds the installed libraries that stand between a repository's code and Claude. All other packages are left unread. */

export interface InstalledPackage {
  name: string;
  /** Absolute. */
  folder: string;
}

/** Whether the repository's own code imports a package or module. One that is merely installed makes no edit. */
export type ImportTest = (name: string) => boolean;

/** A package is such a library if this matches its name, or the name of one of its own dependencies. */
const MODEL_LIBRARY =
  /anthropic|claude|langchain|langgraph|llama.?index|litellm|pydantic.ai|strands|ai-sdk|llm|^ai$|[/_-]ai$|agents?-core/i;
/** Prefixscope's own bundle describes every kind of edit, and makes none. */
const isOurs = (name: string): boolean => name.startsWith("prefixscope");

/** A framework often leaves the call to a provider's package, which leaves it to an SDK. */
const MAX_DEPTH = 3;

function listNodeDependencies(folder: string, fields: string[]): string[] {
  try {
    const manifest = asObject(JSON.parse(readTextFile(join(folder, "package.json")) ?? "{}"));
    return fields
      .flatMap((field) => Object.keys(asObject(manifest[field])))
      .filter((name) => /^(?:@[\w.-]+\/)?\w[\w.-]*$/.test(name));
  } catch {
    return [];
  }
}

/** Resolves a package as Node does. With pnpm it is a link, and its own dependencies lie beside the link's target. */
function resolveNodePackage(name: string, from: string): string | undefined {
  const candidates = listAncestors(from).map((folder) => join(folder, "node_modules", name));
  const found = candidates.find((folder) => existsSync(join(folder, "package.json")));
  return found && realpathSync(found);
}

function findNodeLibraries(from: string, depth: number, isImported: ImportTest): InstalledPackage[] {
  const fields = depth === 0 ? ["dependencies", "devDependencies"] : ["dependencies"];
  return listNodeDependencies(from, fields).flatMap((name) => {
    const folder = (depth > 0 || isImported(name)) && resolveNodePackage(name, from);
    if (!folder) return [];
    const names = [name, ...listNodeDependencies(folder, ["dependencies", "peerDependencies"])];
    if (!names.some((other) => MODEL_LIBRARY.test(other))) return [];
    return [{ name, folder }, ...(depth + 1 < MAX_DEPTH ? findNodeLibraries(folder, depth + 1, isImported) : [])];
  });
}

function listSubfolders(folder: string, depth: number): string[] {
  const folders = new fdir({ excludeSymlinks: true }).onlyDirs().withFullPaths().withMaxDepth(depth).crawl(folder).sync();
  return folders.map((path) => join(dirname(path), basename(path))).filter((path) => path !== folder);
}

interface PythonPackage extends InstalledPackage {
  requirements: string[];
}

/** Python treats `-`, `_` and `.` in a package's name alike. */
const normalisePythonName = (name: string): string => name.toLowerCase().replace(/[-.]/g, "_");

/** Reads one `NAME-VERSION.dist-info` folder. Its modules need not bear its name: strands-agents installs `strands`. */
function readPythonPackages(infoFolder: string): PythonPackage[] {
  const name = normalisePythonName(basename(infoFolder).replace(/-.*/, ""));
  const metadata = readTextFile(join(infoFolder, "METADATA")) ?? "";
  const requirements = (metadata.match(/(?<=^Requires-Dist: )[\w.-]+/gm) ?? []).map(normalisePythonName);
  if (![name, ...requirements].some((other) => MODEL_LIBRARY.test(other))) return [];
  const modules = readTextFile(join(infoFolder, "RECORD"))?.match(/^\w+(?=\/__init__\.py,)/gm) ?? [name];
  return modules.map((module) => ({ name, folder: join(dirname(infoFolder), module), requirements }));
}

/** Looks in the virtual environments of the folder, and in the active one. */
function findPythonLibraries(folder: string, isImported: ImportTest): InstalledPackage[] {
  const { VIRTUAL_ENV, CONDA_PREFIX } = process.env;
  const local = listSubfolders(folder, 1).filter((path) => existsSync(join(path, "pyvenv.cfg")));
  const installed = [...local, VIRTUAL_ENV || CONDA_PREFIX || []]
    .flat()
    .flatMap((path) => [join(path, "Lib"), ...listSubfolders(join(path, "lib"), 1)])
    .flatMap((path) => listSubfolders(join(path, "site-packages"), 1))
    .filter((path) => path.endsWith(".dist-info"))
    .flatMap(readPythonPackages);
  const imported = installed.filter((library) => isImported(basename(library.folder)));
  const required = new Set(imported.flatMap(({ requirements }) => requirements));
  return [...imported, ...installed.filter(({ name }) => required.has(name))];
}

/** Go, Composer and Bundler copy packages into `vendor`, at most this deep: `vendor/bundle/ruby/3.3.0/gems/NAME`. */
const MAX_VENDOR_DEPTH = 5;

function findVendoredLibraries(folder: string): InstalledPackage[] {
  const matching = listSubfolders(join(folder, "vendor"), MAX_VENDOR_DEPTH).filter((path) => MODEL_LIBRARY.test(basename(path)));
  const outermost = matching.filter((path) => !matching.some((other) => other !== path && listAncestors(path).includes(other)));
  return outermost.map((path) => ({ name: basename(path), folder: path }));
}

/** The package that holds a file of a call's stack, if the file is in one. */
function findPackageOf(file: string): InstalledPackage | undefined {
  const match = /^(.*\/(?:node_modules|site-packages|dist-packages)\/((?:@[^/]+\/)?[^/]+))\//.exec(toPosixPath(file));
  return match ? { name: match[2] as string, folder: join(match[1] as string) } : undefined;
}

export interface LibrarySearch {
  /** The searched folder, and the folders in it that have a `package.json`. All are absolute. */
  folder: string;
  packageFolders: string[];
  /** The files of the call's stack. Whatever package the call went through is a library, whatever its name. */
  stackFiles: string[];
  isImported: ImportTest;
}

export function findLibraries({ folder, packageFolders, stackFiles, isImported }: LibrarySearch): InstalledPackage[] {
  const found = [
    ...stackFiles.flatMap((file) => findPackageOf(file) ?? []),
    ...packageFolders.flatMap((from) => findNodeLibraries(from, 0, isImported)),
    ...findPythonLibraries(folder, isImported),
    ...findVendoredLibraries(folder),
  ];
  // A package of a workspace is part of the repository, and has been read already.
  const isInstalled = (path: string): boolean => /\/(?:node_modules|\w+-packages|vendor)\//.test(toPosixPath(path));
  const libraries = found.filter((library) => !isOurs(library.name) && library.folder !== folder && isInstalled(library.folder));
  return [...new Map(libraries.map((library) => [library.folder, library])).values()];
}
