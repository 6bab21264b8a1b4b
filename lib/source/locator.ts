import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { getOrCreate } from "@/lib/base/maps";
import type { SourceLead } from "@/lib/protocol/source-lead";
import { Codebase } from "./code/codebase";
import { DisplayCode } from "./code/display-code";
import { NameLinks } from "./code/names";
import { RequestPath } from "./code/request-path";
import type { SearchedCode } from "./code/searched-code";
import { describeLead } from "./describe-lead";
import type { SoughtEdit } from "./edit";
import { findLibraries } from "./files/dependencies";
import { type OwnSource, readLibrarySource, readOwnSource } from "./files/read-source";
import type { SourceFile } from "./files/source-file";
import { toPosixPath } from "./files/walk-folder";
import { pickBest, type RankedLine, rankLines } from "./rank";

/** Below this score the repository's own best line is no convincing answer, and the libraries are searched too. */
const CONVINCING_SCORE = 0.6;

class SearchedFiles {
  readonly codebase: Codebase;
  private readonly links: NameLinks;
  private readonly byStack = new Map<string, SearchedCode>();

  constructor(files: SourceFile[]) {
    this.codebase = new Codebase(files);
    this.links = new NameLinks(this.codebase);
  }

  prepare(frames: { file: string; line: number }[]): SearchedCode {
    const { codebase, links } = this;
    const stack = frames.flatMap(({ file, line }) => codebase.findLine(file, line) ?? []);
    return getOrCreate(this.byStack, stack.join(), () => {
      const path = new RequestPath(codebase, links, stack);
      return { codebase, links, path, display: new DisplayCode(codebase, links, path) };
    });
  }
}

export class SourceLocator {
  private readonly folder: string;
  private readonly own: OwnSource;
  private readonly ownFiles: SearchedFiles;
  private allFiles: SearchedFiles | undefined;

  /** `skipped` are files that must not be searched, such as the log itself. */
  constructor(folder: string, skipped: string[] = []) {
    this.folder = realpathSync(folder);
    this.own = readOwnSource(this.folder, new Set(skipped));
    this.ownFiles = new SearchedFiles(this.own.files);
  }

  get isComplete(): boolean {
    return this.own.isComplete;
  }

  rank(edit: SoughtEdit): { codebase: Codebase; ranked: RankedLine[] } {
    const frames = (edit.origin?.frames ?? []).map(({ file, line }) => ({
      file: toPosixPath(relative(this.folder, file)),
      line,
    }));
    const ranked = rankLines(this.ownFiles.prepare(frames), edit);
    const best = ranked[0];
    const isConvincing = best && best.score >= CONVINCING_SCORE && best.support;
    const files = isConvincing ? this.ownFiles : this.addLibraries(edit);
    return { codebase: files.codebase, ranked: files === this.ownFiles ? ranked : rankLines(files.prepare(frames), edit) };
  }

  locate(edit: SoughtEdit, mask: (text: string) => string): SourceLead[] {
    const { codebase, ranked } = this.rank(edit);
    return pickBest(codebase, ranked).map((line) => describeLead(codebase, line, mask));
  }

  private addLibraries({ origin }: SoughtEdit): SearchedFiles {
    if (this.allFiles) return this.allFiles;
    const { folder, own } = this;
    const packageFolders = own.files.flatMap(({ path, role }) =>
      /(?:^|\/)package\.json$/.test(path) && role !== "test" ? dirname(join(folder, path)) : [],
    );
    const stackFiles = origin?.frames.map(({ file }) => file) ?? [];
    const files = readLibrarySource(folder, findLibraries({ folder, packageFolders, stackFiles }));
    this.allFiles = files.length === 0 ? this.ownFiles : new SearchedFiles([...own.files, ...files]);
    return this.allFiles;
  }
}
