import { basename, dirname } from "node:path";
import { getOrCreate } from "@/lib/base/maps";
import type { SourceFile } from "../files/source-file";
import { type Codebase, type LineId, listWords, spellOutNames } from "./codebase";

/**
 * Connects the definition of a name with its uses, by spelling alone. A name such as `render` may be defined many times, so each
 * connection has a certainty from 0 to 1: high within a file, or if the using file also names the defining file or class.
 */

export interface NameLink {
  line: LineId;
  certainty: number;
}

/** A word on more lines than this is too common to lead anywhere. */
const MAX_LINES_OF_NAME = 1500;

const STRING = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/g;
const IMPORT =
  /^\s*(?:import\b|from \S+ import\b|use\b|using\b|alias\b|require\b|export \{|module\.exports\b)|\brequire(?:_relative)?[ (]/;
/** `prompts/bench.md.j2` is `bench`. A file with one of these names is known by its folder. */
const INDEX_STEM = /^(?:index|__init__|mod|lib|main)$/;

export function getFileStem({ path }: SourceFile): string {
  const stem = basename(path).replace(/\..*/, "");
  return INDEX_STEM.test(stem) ? basename(dirname(path)) : stem;
}

const squash = (name: string): string => spellOutNames(name).replace(/[\s-]/g, "");

/** A string with a space is a sentence, of which only the interpolated parts are code. One without may be a key. */
function dropSentences(code: string): string {
  return code.replace(STRING, (text) =>
    text.includes(" ") ? (text.match(/\{[^{}]*\}|\$\w+|\\\([^)]*\)/g) ?? []).join(" ") : text,
  );
}

export class NameLinks {
  private readonly definitions = new Map<string, LineId[]>();
  private readonly squashedTexts = new Map<SourceFile, string>();

  constructor(private readonly codebase: Codebase) {}

  /** The names that a line uses. A comment and an import use none. */
  listUsedNames(id: LineId): string[] {
    const { codebase } = this;
    const text = codebase.getText(id);
    if (codebase.isComment(id) || IMPORT.test(text)) return [];
    const names = listWords(dropSentences(codebase.isInString(id) ? `" ${text.replaceAll('"', " ")}"` : text));
    const defined = codebase.getDefinition(id)?.name;
    const definedAt = defined === undefined ? -1 : names.indexOf(defined);
    return names.filter((_, index) => index !== definedAt);
  }

  /** The definitions that `name` may stand for at a line. */
  findDefinitions(name: string, use: LineId): NameLink[] {
    const links = this.listDefinitions(name).map((line) => ({ line, certainty: this.rateLink(line, use, name) }));
    const best = Math.max(0, ...links.map(({ certainty }) => certainty));
    return links.filter(({ certainty }) => certainty > 0 && certainty >= best - 0.15);
  }

  /** The lines of code that use the name which a line defines. */
  findUses(definition: LineId): NameLink[] {
    const name = this.codebase.getDefinition(definition)?.name ?? "";
    return this.findMentions(name).flatMap((line) => {
      const certainty = this.rateLink(definition, line, name);
      const isUse =
        certainty > 0 && line !== definition && listWords(name).every((word) => this.listUsedNames(line).includes(word));
      return isUse ? { line, certainty } : [];
    });
  }

  /** The lines of programs that have a name in them. It may have several words, as `read-only` has. */
  findMentions(name: string): LineId[] {
    const { codebase } = this;
    const [rarest = []] = listWords(name)
      .map((word) => codebase.findWord(word))
      .sort((a, b) => a.length - b.length);
    if (rarest.length > MAX_LINES_OF_NAME) return [];
    return rarest.filter(
      (id) => codebase.getFile(id).isProgram && codebase.getText(id).includes(name) && !IMPORT.test(codebase.getText(id)),
    );
  }

  private listDefinitions(name: string): LineId[] {
    return getOrCreate(this.definitions, name, () => {
      const ids = this.codebase.findWord(name);
      return ids.length > MAX_LINES_OF_NAME ? [] : ids.filter((id) => this.codebase.getDefinition(id)?.name === name);
    });
  }

  private rateLink(definition: LineId, use: LineId, name: string): number {
    const { codebase } = this;
    const file = codebase.getFile(definition);
    const userFile = codebase.getFile(use);
    if (file.role === "test" && userFile.role !== "test") return 0;
    const unit = codebase.getUnit(definition);
    const isInFunction = unit.first !== definition && codebase.getDefinition(unit.first)?.type === "function";
    const isMember = /(?:\b(?:self|this)(?:\.|->)|@)\w+\s*=/.test(codebase.getText(definition));
    if (isInFunction && !isMember) return use > definition && use <= unit.last ? 1 : 0;
    if (file === userFile) return 1;
    const isNamed = [getFileStem(file), unit.owner].some((other) => other && this.mentions(userFile, other));
    const rivals = this.listDefinitions(name).filter(
      (id) => codebase.getUnit(id).first === id || !codebase.getFile(id).isProgram,
    );
    if (rivals.length <= 1) return isNamed ? 1 : 0.85;
    return isNamed ? 0.9 : Math.min(0.7, 1.4 / rivals.length);
  }

  private mentions(file: SourceFile, name: string): boolean {
    const text = getOrCreate(this.squashedTexts, file, () => file.lines.join("\n").toLowerCase().replace(/[_-]/g, ""));
    return text.includes(squash(name));
  }
}
