import { getOrCreate } from "@/lib/base/maps";
import type { SourceFile } from "../files/source-file";
import { type Definition, type FileOutline, outlineFile, readDefinition } from "./outline";

/** All the lines of some files, with an index of their words. Whatever else is known of a line is worked out when it is asked for. */

/** A line's position among the lines of all files. Neighbours in a file have neighbouring ids. */
export type LineId = number;

/** A function, or else a statement at the top of a file or class. */
export interface CodeUnit {
  first: LineId;
  last: LineId;
  name: string | undefined;
  /** The class or module that it is a member of. */
  owner: string | undefined;
}

/** A name, a number, a word in a script with spaces, or one character of a script without. */
const WORD = /[A-Za-z_]\w*|\d{2,}|[\u00c0-\u1fff]+|[\u2000-\uffff]/g;

/** Turns `\n` and `\t` into spaces, so that their letters do not run into the next word. Positions do not change. */
export const blankEscapes = (line: string): string => line.replace(/\\[nrt]/g, "  ");

export const listWords = (text: string): string[] => text.match(WORD) ?? [];
export const matchWords = (text: string): RegExpExecArray[] => [...text.matchAll(WORD)];

/** `keepLastTurns(MAX_TURNS)` becomes `keep last turns(max turns)`, so that one pattern fits every style of naming. */
export function spellOutNames(code: string): string {
  return code
    .replace(/([a-z\d])(?=[A-Z])/g, "$1 ")
    .replaceAll("_", " ")
    .toLowerCase();
}

export const dropStrings = (code: string): string => code.replace(/"[^"]*"/g, "");

export const listRange = (first: LineId, last: LineId): LineId[] =>
  Array.from({ length: last - first + 1 }, (_, offset) => first + offset);

/** How many members of an ascending list are below a value. */
function countBelow(ascending: number[], value: number): number {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((ascending[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

interface IndexedFile {
  file: SourceFile;
  firstId: LineId;
  outline?: FileOutline;
}

export class Codebase {
  private readonly texts: string[] = [];
  private readonly filesOfLines: IndexedFile[] = [];
  private readonly filesByPath = new Map<string, IndexedFile>();
  private readonly linesByWord = new Map<string, LineId[]>();
  private readonly definitions = new Map<LineId, Definition | null>();
  private readonly units = new Map<LineId, CodeUnit>();
  private readonly unitsByLine = new Map<LineId, CodeUnit>();
  private readonly spelledLines: (string | undefined)[] = [];

  constructor(readonly files: SourceFile[]) {
    for (const file of files) {
      const indexed = { file, firstId: this.texts.length };
      this.filesByPath.set(file.path, indexed);
      for (const line of file.lines) this.addLine(line, indexed);
    }
  }

  get lineCount(): number {
    return this.texts.length;
  }

  getText(id: LineId): string {
    return this.texts[id] ?? "";
  }

  /** The line as patterns read it: see `spellOutNames`. */
  getSpelledText(id: LineId): string {
    this.spelledLines[id] ??= spellOutNames(this.getText(id).trim().slice(0, 300));
    return this.spelledLines[id];
  }

  getFile(id: LineId): SourceFile {
    return this.getIndexedFile(id).file;
  }

  /** Counts from 1. */
  getLineNumber(id: LineId): number {
    return id - this.getIndexedFile(id).firstId + 1;
  }

  findLine(path: string, lineNumber: number): LineId | undefined {
    const indexed = this.filesByPath.get(path);
    return indexed?.file.lines[lineNumber - 1] === undefined ? undefined : indexed.firstId + lineNumber - 1;
  }

  listLinesOf({ path, lines }: SourceFile): LineId[] {
    const firstId = this.filesByPath.get(path)?.firstId ?? 0;
    return listRange(firstId, firstId + lines.length - 1);
  }

  findWord(word: string): LineId[] {
    return this.linesByWord.get(word) ?? [];
  }

  /** The lines from `first` to `last` that have a word. */
  findWordBetween(word: string, first: LineId, last: LineId): LineId[] {
    const ids = this.findWord(word);
    return ids.slice(countBelow(ids, first), countBelow(ids, last + 1));
  }

  /** The lines that have a word which `test` matches. */
  findWordsLike(test: RegExp): LineId[] {
    const ids = new Set<LineId>();
    for (const [word, lines] of this.linesByWord) if (test.test(word)) for (const id of lines) ids.add(id);
    return [...ids];
  }

  isComment(id: LineId): boolean {
    return this.getOutline(id).isComment[this.getLineNumber(id) - 1] ?? false;
  }

  isInString(id: LineId): boolean {
    return this.getOutline(id).isInString[this.getLineNumber(id) - 1] ?? false;
  }

  /** Whether the line is a statement of a program, as opposed to a comment or text. */
  isCode(id: LineId): boolean {
    return this.getFile(id).isProgram && !this.isComment(id) && !this.isInString(id);
  }

  getParent(id: LineId): LineId | undefined {
    const parent = this.getOutline(id).parents[this.getLineNumber(id) - 1] ?? -1;
    return parent < 0 ? undefined : this.getIndexedFile(id).firstId + parent;
  }

  /** The line itself, and then each line that encloses it, from the inside out. */
  listEnclosing(id: LineId): LineId[] {
    const enclosing: LineId[] = [];
    for (let line: LineId | undefined = id; line !== undefined; line = this.getParent(line)) enclosing.push(line);
    return enclosing;
  }

  getDefinition(id: LineId): Definition | null {
    const read = (): Definition | null =>
      this.isComment(id) || this.isInString(id) ? null : (readDefinition(this.getText(id), this.getFile(id).isProgram) ?? null);
    return getOrCreate(this.definitions, id, read);
  }

  getUnit(id: LineId): CodeUnit {
    return getOrCreate(this.unitsByLine, id, () => this.findUnit(id));
  }

  /** The last line that a line encloses, or the line itself. */
  findLastEnclosed(id: LineId): LineId {
    let last = id;
    while (last + 1 < this.lineCount && (this.getParent(last + 1) ?? -1) >= id) last++;
    return last;
  }

  private findUnit(id: LineId): CodeUnit {
    const enclosing = this.listEnclosing(id);
    const types = enclosing.map((line) => this.getDefinition(line)?.type);
    const owner = enclosing[types.indexOf("class")];
    const statement = owner === undefined ? enclosing.at(-1) : enclosing[types.indexOf("class") - 1];
    const first = enclosing[types.indexOf("function")] ?? statement ?? id;
    return getOrCreate(this.units, first, () => ({
      first,
      last: this.findLastEnclosed(first),
      name: this.getDefinition(first)?.name,
      owner: owner === undefined ? undefined : this.getDefinition(owner)?.name,
    }));
  }

  private addLine(line: string, indexed: IndexedFile): void {
    const id = this.texts.length;
    this.texts.push(line);
    this.filesOfLines.push(indexed);
    this.spelledLines.push(undefined);
    for (const word of listWords(blankEscapes(line))) {
      const ids = this.linesByWord.get(word);
      if (!ids) this.linesByWord.set(word, [id]);
      else if (ids.at(-1) !== id) ids.push(id);
    }
  }

  private getIndexedFile(id: LineId): IndexedFile {
    return this.filesOfLines[id] as IndexedFile;
  }

  private getOutline(id: LineId): FileOutline {
    const indexed = this.getIndexedFile(id);
    indexed.outline ??= outlineFile(indexed.file);
    return indexed.outline;
  }
}
