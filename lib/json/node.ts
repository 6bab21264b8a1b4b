import { type JsonContext, Scanner } from "./scanner";
import { compactBytes, jsonBytes, unescapedBytes } from "./text";
import { COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE, skipSpace, stringEnd } from "./tokens";
import type { CachedValue } from "./value-cache";

const NO_MEMBERS: ReadonlyMap<string, JsonNode> = new Map();
const LETTER_N = 0x6e;

/**
 * A JSON value that is still bytes. It is opened only as far as it is asked about, and gives its exact text. Asking for
 * what is not there gives `ABSENT`, so paths need no checks. The bytes of a record are reused once it has been read:
 * keep what a node gives, never the node.
 */
export class JsonNode {
  private inner: JsonNode | undefined;
  private opened: ReadonlyMap<string, JsonNode> | undefined;

  constructor(
    private readonly scanner: Scanner | null,
    private readonly start: number,
    private readonly end: number,
  ) {}

  private get firstByte(): number | undefined {
    return this.scanner?.bytes[this.start];
  }

  /** Neither absent nor null. */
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

  /** What the fast path knows of a `messages` (one value an item), `system` or `tools` (one value in all). */
  get cached(): CachedValue[] | undefined {
    return this.scanner?.cached.get(this.start);
  }

  get(...path: string[]): JsonNode {
    return path.reduce<JsonNode>((node, key) => node.members().get(key) ?? ABSENT, this);
  }

  has(...keys: string[]): boolean {
    return keys.every((key) => this.members().has(key));
  }

  /** The first of these members that exists. */
  any(...keys: string[]): JsonNode {
    return keys.map((key) => this.get(key)).find((member) => member.exists) ?? ABSENT;
  }

  or(other: JsonNode): JsonNode {
    return this.exists ? this : other;
  }

  /** In their order. Of a repeated key the last value counts, as in JSON.parse. */
  members(): ReadonlyMap<string, JsonNode> {
    if (!this.scanner || !this.isObject) return NO_MEMBERS;
    if (this.opened) return this.opened;
    const { bytes } = this.scanner;
    const members = new Map<string, JsonNode>();
    for (let at = skipSpace(bytes, this.start + 1); at < this.end - 1; ) {
      const keyEnd = stringEnd(bytes, at);
      const value = this.child(this.scanner, skipSpace(bytes, skipSpace(bytes, keyEnd) + 1));
      members.set(stringAt(bytes, at, keyEnd), value);
      at = nextEntry(bytes, value.end);
    }
    this.opened = members;
    return members;
  }

  items(): JsonNode[] {
    const items: JsonNode[] = [];
    if (!this.scanner || !this.isArray) return items;
    for (let at = skipSpace(this.scanner.bytes, this.start + 1); at < this.end - 1; ) {
      const item = this.child(this.scanner, at);
      items.push(item);
      at = nextEntry(this.scanner.bytes, item.end);
    }
    return items;
  }

  /** The first item, without a look at the others. */
  first(): JsonNode {
    if (!this.scanner || !this.isArray) return ABSENT;
    const at = skipSpace(this.scanner.bytes, this.start + 1);
    return at < this.end - 1 ? this.child(this.scanner, at) : ABSENT;
  }

  string(): string | null {
    return this.scanner && this.isString ? stringAt(this.scanner.bytes, this.start, this.end) : null;
  }

  number(): number | null {
    const value = this.isObject || this.isArray || this.isString ? Number.NaN : Number(this.text());
    return Number.isFinite(value) ? value : null;
  }

  /** Exact but for layout. Undefined where the value is absent. */
  text(): string | undefined {
    return this.scanner ? compactBytes(this.scanner.bytes.subarray(this.start, this.end)).toString() : undefined;
  }

  /** The text of each member, to build a changed object from. */
  memberTexts(): Map<string, string | undefined> {
    return new Map([...this.members()].map(([key, value]) => [key, value.text()]));
  }

  /** The object or array that a string holds as JSON, even if encoded twice. Any other value is itself. */
  unquoted(): JsonNode {
    if (!this.scanner || !this.isString) return this;
    this.inner ??= parseJson(unescapedBytes(this.scanner.bytes, this.start, this.end), this.scanner.context).unquoted();
    return this.inner.isObject || this.inner.isArray ? this.inner : this;
  }

  private child(scanner: Scanner, start: number): JsonNode {
    return new JsonNode(scanner, start, scanner.endOf(start));
  }
}

export const ABSENT = new JsonNode(null, 0, 0);

function stringAt(bytes: Buffer, start: number, end: number): string {
  const raw = bytes.toString("utf8", start + 1, end - 1);
  return raw.includes("\\") ? JSON.parse(`"${raw}"`) : raw;
}

function nextEntry(bytes: Buffer, valueEnd: number): number {
  const at = skipSpace(bytes, valueEnd);
  return bytes[at] === COMMA ? skipSpace(bytes, at + 1) : at;
}

/** One whole object, array or string; `ABSENT` if the input is anything else. */
export function parseJson(json: Buffer | string, context: JsonContext): JsonNode {
  const bytes = typeof json === "string" ? jsonBytes(json) : json;
  const scanner = new Scanner(bytes, context);
  const start = skipSpace(bytes, 0);
  const end = scanner.scan(start, false);
  return end > 0 && skipSpace(bytes, end) === bytes.length ? new JsonNode(scanner, start, end) : ABSENT;
}
