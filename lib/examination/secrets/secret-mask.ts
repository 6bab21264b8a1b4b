import { LRUCache } from "lru-cache";
import { computeHash } from "@/lib/base/hash";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { maskPath } from "@/lib/credentials/request-head";
import { SECRET_MASK_START } from "@/lib/log/masks";
import { findKeyShapes, type TextRange } from "./key-shapes";
import { KnownValues } from "./known-values";
import { findNamedValues, isPlaceholder, isSecretName } from "./named-values";

/**
 * Masks the secrets in prompts before anything is shown. They cannot be masked on import: a secret is part of the content that
 * thinking is signed for, so a mask could invent an edit or hide one. The log is therefore stored and judged as it is.
 *
 * For example, `password=hunter2` is shown as `password=[secret 3f9a]`. Equal values get equal masks, so a diff still shows
 * whether a key changed.
 *
 * The invariant: text is masked before it is cut, and again when it leaves. Half of a key matches no pattern, so code that cuts or
 * splits content (a diff, a title, a transcript) first calls `text` or `content`. Every finished result then goes through
 * `answer`, which catches all other strings, including those in fields that are added later.
 */

export interface SecretMask {
  text(text: string): string;
  /** Masks JSON from the log. There, a key such as `password` makes its whole value a secret. */
  content<Value extends Json>(value: Value): Value;
  /** Masks every string in a result of ours, such as a report. Parts without a secret are returned as they are, not copied. */
  answer<Answer>(answer: Answer): Answer;
}

export const NO_MASK: SecretMask = { text: (text) => text, content: (value) => value, answer: (answer) => answer };

const CACHED_CHARACTERS = 4_000_000;

/** `answer` skips these fields: our own ids and recipes, and diffs and bodies, which `content` has already masked. */
const UNMASKED_FIELDS = new Set(["id", "conversation", "notAllowed", "recipes", "segments", "body"]);
/** These fields hold enum values that programs compare. A password that happens to be `break` must not mask a severity. */
const VOCABULARY_FIELDS = new Set(
  "status cause kind severity verdict fate reported part reason effort role type do madeBy framework enforcement".split(" "),
);
const isVocabulary = (field: string, text: string): boolean => VOCABULARY_FIELDS.has(field) && /^[a-z_]+$/.test(text);

/** In JSON text, the `n` of `\n` would run into the next word. Two spaces replace each escape, so positions do not change. */
const blankEscapes = (text: string): string => text.replace(/\\[nrt]/g, "  ");

/** Finds the secrets that a text reveals by itself, through their shape or the name before them. */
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

/**
 * Drops the ranges that lie in an existing mask. Otherwise a second pass would take the digits in `[secret 3f9a]` for a secret.
 */
function dropRangesInMasks(ranges: TextRange[], text: string): TextRange[] {
  const starts = new Set([...text.matchAll(EARLIER_MASK)].map(({ index }) => index));
  const isInside = ({ start }: TextRange): boolean => starts.has(start - 1) || starts.has(start - SECRET_MASK_START.length);
  return ranges.filter((range) => !isInside(range));
}

/** An image's source also has the type `url`, but it has no name. */
const isMcpServer = ({ type, name }: JsonObject): boolean => type === "url" && name !== undefined;

export class LogMask implements SecretMask {
  private readonly known: KnownValues;
  /** Caches masked texts, because every request repeats its history, and many findings repeat the same advice. */
  private readonly masked = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (masked, text) => masked.length + text.length + 50,
  });

  /**
   * `secrets` are masked wherever they appear. `salt` keeps a reader from testing guesses at a weak password against its mask.
   */
  constructor(
    secrets: Iterable<string>,
    private readonly salt: string,
  ) {
    this.known = new KnownValues(secrets);
  }

  text(text: string): string {
    return getOrCreate<string, string>(this.masked, text, () => {
      const ranges = [...findSecrets(text), ...this.known.findIn(text), ...this.findAfterEscapes(text)];
      let masked = "";
      let position = 0;
      for (const { start, end } of mergeOverlapping(dropRangesInMasks(ranges, text))) {
        masked += text.slice(position, start) + this.makeMask(text.slice(start, end));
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

  /** Finds known secrets that directly follow an escape, where they would not count as whole words. */
  private findAfterEscapes(text: string): TextRange[] {
    return text.includes("\\") ? this.known.findIn(blankEscapes(text)) : [];
  }

  private makeMask(secret: string): string {
    const digest = Buffer.from(computeHash(`${this.salt} ${secret}`), "base64url").toString("hex", 0, 2);
    return `${SECRET_MASK_START}${digest}]`;
  }

  private maskMember(key: string, value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.maskMember(key, item));
    if (isObject(value)) return this.maskObject(value);
    const isFilled = typeof value === "string" ? value !== "" && !isPlaceholder(value) : typeof value === "number";
    if (isFilled && isSecretName(key)) return this.makeMask(String(value));
    return typeof value === "string" && !isVocabulary(key, value) ? this.text(value) : value;
  }

  private maskObject(object: JsonObject): JsonObject {
    const members = Object.entries(object).map(([key, value]): [string, Json | undefined] => {
      // Base64 data is skipped. It is never shown, and makes up most of any log that has images.
      if (value === undefined || (key === "data" && object.type === "base64")) return [key, value];
      // An MCP server's URL can have a key in its path. Imports mask that key, but releases before 0.3.0 stored it.
      if (key === "url" && typeof value === "string" && isMcpServer(object)) return [key, this.text(maskPath(value))];
      // In `{"name": "DB_PASSWORD", "value": "…"}`, the name decides whether the value is a secret.
      const name = key === "value" && typeof object.name === "string" ? object.name : key;
      // A key can be a secret too. Short lower-case keys, such as the API's own `text`, are kept so that blocks stay readable.
      const maskedKey = /^[a-z_]{1,20}$/.test(key) ? key : this.text(key);
      return [maskedKey, this.maskMember(name, value)];
    });
    return Object.fromEntries(members);
  }

  /** Masks a result's field recursively, and copies an object only if something in it changes. */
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
