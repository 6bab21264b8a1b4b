import { remembered } from "./maps";

/**
 * JSON values in which equal parts are stored once. Every request repeats its history, and so do the answers about it.
 * An entry is a primitive, or a list or object whose members are the positions of other entries.
 */
export type Entry = string | number | boolean | null | number[] | Record<string, number>;

export class ValueTable {
  private readonly texts: string[] = [];
  /** By their own value, which spares writing most of them out; lists and objects by their text. */
  private readonly primitives = new Map<unknown, number>();
  private readonly composites = new Map<string, number>();
  /** The length of its JSON, and the number of values that were added, repeats included. */
  characters = 0;
  valuesSeen = 0;

  /** Gives the value's position. Fields that are undefined are left out, as in JSON. */
  add(value: unknown): number {
    this.valuesSeen++;
    if (typeof value !== "object" || value === null)
      return remembered(this.primitives, value ?? null, () => this.append(JSON.stringify(value ?? null)));
    const text = Array.isArray(value) ? `[${value.map((member) => this.add(member))}]` : `{${this.fieldsOf(value)}}`;
    return remembered(this.composites, text, () => this.append(text));
  }

  /** One entry a line, so that a person can search it before passing it on. */
  json(): string {
    return `[\n${this.texts.join(",\n")}\n]`;
  }

  private fieldsOf(value: object): string[] {
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    return fields.map(([key, member]) => `${JSON.stringify(key)}:${this.add(member)}`);
  }

  private append(text: string): number {
    this.characters += text.length + 2;
    return this.texts.push(text) - 1;
  }
}

export function valueAt(entries: Entry[], position: number): unknown {
  const entry = entries[position];
  if (typeof entry !== "object" || entry === null) return entry;
  if (Array.isArray(entry)) return entry.map((member) => valueAt(entries, member));
  return Object.fromEntries(Object.entries(entry).map(([key, member]) => [key, valueAt(entries, member)]));
}
