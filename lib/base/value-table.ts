import { getOrCreate } from "./maps";

/** A primitive, or an array or object whose members are the positions of other entries in the table. */
export type ValueTableEntry = string | number | boolean | null | number[] | Record<string, number>;

/**
 * Deduplicates JSON values for the report file, in which every request would otherwise repeat its history. Equal parts are
 * stored once: adding `{ a: "x", b: ["x"] }` gives the entries `"x"`, `[0]` and `{"a":0,"b":1}`, and returns position 2.
 */
export class ValueTable {
  private readonly texts: string[] = [];
  /** Positions by value for primitives, which avoids serialising a repeat, and by entry text for arrays and objects. */
  private readonly primitives = new Map<unknown, number>();
  private readonly composites = new Map<string, number>();
  /** The length of the table as JSON. */
  characters = 0;
  /** The number of values added so far, counting nested values and repeats. */
  valuesSeen = 0;

  /** Adds a value and returns its position. Undefined fields are left out, as in JSON. */
  add(value: unknown): number {
    this.valuesSeen++;
    if (typeof value !== "object" || value === null)
      return getOrCreate(this.primitives, value ?? null, () => this.append(JSON.stringify(value ?? null)));
    const text = Array.isArray(value) ? `[${value.map((member) => this.add(member))}]` : `{${this.addFields(value)}}`;
    return getOrCreate(this.composites, text, () => this.append(text));
  }

  /** Writes one entry a line, so that a person can search a report file before sharing it. */
  serialise(): string {
    return `[\n${this.texts.join(",\n")}\n]`;
  }

  private addFields(value: object): string[] {
    const fields = Object.entries(value).filter(([, member]) => member !== undefined);
    return fields.map(([key, member]) => `${JSON.stringify(key)}:${this.add(member)}`);
  }

  private append(text: string): number {
    this.characters += text.length + 2;
    return this.texts.push(text) - 1;
  }
}

/** Rebuilds the value that `ValueTable.add` stored at this position. */
export function readValueAt(entries: ValueTableEntry[], position: number): unknown {
  const entry = entries[position];
  if (typeof entry !== "object" || entry === null) return entry;
  if (Array.isArray(entry)) return entry.map((member) => readValueAt(entries, member));
  return Object.fromEntries(Object.entries(entry).map(([key, member]) => [key, readValueAt(entries, member)]));
}
