import { LRUCache } from "lru-cache";
import { hashOf } from "@/lib/base/hash";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { remembered } from "@/lib/base/maps";
import { maskPath } from "@/lib/credentials/headers-and-urls";
import { SECRET_MASK_START } from "@/lib/log/masks";
import { findKeyShapes, type TextRange } from "./key-shapes";
import { KnownValues } from "./known-values";
import { findNamedValues, isPlaceholder, namesSecret } from "./named-values";

/**
 * A secret in a prompt is content. It is stored and judged as it is, because a mask would invent or hide an edit. This is the
 * one place that masks it on the way out: `password=hunter2` becomes `password=[secret 3f9a]`. Equal values get equal masks, so
 * a diff still shows that a key changed.
 *
 * Half of a key matches no pattern. So whatever cuts or splits content (a diff, a title, a transcript) first passes it through
 * `text` or `content`. Every finished answer then passes through `answer`, which covers all other strings, and new fields too.
 */
export interface SecretMask {
  text(text: string): string;
  /** For JSON from the log, where a key such as `password` makes its value a secret. */
  content<Value extends Json>(value: Value): Value;
  /** For our own plain data. Parts without a secret are not copied. */
  answer<Answer>(answer: Answer): Answer;
}

export const NO_MASK: SecretMask = { text: (text) => text, content: (value) => value, answer: (answer) => answer };

const CACHED_CHARACTERS = 4_000_000;

/** Fields of answers that are left alone: our ids and recipes, and a diff or a request's body, which `content` has masked. */
const UNMASKED_FIELDS = new Set(["id", "conversation", "recipes", "segments", "body"]);
/** These fields hold a word that programs compare. A password that happens to be `break` must not hide a severity. */
const VOCABULARY_FIELDS = new Set(
  "status cause kind severity verdict fate reported part reason effort role type do madeBy framework enforcement".split(" "),
);
const isVocabulary = (field: string, text: string): boolean => VOCABULARY_FIELDS.has(field) && /^[a-z_]+$/.test(text);

/** In JSON text, the `n` of an escaped line feed would join the next word. Spaces keep every position. */
const blankEscapes = (text: string): string => text.replace(/\\[nrt]/g, "  ");

/** The secrets that a text shows by itself, by their shape or by their name. */
export function findSecrets(text: string): TextRange[] {
  const plain = blankEscapes(text);
  return [...findKeyShapes(plain), ...findNamedValues(plain)];
}

function mergeOverlapping(ranges: TextRange[]): TextRange[] {
  const merged: TextRange[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

const EARLIER_MASK = /\[secret [\da-f]{4}\]/g;

/** Keeps a second pass from masking the digits of a mask. */
function outsideMasks(ranges: TextRange[], text: string): TextRange[] {
  const starts = new Set([...text.matchAll(EARLIER_MASK)].map(({ index }) => index));
  const isInside = ({ start }: TextRange): boolean => starts.has(start - 1) || starts.has(start - SECRET_MASK_START.length);
  return ranges.filter((range) => !isInside(range));
}

/** An image's source has the same type, and no name. */
const isMcpServer = ({ type, name }: JsonObject): boolean => type === "url" && name !== undefined;

export class LogMask implements SecretMask {
  private readonly known: KnownValues;
  /** Every request repeats its history, and every finding its advice. */
  private readonly masked = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (masked, text) => masked.length + text.length + 50,
  });

  /** `secrets` are masked wherever they stand. `salt` keeps a reader from testing guesses of a weak password against its mask. */
  constructor(
    secrets: Iterable<string>,
    private readonly salt: string,
  ) {
    this.known = new KnownValues(secrets);
  }

  text(text: string): string {
    return remembered<string, string>(this.masked, text, () => {
      const ranges = [...findSecrets(text), ...this.known.findIn(text), ...this.findAfterEscapes(text)];
      let masked = "";
      let position = 0;
      for (const { start, end } of mergeOverlapping(outsideMasks(ranges, text))) {
        masked += text.slice(position, start) + this.maskOf(text.slice(start, end));
        position = end;
      }
      return masked + text.slice(position);
    });
  }

  content<Value extends Json>(value: Value): Value {
    return this.maskMember("", value) as Value;
  }

  answer<Answer>(answer: Answer): Answer {
    return this.maskField("", answer) as Answer;
  }

  private findAfterEscapes(text: string): TextRange[] {
    return text.includes("\\") ? this.known.findIn(blankEscapes(text)) : [];
  }

  private maskOf(secret: string): string {
    const digest = Buffer.from(hashOf(`${this.salt} ${secret}`), "base64url").toString("hex", 0, 2);
    return `${SECRET_MASK_START}${digest}]`;
  }

  private maskMember(key: string, value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.maskMember(key, item));
    if (isObject(value)) return this.maskObject(value);
    const isFilled = typeof value === "string" ? value !== "" && !isPlaceholder(value) : typeof value === "number";
    if (isFilled && namesSecret(key)) return this.maskOf(String(value));
    return typeof value === "string" && !isVocabulary(key, value) ? this.text(value) : value;
  }

  private maskObject(object: JsonObject): JsonObject {
    const members = Object.entries(object).map(([key, value]): [string, Json | undefined] => {
      // The bytes of an image are never shown, and are most of a log that has any.
      if (value === undefined || (key === "data" && object.type === "base64")) return [key, value];
      // Releases before 0.3.0 stored an MCP server's URL with the key in its path.
      if (key === "url" && typeof value === "string" && isMcpServer(object)) return [key, this.text(maskPath(value))];
      // As in `{"name": "DB_PASSWORD", "value": "…"}`.
      const name = key === "value" && typeof object.name === "string" ? object.name : key;
      // The API's own keys, such as `text`, say what a block is.
      return [/^[a-z_]{1,20}$/.test(key) ? key : this.text(key), this.maskMember(name, value)];
    });
    return Object.fromEntries(members);
  }

  private maskField(field: string, value: unknown): unknown {
    if (UNMASKED_FIELDS.has(field)) return value;
    if (typeof value === "string") return isVocabulary(field, value) ? value : this.text(value);
    if (typeof value !== "object" || value === null) return value;
    let copy: object | undefined;
    for (const [key, member] of Object.entries(value)) {
      const masked = this.maskField(Array.isArray(value) ? field : key, member);
      if (Object.is(masked, member)) continue;
      copy ??= Array.isArray(value) ? [...value] : { ...value };
      Reflect.set(copy, key, masked);
    }
    return copy ?? value;
  }
}
