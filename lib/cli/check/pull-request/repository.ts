import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { getOrCreate } from "@/lib/base/maps";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { isGitRoot, listAncestors, toPosixPath } from "@/lib/source/files/paths";

/**
 * GitHub can show an alert only on a file of the repository, named from the repository's root. A lead is named from the folder
 * of `--source`, and may lie in an installed package.
 *
 * For example, under `--source apps/bot` the lead `prompt.ts:4` is the place `apps/bot/prompt.ts:4`. The lead
 * `node_modules/ai/index.js:90` is no place, and the line of `apps/bot/package.json` that names `ai` stands in for it.
 *
 * The invariant: a place is never outside the root, and never tells the name of a log that Git does not track.
 */

export interface RepositoryPlace {
  /** Relative to the repository's root, with forward slashes. */
  file: string;
  line: number;
}

const MAX_READ_BYTES = 20_000_000;

const MANIFESTS = [
  ...["package.json", "pyproject.toml", "requirements.txt", "Pipfile", "setup.py", "go.mod", "Cargo.toml", "Gemfile"],
  ...["composer.json", "pom.xml", "build.gradle", "build.gradle.kts"],
];

function resolveLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

function isWithin(path: string, folder: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

/** A checkout may lie below the workspace, or have no `.git`. A submodule has a `.git` of its own, and is not the root. */
function findRoot(source: string): string {
  const { GITHUB_WORKSPACE } = process.env;
  const workspace = GITHUB_WORKSPACE ? resolveLinks(GITHUB_WORKSPACE) : null;
  const ancestors = listAncestors(source);
  if (workspace === null || !isWithin(source, workspace))
    return ancestors.find(isGitRoot) ?? (isWithin(source, resolveLinks(".")) ? resolveLinks(".") : source);
  return ancestors.findLast((folder) => isWithin(folder, workspace) && isGitRoot(folder)) ?? workspace;
}

/** Python's packages are spelt with `-` or `_`, and in either case. */
const normaliseName = (name: string): string => name.toLowerCase().replaceAll("_", "-");

/** Returns the number of the first line that names the package as a dependency would be named, or 0. */
function findLineNaming(manifest: string, dependency: string): number {
  const name = normaliseName(dependency);
  const lines = normaliseName(manifest).split("\n");
  // In package.json a dependency is a key. The same word may stand in a script or among the keywords.
  if (manifest.trimStart().startsWith("{")) return lines.findIndex((line) => line.includes(`"${name}":`)) + 1;
  const isNaming = (line: string): boolean => !/^\s*(#|\/\/|description\b)/.test(line) && line.split(/[^\w@/.-]+/).includes(name);
  return lines.findIndex(isNaming) + 1;
}

export class Repository {
  private readonly root: string;
  private readonly source: string;
  private readonly trackedFiles = new Map<string, boolean>();

  constructor(source: string) {
    this.source = resolveLinks(source);
    this.root = findRoot(this.source);
  }

  /** Returns null for a lead in a package that is installed and not committed. */
  placeLead({ file, line, dependency }: SourceLead): RepositoryPlace | null {
    const place = this.placeFile(resolve(this.source, file), line);
    return place && (dependency === undefined || this.isTracked(place.file)) ? place : null;
  }

  /** Finds the line of a manifest that asks for the package which holds a lead. */
  placeDependency({ file, dependency }: SourceLead): RepositoryPlace | null {
    if (dependency === undefined) return null;
    // In a monorepo, the manifest beside the lead's node_modules may lie below the folder of --source.
    const folder = resolve(this.source, /^(.*?)node_modules\//.exec(file)?.[1] ?? "");
    for (const manifest of [...this.listManifests(folder), ...this.listManifests(this.source)]) {
      const line = findLineNaming(this.readFile(manifest) ?? "", dependency);
      if (line > 0) return { ...manifest, line };
    }
    return null;
  }

  /** Places a path from the command line, such as a log. Where there is no Git, any file below the root counts. */
  placeCommitted(path: string, line = 1): RepositoryPlace | null {
    const place = this.placeFile(path, line);
    return place && (!isGitRoot(this.root) || this.isTracked(place.file)) ? place : null;
  }

  /** The place for what belongs to no line: the agent's own script, else the running workflow, else a manifest or the README. */
  placeRun([program = "", ...args]: string[]): RepositoryPlace {
    // As in "owner/name/.github/workflows/ci.yml@refs/heads/main".
    const workflow = /\.github\/workflows\/[^@]+/.exec(process.env.GITHUB_WORKFLOW_REF ?? "")?.[0] ?? "";
    const [place] = [
      ...[...args, program, join(this.root, workflow)].flatMap((path) => this.placeCommitted(path) ?? []),
      ...this.listManifests(this.source),
    ];
    return place ?? this.placeFile(join(this.root, "README.md"), 1) ?? { file: ".", line: 1 };
  }

  /** Returns null if the file cannot be read, or is as large as a log can be. */
  readFile({ file }: RepositoryPlace): string | null {
    const path = join(this.root, file);
    try {
      return statSync(path).size > MAX_READ_BYTES ? null : readFileSync(path, "utf8");
    } catch {
      return null;
    }
  }

  /** Lists the manifests from a folder up to the root, nearest first. */
  private listManifests(folder: string): RepositoryPlace[] {
    return listAncestors(folder).flatMap((ancestor) =>
      MANIFESTS.flatMap((name) => this.placeFile(join(ancestor, name), 1) ?? []),
    );
  }

  private placeFile(path: string, line: number): RepositoryPlace | null {
    const real = resolveLinks(path);
    if (!existsSync(real) || !statSync(real).isFile() || !isWithin(real, this.root)) return null;
    return { file: toPosixPath(relative(this.root, real)), line };
  }

  /** False also if Git is missing, or refuses the folder. */
  private isTracked(file: string): boolean {
    // A repository's settings can name a program as its file monitor, which Git would run.
    const args = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file];
    return getOrCreate(this.trackedFiles, file, () => spawnSync("git", args, { cwd: this.root, stdio: "ignore" }).status === 0);
  }
}
