import { buildArrayText, buildObjectText } from "@/lib/json/text";

/**
 * Translates the text that Python prints for an object of Anthropic's SDK into JSON. A tracer that calls `json.dumps` with
 * `default=str` logs each replayed block of a reply in that form:
 *
 *     TextBlock(citations=None, text='It\'s here.', type='text')     {"citations":null,"text":"It's here.","type":"text"}
 *
 * Invariant: the result is exact, or there is none. Numbers keep their digits, and nothing is evaluated.
 */

const MAX_DEPTH = 200;

const OBJECT_START = /[A-Z]\w{0,100}(?:\[[\w~., ]{0,200}\])?\(/y;
const FIELD_NAME = /\w+=/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d+)?/y;
const CONSTANT = /None|True|False/y;
const CONSTANTS: Record<string, string> = { None: "null", True: "true", False: "false" };
const ESCAPE = /\\(x[\da-f]{2}|u[\da-f]{4}|U(?:000[\da-f]|0010)[\da-f]{4}|.)/gs;
const CONTROL_CHARACTERS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

function decodeEscape(_: string, code: string): string {
  return code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (CONTROL_CHARACTERS[code] ?? code);
}

/** Each method returns JSON text, or null if the text at the current position is not what the method reads. */
class ReprParser {
  private at = 0;

  constructor(private readonly text: string) {}

  readWholeObject(): string | null {
    const object = this.match(OBJECT_START) && this.readFields(0);
    return this.at === this.text.length ? object : null;
  }

  private readValue(depth: number): string | null {
    if (depth > MAX_DEPTH) return null;
    if (this.match(OBJECT_START)) return this.readFields(depth + 1);
    if (this.skip("{")) return this.readMembers("}", () => this.readDictKey(), depth + 1);
    if (this.skip("[")) {
      const items = this.readList("]", () => this.readValue(depth + 1));
      return items && buildArrayText(items);
    }
    const constant = this.match(CONSTANT);
    if (constant) return CONSTANTS[constant] ?? null;
    const string = this.readString();
    return string === null ? this.match(NUMBER) : JSON.stringify(string);
  }

  private readFields(depth: number): string | null {
    return this.readMembers(")", () => this.match(FIELD_NAME)?.slice(0, -1) ?? null, depth);
  }

  private readDictKey(): string | null {
    const key = this.readString();
    return this.skip(": ") ? key : null;
  }

  private readMembers(closer: string, readKey: () => string | null, depth: number): string | null {
    const members = this.readList(closer, () => {
      const key = readKey();
      const value = key === null ? null : this.readValue(depth);
      return key === null || value === null ? null : ([key, value] as const);
    });
    return members && buildObjectText(members);
  }

  private readList<Item>(closer: string, readItem: () => Item | null): Item[] | null {
    const items: Item[] = [];
    while (!this.skip(closer)) {
      const item = items.length === 0 || this.skip(", ") ? readItem() : null;
      if (item === null) return null;
      items.push(item);
    }
    return items;
  }

  /** Returns the string's value, not its JSON text. */
  private readString(): string | null {
    const { text, at: start } = this;
    const quote = text[start];
    if (quote !== "'" && quote !== '"') return null;
    let end = start + 1;
    while (end < text.length && text[end] !== quote) end += text[end] === "\\" ? 2 : 1;
    if (end >= text.length) return null;
    this.at = end + 1;
    return text.slice(start + 1, end).replace(ESCAPE, decodeEscape);
  }

  private match(pattern: RegExp): string | null {
    pattern.lastIndex = this.at;
    const matched = pattern.exec(this.text)?.[0] ?? null;
    this.at += matched?.length ?? 0;
    return matched;
  }

  private skip(literal: string): boolean {
    const isNext = this.text.startsWith(literal, this.at);
    if (isNext) this.at += literal.length;
    return isNext;
  }
}

/** Returns null unless the whole text is one object whose fields hold only JSON values and other such objects. */
export function translateRepr(text: string): string | null {
  return new ReprParser(text).readWholeObject();
}
