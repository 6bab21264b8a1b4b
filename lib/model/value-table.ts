import { remembered } from "./maps";

/**
 * JSON values in which equal parts are stored once. Every request repeats its history, and so do the answers about it.
 * An entry is a primitive, or a list or object whose members are the positions of other entries.
 */
export type Entry = string | number | boolean | null | number[] | Record<string, number>;

export class ValueTable {
  private readonly positions = new Map<string, number>();
  /** The length of its JSON, and the number of values that were added, repeats included. */
  characters = 0;
  valuesSeen = 0;

  /** Gives the value's position. Fields that are undefined are left out, as in JSON. */
  add(value: unknown): number {
    this.valuesSeen++;
    const text = JSON.stringify(this.entryOf(value));
    return remembered(this.positions, text, () => {
      this.characters += text.length + 1;
      return this.positions.size;
    });
  }

  /** One entry a line, so that a person can search it before passing it on. */
  json(): string {
    return `[\n${[...this.positions.keys()].join(",\n")}\n]`;
  }

  private entryOf(value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value ?? null;
    if (Array.isArray(value)) return value.map((member) => this.add(member));
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    return Object.fromEntries(fields.map(([key, member]) => [key, this.add(member)]));
  }
}

export function valueAt(entries: Entry[], position: number): unknown {
  const entry = entries[position];
  if (typeof entry !== "object" || entry === null) return entry;
  if (Array.isArray(entry)) return entry.map((member) => valueAt(entries, member));
  return Object.fromEntries(Object.entries(entry).map(([key, member]) => [key, valueAt(entries, member)]));
}
