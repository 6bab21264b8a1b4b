import { getOrCreate } from "@/lib/base/maps";
import { JOINS_TEXT } from "../patterns/signs";
import { type Codebase, type CodeUnit, dropStrings, type LineId, listRange, spellOutNames } from "./codebase";
import type { NameLinks } from "./names";
import type { RequestPath } from "./request-path";

/**
 * Recognises code that turns a conversation into text for people. It is the commonest false lead, because it too takes the last
 * few messages, hides thinking and shortens results. A function is such code if it prints, or if all its callers print its result.
 */

const PRINTS = /\b(?:print(?:f|ln)?|puts|echo|console\.log|write ?line|stdout|send (?:mail|email))\b|<\/\w+>.*\bclass name\b/;
/** Any function may log what it does, so this marks only its own line. */
const LOGS = /\b(?:warn|stderr|console\.\w+|logger\.\w+|s?log\.(?:info|debug|warn\w*|error))\b/;
/** Builds a message or assigns to an object's member, which display code does not. */
const CHANGES_CONVERSATION =
  /\b(?:role|content|tool use id)\b["'\]]* ?(?::|=>|=)(?![=:])|^(?!(?:module\.)?exports)[\w$@ ]+(?:\.|->)[\w. ]+ = /;
const DISPLAY_NAME =
  /\b(?:ui|tui|gui|views?|components?|widgets?|pages|display\w*|print\w*|show|console|terminal|mail\w*|notif\w+|export\w*|dashboard|preview|audit|metrics|stats|telemetry|analytics|debug|logg\w+|admin|presenter|viewer|html|markdown|title|interactive)\b/;

const MAX_LINES_READ = 60;
const MAX_SMALL_LINES = 40;
const MAX_CALLER_DEPTH = 3;

export class DisplayCode {
  private readonly shown = new Map<CodeUnit, boolean>();
  private readonly flattening = new Map<CodeUnit, boolean>();

  constructor(
    private readonly codebase: Codebase,
    private readonly links: NameLinks,
    private readonly path: RequestPath,
    /** Among many screens, some assign to something. Their names are then the better sign. */
    private readonly isCrowded: boolean,
  ) {}

  prints(line: LineId): boolean {
    return this.says(line, PRINTS) || this.says(line, LOGS);
  }

  /** Whether the function's work ends on a screen or in a log. The agent's loop may print too, and is never display code. */
  isShown(unit: CodeUnit, depth = 0): boolean {
    if (this.path.isCaller(unit)) return false;
    return getOrCreate(this.shown, unit, () => {
      if (this.has(unit, CHANGES_CONVERSATION)) return false;
      if (this.isSmall(unit) && this.listLines(unit).some((line) => this.says(line, PRINTS))) return true;
      const uses = depth < MAX_CALLER_DEPTH ? this.listUses(unit) : [];
      return uses.length > 0 && uses.every((line) => this.prints(line) || this.isShown(this.codebase.getUnit(line), depth + 1));
    });
  }

  /** Whether the function, its class or its file has a name such as `mailer`, and nothing in the function says otherwise. */
  isNamedForDisplay(unit: CodeUnit): boolean {
    const path = this.codebase.getFile(unit.first).path.replace(/.*(?:node_modules|-packages)\//, "");
    const words = spellOutNames(`${unit.name ?? ""} ${unit.owner ?? ""} ${path}`);
    const isAtWork = (): boolean => this.path.isCaller(unit) || (!this.isCrowded && this.has(unit, CHANGES_CONVERSATION));
    return DISPLAY_NAME.test(words) && !/prompt/i.test(path) && !isAtWork();
  }

  /** Whether the function, or else every caller of it, makes one string and no message. An edit of the history makes messages. */
  makesText(unit: CodeUnit, depth = 0): boolean {
    if (this.path.isCaller(unit)) return false;
    return getOrCreate(this.flattening, unit, () => {
      if (this.has(unit, CHANGES_CONVERSATION)) return false;
      if (this.isSmall(unit) && this.has(unit, JOINS_TEXT)) return true;
      const uses = depth < MAX_CALLER_DEPTH ? this.listUses(unit) : [];
      return uses.length > 0 && uses.every((line) => this.makesText(this.codebase.getUnit(line), depth + 1));
    });
  }

  /** A long function does many things, so one of its lines does not show what it is for. */
  private isSmall({ first, last }: CodeUnit): boolean {
    return last - first < MAX_SMALL_LINES;
  }

  private says(line: LineId, sign: RegExp): boolean {
    return this.codebase.isCode(line) && sign.test(dropStrings(this.codebase.getSpelledText(line)));
  }

  private has(unit: CodeUnit, sign: RegExp): boolean {
    return this.listLines(unit).some((line) => sign.test(this.codebase.getSpelledText(line)) && this.codebase.isCode(line));
  }

  private listLines({ first, last }: CodeUnit): LineId[] {
    return listRange(first, Math.min(last, first + MAX_LINES_READ));
  }

  private listUses({ first, last }: CodeUnit): LineId[] {
    if (this.codebase.getDefinition(first)?.type !== "function") return [];
    const uses = this.links
      .findUses(first)
      .filter(({ line }) => (line < first || line > last) && this.codebase.getFile(line).role !== "test");
    const best = Math.max(0, ...uses.map(({ certainty }) => certainty));
    return uses.filter(({ certainty }) => certainty >= best - 0.3).map(({ line }) => line);
  }
}
