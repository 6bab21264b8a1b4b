import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { getOrCreate, pluck } from "@/lib/base/maps";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { Codebase } from "./code/codebase";
import { NameLinks } from "./code/names";
import { type SearchedCode, studyCode } from "./code/searched-code";
import type { SoughtEdit } from "./edit";
import { findLibraries } from "./files/dependencies";
import { promoteAgentFiles } from "./files/file-roles";
import { toPosixPath } from "./files/paths";
import { type OwnSource, readLibrarySource, readOwnSource } from "./files/read-source";
import type { SourceFile } from "./files/source-file";
import { describeLead, type MaskText } from "./ranking/describe-lead";
import { LinePrior } from "./ranking/line-prior";
import { pickLeads } from "./ranking/pick-leads";
import { type RankedLine, rankLines } from "./ranking/rank-lines";

/**
 * Finds the lines of a repository that may make an edit. Start here.
 *
 * Say that "[cleared]" took the place of an old tool result. `files` reads the repository, and `code` works out its functions and
 * which of them lie near the API call. `text` finds `CLEARED = "[cleared]"` and follows the name to `block.content = CLEARED`.
 * `patterns` sees that this line rewrites a tool result, which is all there is to go by if an edit leaves no words. `ranking`
 * adds these up, and marks down tests, documents and display code.
 *
 * The invariant: the source is only read. Nothing in it is run, and nothing of it leaves but the leads.
 */

/** With a line this good that the edit's text confirms, the edit is the repository's own, and no library is read. */
const CONVINCING_SCORE = 0.45;

/** A library for agents is full of lines that look a little like any edit. */
const MIN_LIBRARY_SCORE = 0.2;

/** Searches one set of files: the repository's own, or its libraries. */
class FileSearch {
  private readonly codebase: Codebase;
  readonly links: NameLinks;
  private readonly byStack = new Map<string, { code: SearchedCode; prior: LinePrior }>();

  constructor(
    private readonly folder: string,
    files: SourceFile[],
  ) {
    this.codebase = new Codebase(files);
    this.links = new NameLinks(this.codebase);
  }

  rank(edit: SoughtEdit): RankedLine[] {
    const { codebase, links, folder } = this;
    const frames = edit.origin?.frames ?? [];
    const stack = frames.flatMap(({ file, line }) => codebase.findLine(toPosixPath(relative(folder, file)), line) ?? []);
    const { code, prior } = getOrCreate(this.byStack, stack.join(), () => {
      const studied = studyCode(codebase, links, stack);
      return { code: studied, prior: new LinePrior(studied) };
    });
    return rankLines(code, prior, edit);
  }
}

export class SourceLocator {
  private readonly folder: string;
  private readonly own: OwnSource;
  private readonly ownSearches = new Map<string | undefined, FileSearch>();
  private readonly librarySearches = new Map<string, FileSearch>();

  /** `skipped` are the absolute paths of files that must not be searched, such as the log itself. */
  constructor(folder: string, skipped: string[] = []) {
    this.folder = realpathSync(folder);
    this.own = readOwnSource(this.folder, new Set(skipped));
  }

  /** False if the folder is too large to be searched whole. */
  get isComplete(): boolean {
    return this.own.isComplete;
  }

  /** Returns up to three leads, best first. */
  locate(edit: SoughtEdit, mask: MaskText): SourceLead[] {
    return pickLeads(this.rank(edit)).map((line) => describeLead(line, mask));
  }

  private rank(edit: SoughtEdit): RankedLine[] {
    const ownSearch = this.searchOwnFiles(edit);
    const own = ownSearch.rank(edit);
    const [best] = own;
    if (best && best.score >= CONVINCING_SCORE && (best.hit || best.nearbyText)) return own;
    const ofLibraries = this.searchLibraries(edit, ownSearch)
      .rank(edit)
      .filter(({ score }) => score >= MIN_LIBRARY_SCORE);
    return [...own, ...ofLibraries].sort((a, b) => b.score - a.score);
  }

  private searchOwnFiles({ origin }: SoughtEdit): FileSearch {
    const { folder, own } = this;
    const stackPaths = (origin?.frames ?? []).map(({ file }) => toPosixPath(relative(folder, file)));
    const callingPath = stackPaths.find((stackPath) => own.files.some(({ path }) => path === stackPath));
    const files = promoteAgentFiles(own.files, callingPath);
    return getOrCreate(this.ownSearches, files === own.files ? undefined : callingPath, () => new FileSearch(folder, files));
  }

  private searchLibraries({ origin }: SoughtEdit, { links }: FileSearch): FileSearch {
    const { folder, own } = this;
    const manifests = own.files.filter(({ path, role }) => /(?:^|\/)package\.json$/.test(path) && role !== "test");
    const libraries = findLibraries({
      folder,
      packageFolders: manifests.map(({ path }) => dirname(join(folder, path))),
      stackFiles: pluck(origin?.frames ?? [], "file"),
      isImported: (name) => links.isImported(name),
    });
    const key = pluck(libraries, "folder").sort().join("\n");
    return getOrCreate(this.librarySearches, key, () => new FileSearch(folder, readLibrarySource(folder, libraries)));
  }
}
