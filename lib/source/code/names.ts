import { basename, dirname } from "node:path";
import { getOrCreate } from "@/lib/base/maps";
import type { SourceFile } from "../files/source-file";
import { type Codebase, type LineId, listWords } from "./codebase";

/**
 * Connects the definition of a name with its uses, by spelling alone. A name such as `render` may be defined many times, so each
 * connection has a certainty from 0 to 1: high within a file, or if the using file also names the defining file or class.
 */

export interface NameLink {
  line: LineId;
  certainty: number;
}

/** A word on more lines than this is too common to lead beyond its own file, and the files that name that file. */
const MAX_LINES_OF_NAME = 300;
const MAX_LINES_OF_STEM = 40;

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/g;
const IMPORT =
  /^\s*(?:import\b|from \S+ import\b|use\b|using\b|alias\b|require\b|export \{|module\.exports = \{)|\brequire(?:_relative)?[ (]/;
const SETS_MEMBER = /(?:\b(?:self|this)(?:\.|->)|@)\w+\s*(?::[^=]+)?=/;
/** A file with one of these names is known by its folder. */
const INDEX_STEM = /^(?:index|__init__|mod|lib|main)$/;

/** `prompts/bench.md.j2` is `bench`. */
export function getFileStem({ path }: SourceFile): string {
  const stem = basename(path).replace(/\..*/, "");
  return INDEX_STEM.test(stem) ? basename(dirname(path)) : stem;
}

/** `document_column.rb` holds `DocumentColumn`, and both become `documentcolumn`. */
const squash = (text: string): string => text.toLowerCase().replace(/[_-]/g, "");

/** A string with a space is a sentence, of which only the interpolated parts are code. One without may be a key. */
function dropSentences(code: string): string {
  const keepInterpolated = (text: string): string => (text.match(/\{[^{}]*\}|\$\w+|\\\([^)]*\)/g) ?? []).join(" ");
  return code.replace(STRING, (text) => (text.includes(" ") ? keepInterpolated(text) : text));
}

export class NameLinks {
  private readonly usedNames = new Map<LineId, string[]>();
  private readonly sharedDefinitions = new Map<string, LineId[]>();
  private readonly definitionsByFile = new Map<SourceFile, Map<string, NameLink[]>>();
  private readonly uses = new Map<LineId, NameLink[]>();
  private readonly wordsByFile = new Map<SourceFile, Set<string>>();

  constructor(private readonly codebase: Codebase) {}

  /** The names that a line uses. A comment and an import use none. */
  listUsedNames(id: LineId): string[] {
    return getOrCreate(this.usedNames, id, () => {
      const { codebase } = this;
      const text = codebase.getText(id);
      if (codebase.isComment(id) || IMPORT.test(text)) return [];
      const names = listWords(dropSentences(codebase.isInString(id) ? `" ${text.replaceAll('"', " ")}"` : text));
      const definedAt = names.indexOf(codebase.getDefinition(id)?.name ?? "");
      return names.filter((_, index) => index !== definedAt);
    });
  }

  /** The variables of the line's own function that `name` may stand for. */
  findLocalDefinitions(name: string, use: LineId): LineId[] {
    const { codebase } = this;
    const earlier = codebase.findWordBetween(name, codebase.getUnit(use).first + 1, use - 1);
    return earlier.filter((id) => codebase.getDefinition(id)?.name === name && this.isLocal(id));
  }

  /** The definitions that `name` may stand for at a line. */
  findDefinitions(name: string, use: LineId): NameLink[] {
    const file = this.codebase.getFile(use);
    const known = getOrCreate(this.definitionsByFile, file, () => new Map<string, NameLink[]>());
    const shared = getOrCreate(known, name, () => {
      const links = this.listSharedDefinitions(name, use).map((line) => ({ line, certainty: this.rateLink(line, use, name) }));
      const best = Math.max(0, ...links.map(({ certainty }) => certainty));
      return links.filter(({ certainty }) => certainty > 0 && certainty >= best - 0.15);
    });
    return [...this.findLocalDefinitions(name, use).map((line) => ({ line, certainty: 1 })), ...shared];
  }

  /** The lines of code that use the name which a line defines. */
  findUses(definition: LineId): NameLink[] {
    return getOrCreate(this.uses, definition, () => {
      const defined = this.codebase.getDefinition(definition)?.name ?? "";
      // Other files know `module.exports` by the name of its file.
      const name = defined === "exports" ? getFileStem(this.codebase.getFile(definition)) : defined;
      const isLocal = this.isLocal(definition);
      const [firstWord = ""] = listWords(name);
      const mentions = isLocal
        ? this.codebase.findWordBetween(firstWord, definition + 1, this.codebase.getUnit(definition).last)
        : this.findMentions(name, definition);
      return mentions
        .filter((line) => line !== definition && this.listUsedNames(line).includes(firstWord))
        .map((line) => ({ line, certainty: isLocal ? 1 : this.rateLink(definition, line, name) }))
        .filter(({ certainty }) => certainty > 0);
    });
  }

  /** The lines of programs that have a name in them. It may have several words, as `read-only` has. */
  findMentions(name: string, near: LineId): LineId[] {
    const { codebase } = this;
    const [rarest = []] = listWords(name)
      .map((word) => this.findWordNear(word, near, true))
      .sort((a, b) => a.length - b.length);
    const hasName = (text: string): boolean => text.includes(name) && !IMPORT.test(text);
    return rarest.filter((id) => codebase.getFile(id).isProgram && hasName(codebase.getText(id)));
  }

  /** Whether any program imports a package, or a module of it. In JavaScript the import may end on a later line. */
  isImported(packageName: string): boolean {
    const { codebase } = this;
    const imports = (line: string): boolean =>
      line
        .split(/["'\s]/)
        .some((token) => token === packageName || [".", "/"].some((mark) => token.startsWith(packageName + mark)));
    return codebase
      .findWord(listWords(packageName).at(-1) ?? "")
      .some(
        (id) => codebase.isCode(id) && /\b(?:import|from|require)\b/.test(codebase.getText(id)) && imports(codebase.getText(id)),
      );
  }

  private findWordNear(word: string, near: LineId, withImporters: boolean): LineId[] {
    const ids = this.codebase.findWord(word);
    if (ids.length <= MAX_LINES_OF_NAME) return ids;
    const file = this.codebase.getFile(near);
    const linked = withImporters ? this.listImporters(file) : [];
    return [file, ...linked].flatMap((other) => {
      const first = this.codebase.findLine(other.path, 1) ?? 0;
      return this.codebase.findWordBetween(word, first, first + other.lines.length - 1);
    });
  }

  /** The other files that name a file, unless its name is so common that this means nothing. */
  private listImporters(file: SourceFile): SourceFile[] {
    const ids = this.codebase.findWord(getFileStem(file));
    const files = new Set(ids.length > MAX_LINES_OF_STEM ? [] : ids.map((id) => this.codebase.getFile(id)));
    return [...files].filter((other) => other !== file);
  }

  private isLocal(definition: LineId): boolean {
    const { codebase } = this;
    const { first } = codebase.getUnit(definition);
    const isInFunction = first !== definition && codebase.getDefinition(first)?.type === "function";
    return isInFunction && !SETS_MEMBER.test(codebase.getText(definition));
  }

  private listSharedDefinitions(name: string, near: LineId): LineId[] {
    const { codebase } = this;
    const list = (): LineId[] =>
      this.findWordNear(name, near, false).filter((id) => codebase.getDefinition(id)?.name === name && !this.isLocal(id));
    return codebase.findWord(name).length > MAX_LINES_OF_NAME ? list() : getOrCreate(this.sharedDefinitions, name, list);
  }

  private rateLink(definition: LineId, use: LineId, name: string): number {
    const file = this.codebase.getFile(definition);
    const userFile = this.codebase.getFile(use);
    if (file === userFile) return 1;
    const isTestHelper = file.role === "test" && userFile.role !== "test";
    if (isTestHelper || (userFile.dependency && !file.dependency)) return 0;
    const isNamed = [getFileStem(file), this.codebase.getUnit(definition).owner].some(
      (other) => other && this.mentions(userFile, other),
    );
    const rivals = this.listSharedDefinitions(name, definition).length;
    if (rivals <= 1) return isNamed ? 1 : 0.85;
    return isNamed ? 0.9 : Math.min(0.7, 1.4 / rivals);
  }

  private mentions(file: SourceFile, name: string): boolean {
    const words = getOrCreate(this.wordsByFile, file, () => new Set(listWords(squash(file.lines.join("\n")))));
    return words.has(squash(name));
  }
}
