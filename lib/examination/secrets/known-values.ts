import { getOrCreate } from "@/lib/base/maps";
import type { TextRange } from "./key-shapes";

/**
 * Values are indexed by their first few characters. A value shorter than this is ignored, as it would match everywhere by
 * chance.
 */
const HEAD_LENGTH = 3;
/** A value shorter than this matches only as a whole word: for the secret `1234`, the text `012345` is not masked. */
const DISTINCTIVE_LENGTH = 8;
/** Our sentences shorten a long quotation and end it with this character. The start of a secret before it must be masked too. */
const ELLIPSIS = "…";

const isWordCharacter = (character: string | undefined): boolean => character !== undefined && /[a-z\d]/i.test(character);

/**
 * Finds given strings in a text. A log can have a secret for each conversation, so the search time must not grow with their
 * number.
 */
export class KnownValues {
  private readonly values = new Set<string>();
  private readonly lengthsByHead = new Map<string, Set<number>>();

  constructor(values: Iterable<string>) {
    for (const value of values) {
      this.add(value);
      // Tool results often hold JSON text, in which the value is escaped.
      this.add(JSON.stringify(value).slice(1, -1));
    }
  }

  findIn(text: string): TextRange[] {
    if (this.values.size === 0) return [];
    const ranges: TextRange[] = [];
    for (let start = 0; start + HEAD_LENGTH <= text.length; start++) {
      for (const length of this.lengthsByHead.get(text.slice(start, start + HEAD_LENGTH)) ?? []) {
        const end = this.findEnd(text, start, length);
        if (end !== null) ranges.push({ start, end });
      }
    }
    return ranges;
  }

  private add(value: string): void {
    if (value.length < HEAD_LENGTH) return;
    this.values.add(value);
    getOrCreate(this.lengthsByHead, value.slice(0, HEAD_LENGTH), () => new Set()).add(value.length);
  }

  /** If a value of this length begins at `start`, returns where it ends or where an ellipsis cuts it off. */
  private findEnd(text: string, start: number, length: number): number | null {
    const candidate = text.slice(start, start + length);
    if (this.values.has(candidate)) {
      const end = start + candidate.length;
      const isWholeWord = !isWordCharacter(text[start - 1]) && !isWordCharacter(text[end]);
      return isWholeWord || candidate.length >= DISTINCTIVE_LENGTH ? end : null;
    }
    const cut = candidate.indexOf(ELLIPSIS);
    if (cut <= HEAD_LENGTH) return null;
    const head = candidate.slice(0, cut);
    return [...this.values].some((value) => value.startsWith(head)) ? start + cut : null;
  }
}
