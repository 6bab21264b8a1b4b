import { asArray, asObject, asString, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { findSettingGroups, isClientOption, isSecretSetting } from "./request-body";
import { findPathSecrets, isKeptHeader, MASK, maskWithDigest, pickKeptHeaders } from "./request-head";

/**
 * Masks a call's own credentials where its reply quotes them.
 *
 * Problem: a gateway's error often repeats what it was sent, and a gateway's key can have any shape, so no fixed pattern finds it.
 * The request shows the key, though. So this file collects the secret values in a call's headers, URL and settings, and builds one
 * regular expression from them.
 *
 * Example: after a request with `x-tenant: 7f3a9c1e`, the reply `Unknown tenant 7f3a9c1e` is logged as `Unknown tenant (masked)`.
 *
 * Invariant: ordinary words survive, because the analysis reads the text of an error. A value is a secret only if its name says so
 * (`x-api-key: whatever`) or if it looks like a key (`x-tenant: 7f3a9c1e`, but not `x-mode: thinking`).
 */

const CREDENTIAL_NAME = /(?<!idempotency[-_])key|token|auth|secret|cookie|pass|credential|^sig|jwt|user_id/i;
/** Headers whose values are no secrets, even if they look like keys. */
const PLAIN_HEADER =
  /^(?:accept|content-|x-stainless-|sec-|host$|date$|origin$|anthropic-)|(?:request|trace|correlation)-?id|idempotency/;
const URL_SETTING = /^(?:api[_-]?base|base_?url)$/i;

const MIN_SECRET_LENGTH = 8;
/** Under a name such as `x-api-key`, a word this short counts too, if it has a digit. */
const MIN_NAMED_SECRET_LENGTH = 4;
/** A reply may quote only the start of a long secret. This many characters are enough for a match. */
const SECRET_PREFIX_LENGTH = 16;
/** These two limits bound the size of the regular expression for a log with absurd headers. */
const MAX_SECRETS = 200;
const MAX_SECRET_LENGTH = 2048;

/** Whether later requests replay this member of a reply, or identify the reply by it. Masking such a member would invent an edit. */
export const isModelOutput = (key: string): boolean => ["content", "output", "choices", "id", "model"].includes(key);

/** `hasSecretName` says whether the word stands under a name that matches `CREDENTIAL_NAME`. */
function isSecretWord(word: string, hasSecretName: boolean): boolean {
  if (hasSecretName) return word.length >= MIN_SECRET_LENGTH || (word.length >= MIN_NAMED_SECRET_LENGTH && /\d/.test(word));
  const looksRandom = /\d|[a-z][A-Z]|[a-zA-Z]{16}/.test(word);
  return word.length >= MIN_SECRET_LENGTH && looksRandom && !word.includes("claude-");
}

function decodeOrKeep(decode: (text: string) => string, text: string): string {
  try {
    return decode(text);
  } catch {
    return text;
  }
}

/** For `Basic a2ltOnMzY3IzdA==`, returns both the encoded word and the password inside it, `s3cr3t`. */
function findSecretsInValue(value: string, hasSecretName: boolean): string[] {
  const basic = /^Basic (\S+)$/i.exec(value)?.[1];
  const password = basic ? decodeOrKeep(atob, basic).replace(/^[^:]*:/, "") : "";
  return [password, ...value.split(/[\s,;="\\]+/)].filter((word) => isSecretWord(word, hasSecretName));
}

function findSecretsInUrl(url: string): string[] {
  const userInfo = /^[a-z][\w+.-]*:\/\/([^/?#]*)@/i.exec(url)?.[1]?.split(":") ?? [];
  const inUserInfo = userInfo.filter((word) => isSecretWord(word, true));
  const inPath = findPathSecrets(url).filter((word) => isSecretWord(word, false));
  const query = [...new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])];
  return [
    ...[...inUserInfo, ...inPath].map((word) => decodeOrKeep(decodeURIComponent, word)),
    ...query.flatMap(([name, value]) => findSecretsInValue(value, CREDENTIAL_NAME.test(name))),
  ];
}

function findSecretsInHeaders(headers: Iterable<[string, string]>): string[] {
  return [...headers].flatMap(([name, value]) => {
    const hasSecretName = CREDENTIAL_NAME.test(name);
    if (isKeptHeader(name) || (!hasSecretName && PLAIN_HEADER.test(name))) return [];
    // Only the values of cookies count. A cookie's name may be an ordinary word, such as `messages`.
    const text = name === "cookie" ? value.replace(/(?:^|;)[^=;]*=/g, " ") : value;
    return findSecretsInValue(text, hasSecretName);
  });
}

function findSecretsInSetting(name: string, value: Json | undefined): string[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, member]) => findSecretsInSetting(key, member));
  if (typeof value !== "string" || isKeptHeader(name.toLowerCase())) return [];
  return URL_SETTING.test(name) ? findSecretsInUrl(value) : findSecretsInValue(value, CREDENTIAL_NAME.test(name));
}

function findSecretsInBody(body: JsonObject): string[] {
  const groups = findSettingGroups(body);
  const mcpServers = groups.flatMap((settings) => asArray(settings.mcp_servers).map(asObject));
  const isSecretKey = (key: string): boolean =>
    (isClientOption(key) && key !== "extra_body") || isSecretSetting(key) || key === "user_id";
  const members = [...groups, ...mcpServers].flatMap((settings) => Object.entries(settings));
  return [
    ...members.filter(([key]) => isSecretKey(key)).flatMap(([key, value]) => findSecretsInSetting(key, value)),
    ...mcpServers.flatMap(({ url }) => findSecretsInUrl(asString(url) ?? "")),
  ];
}

/** Returns a pattern for the text as it is, and as JSON, a URL or HTML escapes it: `a/b`, `a\/b`, `a\u002fb`, `a%2Fb` and `a&#x2F;b`. */
function matchAnyEscaping(text: string): string {
  const matchAnyCase = (hex: string): string => hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  return text.replace(/[^a-z\d]/gi, (character) => {
    const code = character.charCodeAt(0).toString(16).padStart(4, "0");
    // Up to 7 backslashes, for JSON that is nested three deep in strings.
    return String.raw`(?:\\{0,7}\u${code}|\\{1,7}u${matchAnyCase(code)}|%${matchAnyCase(code.slice(2))}|&#?\w{2,5};)`;
  });
}

function buildSecretPattern(secret: string): string {
  // A short secret could also occur by chance inside a word or a number, so it must stand alone.
  if (secret.length < MIN_SECRET_LENGTH) return `(?<![a-zA-Z\\d])${matchAnyEscaping(secret)}(?![a-zA-Z\\d])`;
  if (secret.length <= SECRET_PREFIX_LENGTH) return matchAnyEscaping(secret);
  const prefix = matchAnyEscaping(secret.slice(0, SECRET_PREFIX_LENGTH));
  const rest = matchAnyEscaping(secret.slice(SECRET_PREFIX_LENGTH, MAX_SECRET_LENGTH));
  return `${prefix}(?:${rest})?[\\w~+/=-]*`;
}

/** Masks what is a credential by its shape: `sk-…`, `Bearer …`, `api_key: …`, and a URL's user info and query. JSON stays valid. */
function maskKnownShapes(text: string): string {
  return text
    .replace(/\bsk-[\w.*-]{4,}/g, MASK)
    .replace(/\b(Bearer |(?:x-api-key|api[ _-]?key|authorization_token)\\*["']? ?[:=] ?\\*["']?)[\w.~+/=*-]{8,}/gi, `$1${MASK}`)
    .replace(/(https?:\/\/)[^\s"'\\/?@]{1,300}@/g, "$1")
    .replace(/(https?:\/\/[^\s"'\\?]{1,2000})\?[^\s"'\\]*/g, "$1");
}

/** The credentials of one call. They are collected lazily, when there is first some text to mask. */
export class CallCredentials {
  /** Undefined until it is built, and null if the call has no credentials. */
  private cachedPattern: RegExp | null | undefined;

  constructor(
    private readonly url: string,
    private readonly headers: Iterable<[string, string]>,
    private readonly readBody: () => JsonObject = () => ({}),
  ) {}

  areQuotedIn(text: string): boolean {
    return this.pattern !== null && text.search(this.pattern) >= 0;
  }

  /** Keeps JSON text valid: a secret of digits alone may stand there as a number, so it becomes 0 and not `(masked)`. */
  mask(text: string): string {
    if (!this.pattern) return text;
    return text.replace(this.pattern, (quote) => (/^\d+$/.test(quote) ? "0" : MASK));
  }

  /** Like `mask`, for an error. An error can also quote the gateway's own keys, which the request does not show. */
  maskError(text: string): string {
    return maskKnownShapes(this.mask(text));
  }

  /** Returns the reply's headers that a log may hold. A credential in them becomes a digest, so that two request ids stay distinct. */
  keepHeaders(headers: Iterable<[string, string]>): Record<string, string> {
    const kept = Object.entries(pickKeptHeaders(headers));
    return Object.fromEntries(
      kept.map(([name, value]) => [name, this.pattern ? value.replace(this.pattern, maskWithDigest) : value]),
    );
  }

  private get pattern(): RegExp | null {
    if (this.cachedPattern !== undefined) return this.cachedPattern;
    const found = new Set([
      ...findSecretsInBody(this.readBody()),
      ...findSecretsInUrl(this.url),
      ...findSecretsInHeaders(this.headers),
    ]);
    found.delete(MASK);
    // The longest comes first, because one secret can be the start of another.
    const secrets = [...found].slice(0, MAX_SECRETS).sort((a, b) => b.length - a.length);
    this.cachedPattern = secrets.length > 0 ? new RegExp(secrets.map(buildSecretPattern).join("|"), "g") : null;
    return this.cachedPattern;
  }
}
