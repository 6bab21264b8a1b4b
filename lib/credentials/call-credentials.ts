import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { errorWithoutSecrets, findPathSecrets, isKeptHeader, keptHeaders, MASK, maskWithDigest } from "./headers-and-urls";
import { findSettingGroups, isClientOption, isSecretSetting } from "./secret-settings";

/**
 * A gateway quotes what it was sent: `401 Unknown key 7f3a9c1e`. Such a key can have any shape, but the call itself shows it.
 * So this file collects the values that a call's headers, URL and settings carried, and masks them in its reply.
 *
 * The engine reads the words of an error, so an ordinary word must not be taken for a key. A value counts if its name says that
 * it is a credential (`x-api-key: anything`), or else if it looks like one (`x-tenant: 7f3a9c1e`, but not `x-mode: thinking`).
 */

const CREDENTIAL_NAME = /(?<!idempotency[-_])key|token|auth|secret|cookie|pass|credential|^sig|jwt|user_id/i;
const PLAIN_HEADER =
  /^(?:accept|content-|x-stainless-|sec-|host$|date$|origin$|anthropic-)|(?:request|trace|correlation)-?id|idempotency/;
const URL_SETTING = /^(?:api[_-]?base|base_?url)$/i;

const SHORTEST_KEY = 8;
const SHORTEST_NAMED_KEY = 4;
/** A quote that is cut off is known by this many of a key's first characters. */
const KEY_START = 16;
/** These bound the pattern for a log with absurd headers. */
const MAX_KEYS = 200;
const MAX_KEY_LENGTH = 2048;

/** The members of a reply that later requests send back or that identify it. A mask there would invent an edit. */
export const isModelOutput = (key: string): boolean => ["content", "output", "id", "model"].includes(key);

function isKey(word: string, isNamed: boolean): boolean {
  if (isNamed) return word.length >= SHORTEST_KEY || (word.length >= SHORTEST_NAMED_KEY && /\d/.test(word));
  return word.length >= SHORTEST_KEY && /\d|[a-z][A-Z]|[a-zA-Z]{16}/.test(word) && !word.includes("claude-");
}

function decodeOrKeep(decode: (text: string) => string, text: string): string {
  try {
    return decode(text);
  } catch {
    return text;
  }
}

/** `Basic a2ltOnMzY3IzdA==` gives the encoded word, and the password inside it. */
function findInValue(value: string, isNamed: boolean): string[] {
  const basic = /^Basic (\S+)$/i.exec(value)?.[1];
  const password = basic ? decodeOrKeep(atob, basic).replace(/^[^:]*:/, "") : "";
  return [password, ...value.split(/[\s,;="\\]+/)].filter((word) => isKey(word, isNamed));
}

function findInUrl(url: string): string[] {
  const userInfo = /^[a-z][\w+.-]*:\/\/([^/?#]*)@/i.exec(url)?.[1]?.split(":") ?? [];
  const query = [...new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])];
  const words = [...userInfo.filter((word) => isKey(word, true)), ...findPathSecrets(url).filter((word) => isKey(word, false))];
  return [
    ...words.map((word) => decodeOrKeep(decodeURIComponent, word)),
    ...query.flatMap(([name, value]) => findInValue(value, CREDENTIAL_NAME.test(name))),
  ];
}

function findInHeaders(headers: Iterable<[string, string]>): string[] {
  return [...headers].flatMap(([name, value]) => {
    const isNamed = CREDENTIAL_NAME.test(name);
    if (isKeptHeader(name) || (!isNamed && PLAIN_HEADER.test(name))) return [];
    // A cookie's name is an ordinary word, such as `messages`.
    return findInValue(name === "cookie" ? value.replace(/(?:^|;)[^=;]*=/g, " ") : value, isNamed);
  });
}

function findInSetting(name: string, value: Json | undefined): string[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => findInSetting(key, member));
  if (typeof value !== "string" || isKeptHeader(name.toLowerCase())) return [];
  return URL_SETTING.test(name) ? findInUrl(value) : findInValue(value, CREDENTIAL_NAME.test(name));
}

function findInBody(body: JsonObject): string[] {
  const groups = findSettingGroups(body);
  const servers = groups.flatMap((settings) => asArray(settings.mcp_servers).map(asObject));
  const isSecret = (key: string): boolean =>
    (isClientOption(key) && key !== "extra_body") || isSecretSetting(key) || key === "user_id";
  const members = [...groups, ...servers].flatMap((settings) => Object.entries(settings)).filter(([key]) => isSecret(key));
  return [
    ...members.flatMap(([key, value]) => findInSetting(key, value)),
    ...servers.flatMap(({ url }) => findInUrl(asString(url) ?? "")),
  ];
}

/** A pattern for the text as it is, and as JSON, a URL or HTML escapes it: `a/b`, `a\/b`, `a\u002fb`, `a%2Fb` and `a&#x2F;b`. */
function spell(text: string): string {
  return text.replace(/[^a-z\d]/gi, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(4, "0");
    const anyCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
    return String.raw`(?:\\{0,7}\u${code}|\\{1,7}u${anyCase(code)}|%${anyCase(code.slice(2))}|&#?\w{2,5};)`;
  });
}

function patternOf(key: string): string {
  // A short key also occurs inside words and numbers.
  if (key.length < SHORTEST_KEY) return `(?<![a-zA-Z\\d])${spell(key)}(?![a-zA-Z\\d])`;
  if (key.length <= KEY_START) return spell(key);
  return `${spell(key.slice(0, KEY_START))}(?:${spell(key.slice(KEY_START, MAX_KEY_LENGTH))})?[\\w~+/=-]*`;
}

/** The credentials of one call. They are looked for only once there is text to mask. */
export class CallCredentials {
  private cachedPattern: RegExp | null | undefined;

  constructor(
    private readonly url: string,
    private readonly headers: Iterable<[string, string]>,
    private readonly readBody: () => JsonObject = () => ({}),
  ) {}

  areQuotedIn(text: string): boolean {
    return this.pattern !== null && text.search(this.pattern) >= 0;
  }

  /** JSON text stays valid: a key of digits alone may stand there as a number, and becomes 0. */
  mask(text: string): string {
    return this.pattern ? text.replace(this.pattern, (quote) => (/^\d+$/.test(quote) ? "0" : MASK)) : text;
  }

  /** An error can also quote the gateway's own keys, which are known by their shape. */
  maskError(text: string): string {
    return errorWithoutSecrets(this.mask(text));
  }

  /** The headers of the reply that a log keeps. Two request ids stay two. */
  keepHeaders(headers: Iterable<[string, string]>): Record<string, string> {
    const kept = Object.entries(keptHeaders(headers));
    return Object.fromEntries(
      kept.map(([name, value]) => [name, this.pattern ? value.replace(this.pattern, maskWithDigest) : value]),
    );
  }

  private get pattern(): RegExp | null {
    if (this.cachedPattern !== undefined) return this.cachedPattern;
    const found = new Set([...findInBody(this.readBody()), ...findInUrl(this.url), ...findInHeaders(this.headers)]);
    found.delete(MASK);
    // The longest goes first, as one key can be the start of another.
    const keys = [...found].slice(0, MAX_KEYS).sort((a, b) => b.length - a.length);
    this.cachedPattern = keys.length > 0 ? new RegExp(keys.map(patternOf).join("|"), "g") : null;
    return this.cachedPattern;
  }
}
