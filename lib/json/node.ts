import { type JsonContext, Scanner } from "./scanner";
import { compactJson, encodeJsonText, unescapeString } from "./text";
import { COMMA, findStringEnd, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace } from "./tokens";
import type { CachedValue } from "./value-cache";

const NO_MEMBERS: ReadonlyMap<string, JsonNode> = new Map();
const LETTER_N = 0x6e;

/**
 * A lazy view of a JSON value inside a buffer. Only the parts that are asked for get parsed, and `text` keeps the key order and
 * the digits of numbers. A missing value is `ABSENT`, so `node.get("a", "b").string()` needs no null checks.
 *
 * The buffer is reused once a record has been read. Keep the strings and numbers that a node returns, and never the node.
 */
export class JsonNode {
  private unquotedNode: JsonNode | undefined;
  private parsedMembers: ReadonlyMap<string, JsonNode> | undefined;

  constructor(
    private readonly scanner: Scanner | null,
    private readonly start: number,
    private readonly end: number,
  ) {}

  private get firstByte(): number | undefined {
    return this.scanner?.bytes[this.start];
  }

  /** True unless the value is absent or null. */
  get exists(): boolean {
    return this.scanner !== null && this.firstByte !== LETTER_N;
  }

  get isObject(): boolean {
    return this.firstByte === OPEN_OBJECT;
  }

  get isArray(): boolean {
    return this.firstByte === OPEN_ARRAY;
  }

  get isString(): boolean {
    return this.firstByte === QUOTE;
  }

  /** The `ValueCache` entries for this value: one for each item of `messages`, or a single one for `system` or `tools`. */
  get cached(): CachedValue[] | undefined {
    return this.scanner?.cached.get(this.start);
  }

  get(...path: string[]): JsonNode {
    return path.reduce<JsonNode>((node, key) => node.members().get(key) ?? ABSENT, this);
  }

  /** Whether the object has all of these keys, even with a null value. */
  has(...keys: string[]): boolean {
    return keys.every((key) => this.members().has(key));
  }

  /** The value of the first of these keys that is present and not null. */
  any(...keys: string[]): JsonNode {
    return keys.map((key) => this.get(key)).find((member) => member.exists) ?? ABSENT;
  }

  or(other: JsonNode): JsonNode {
    return this.exists ? this : other;
  }

  /** An object's members in order. If a key is repeated, its last value wins, as in `JSON.parse`. */
  members(): ReadonlyMap<string, JsonNode> {
    if (!this.scanner || !this.isObject) return NO_MEMBERS;
    if (this.parsedMembers) return this.parsedMembers;
    const { bytes } = this.scanner;
    const members = new Map<string, JsonNode>();
    for (let at = skipSpace(bytes, this.start + 1); at < this.end - 1; ) {
      const keyEnd = findStringEnd(bytes, at);
      const value = this.readChild(this.scanner, skipSpace(bytes, skipSpace(bytes, keyEnd) + 1));
      members.set(decodeString(bytes, at, keyEnd), value);
      at = findNextEntry(bytes, value.end);
    }
    this.parsedMembers = members;
    return members;
  }

  items(): JsonNode[] {
    const items: JsonNode[] = [];
    if (!this.scanner || !this.isArray) return items;
    for (let at = skipSpace(this.scanner.bytes, this.start + 1); at < this.end - 1; ) {
      const item = this.readChild(this.scanner, at);
      items.push(item);
      at = findNextEntry(this.scanner.bytes, item.end);
    }
    return items;
  }

  /** A list's first item, found without scanning the others. */
  first(): JsonNode {
    if (!this.scanner || !this.isArray) return ABSENT;
    const at = skipSpace(this.scanner.bytes, this.start + 1);
    return at < this.end - 1 ? this.readChild(this.scanner, at) : ABSENT;
  }

  string(): string | null {
    return this.scanner && this.isString ? decodeString(this.scanner.bytes, this.start, this.end) : null;
  }

  number(): number | null {
    const value = this.isObject || this.isArray || this.isString ? Number.NaN : Number(this.text());
    return Number.isFinite(value) ? value : null;
  }

  /** The value's JSON text with white space and escapes normalised (`compactJson`). Undefined if the value is absent. */
  text(): string | undefined {
    return this.scanner ? compactJson(this.scanner.bytes.subarray(this.start, this.end)).toString() : undefined;
  }

  /** Each member's JSON text, in a new map that the caller can edit and pass to `buildObjectText`. */
  memberTexts(): Map<string, string | undefined> {
    return new Map([...this.members()].map(([key, value]) => [key, value.text()]));
  }

  /**
   * If this is a string that contains a JSON object or array, even encoded twice, returns that value. Otherwise returns this
   * node.
   */
  unquoted(): JsonNode {
    if (!this.scanner || !this.isString) return this;
    this.unquotedNode ??= parseJson(unescapeString(this.scanner.bytes, this.start, this.end), this.scanner.context).unquoted();
    return this.unquotedNode.isObject || this.unquotedNode.isArray ? this.unquotedNode : this;
  }

  private readChild(scanner: Scanner, start: number): JsonNode {
    return new JsonNode(scanner, start, scanner.findEnd(start));
  }
}

export const ABSENT = new JsonNode(null, 0, 0);

function decodeString(bytes: Buffer, start: number, end: number): string {
  const raw = bytes.toString("utf8", start + 1, end - 1);
  return raw.includes("\\") ? JSON.parse(`"${raw}"`) : raw;
}

function findNextEntry(bytes: Buffer, valueEnd: number): number {
  const at = skipSpace(bytes, valueEnd);
  return bytes[at] === COMMA ? skipSpace(bytes, at + 1) : at;
}

/** Validates one complete JSON object, array or string, and returns its node. Returns `ABSENT` for any other input. */
export function parseJson(json: Buffer | string, context: JsonContext): JsonNode {
  const bytes = typeof json === "string" ? encodeJsonText(json) : json;
  const scanner = new Scanner(bytes, context);
  const start = skipSpace(bytes, 0);
  const end = scanner.scan(start, false);
  return end > 0 && skipSpace(bytes, end) === bytes.length ? new JsonNode(scanner, start, end) : ABSENT;
}
