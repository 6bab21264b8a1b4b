import type { TextRange } from "./key-shapes";

/**
 * Finds secrets that have no shape of their own, by the name that stands before them.
 *
 *     DB_PASSWORD=hunter2      "apiKey": "abc"      --token abc123      postgres://app:hunter2@db      password is hunter2
 *
 * Prompts are full of source code, where `token = next()` and `password: string` hold no secret. So a value without quotes is
 * left alone where it reads as code. In doubt a value is masked: that costs a click, and a leak costs a key.
 */

const PASSWORD = "pass(?:word|wd|phrase)|(?<![a-z])(?:db)?(?:pass|pwd)";
const KEY = "(?:api|access|secret|private|signing|encryption|account|master|license|subscription)[ _-]?key";
const NAME = `(?:${PASSWORD}|${KEY}|secret(?:[_-]?(?:string|key[_-]?base))?|token|credentials?|authorization|cookie)`;

/** Inside a JSON string, a quote has backslashes before it. */
const QUOTE = String.raw`\\{0,7}["'\x60]`;
const QUOTED = String.raw`(?<quote>${QUOTE})(?<quoted>(?:\\.|[^\n\\]){1,2000}?)(?:\k<quote>|$)`;
const BARE = String.raw`(?<bare>[^\s"'\x60]{1,8000}?)(?=[,;.)}\]\\]*(?:[\s"'\x60]|$)|&\w+=)`;
const SCHEME = "(?:(?:Bearer|Basic|Token) +)?";
const VALUE = `(?:${QUOTED}|${SCHEME}${BARE})`;
const SEPARATOR = String.raw`(?:${QUOTE})?[\]*]{0,2}[ \t]{0,40}(?::=|=>|:|=(?!=))\*{0,2}[ \t]{0,40}`;

const compile = (source: string): RegExp => new RegExp(source, "gidm");

/** `[REDACTED]`, `<your key>`, `${TOKEN}`, `$TOKEN`, `***`, and our own masks. */
const PLACEHOLDER = /^(?:(?:Bearer|Basic) )?(?:\[(?:secret\b|[a-z _:-]+\]?$)|<[a-z]|\$?\{|\$\(|\(masked|[*x█.…]+$|redacted$)/i;
const VARIABLE = /^(?:\$[A-Z_]+\d?|%[A-Z_]+%)$/;
const KEYWORD = /^(?:str|string|number|int|bool|boolean|bytes|any|null|none|nil|undefined|true|false|await|new|Bearer|Basic)$/i;
/** A call, an index, a member or a literal that opens, as in `getToken(`, `env[`, `process.env.KEY` and `{`. */
const EXPRESSION = /^[a-z_$][\w$.?]*[([]|^[a-z_$][a-z_$]*(?:\??\.[a-z_$][a-z_$]*)+!?$|^[[{(|>]$|^[[{(]\W/i;
/** What a sentence says about a password, as in "the password is wrong". */
const PREDICATE =
  /^(?:\w+(?:ed|ing|ly)|an?|the|not?|in|on|at|too|now|still|set|kept|sent|wrong|weak|empty|(?:in)?(?:valid|correct))$/i;

export const isPlaceholder = (value: string): boolean => PLACEHOLDER.test(value) || VARIABLE.test(value);

const isData = (word: string): boolean => !KEYWORD.test(word) && !EXPRESSION.test(word);
const hasDigitsAndLetters = (word: string): boolean => word.length >= 6 && /\d/.test(word) && /[a-z]/i.test(word);
const looksRandom = (word: string): boolean => isData(word) && hasDigitsAndLetters(word);

/** Each pattern has a test for a value without quotes. The less the pattern says, the more the value must show. */
const FORMS: { pattern: RegExp; accepts: (bare: string) => boolean }[] = [
  { pattern: compile(`${NAME}${SEPARATOR}${VALUE}`), accepts: isData },
  // `name: DB_PASSWORD` and then `value: …`, as in a pod's environment.
  { pattern: compile(String.raw`${NAME}(?:${QUOTE})?,?\s{1,40}(?:${QUOTE})?value${SEPARATOR}${VALUE}`), accepts: isData },
  { pattern: compile(String.raw`--[\w-]{0,40}${NAME} +(?!-)${VALUE}`), accepts: isData },
  { pattern: compile(`<[\\w-]{0,40}${NAME}>(?<bare>[^<\\n]{1,2000})</`), accepts: () => true },
  { pattern: compile(String.raw`://[^\s/:@]{0,200}:(?<bare>[^\s/]{1,200})@`), accepts: () => true },
  { pattern: compile(String.raw`[?&](?:key|sig|signature|x-amz-signature)=(?<bare>[\w%.~+/=-]{8,})`), accepts: () => true },
  { pattern: compile(`pass(?:word|phrase) (?:is|was):? +${VALUE}`), accepts: (word) => !PREDICATE.test(word) },
  { pattern: compile(`(?:pass(?:word|phrase)|${KEY}|token|secret|Bearer)(?: is| was)?:? +${BARE}`), accepts: looksRandom },
];

/** Most texts have none of these words, and need no other pattern. */
const ANY_FORM = new RegExp(`${NAME}|Bearer|://|[?&](?:key|sig|x-amz-)`, "i");

export function findNamedValues(text: string): TextRange[] {
  if (!ANY_FORM.test(text)) return [];
  return FORMS.flatMap(({ pattern, accepts }) =>
    [...text.matchAll(pattern)].flatMap(({ groups = {}, indices }) => {
      const { quoted, bare = "" } = groups;
      const [start = 0, end = 0] = indices?.groups?.[quoted === undefined ? "bare" : "quoted"] ?? [];
      const isSecret = quoted === undefined ? accepts(bare) && /[\p{L}\p{N}]/u.test(bare) : /^[^"'\x60]/.test(quoted);
      return isSecret && !isPlaceholder(quoted ?? bare) ? { start, end } : [];
    }),
  );
}

const SECRET_KEY = new RegExp(`(?:${NAME}|passwords|secrets|api[_-]?keys)$`, "i");

/** Whether a member of a JSON object holds a secret, as `password` and `accessToken` do, and `max_tokens` does not. */
export const namesSecret = (key: string): boolean => SECRET_KEY.test(key);
