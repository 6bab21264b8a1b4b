import type { TextRange } from "./key-shapes";

/**
 * Finds secrets that have no recognisable shape, by the name that comes before them:
 *
 *     DB_PASSWORD=hunter2      "apiKey": "abc"      --token abc123      postgres://app:hunter2@db      password is hunter2
 *
 * Prompts are full of source code, where `token = next()` and `password: string` hold no secret. So an unquoted value is left
 * alone if it looks like code. An unclear value is masked, because a needless mask costs one click and a leak costs a key.
 */

const PASSWORD = "pass(?:word|wd|phrase)|(?<![a-z])(?:db)?(?:pass|pwd)";
const KEY = "(?:api|access|secret|private|signing|encryption|account|master|license|subscription)[ _-]?key";
const NAME = `(?:${PASSWORD}|${KEY}|secret(?:[_-]?(?:string|key[_-]?base))?|token|credentials?|authorization|cookie)`;

/** A quotation mark or a backtick. Inside a JSON string it has backslashes before it. */
const QUOTE = String.raw`\\{0,7}["'\x60]`;
const QUOTED = String.raw`(?<quote>${QUOTE})(?<quoted>(?:\\.|[^\n\\]){1,2000}?)(?:\k<quote>|$)`;
/** An unquoted value. It ends before trailing punctuation, or before the next parameter of a URL. */
const BARE = String.raw`(?<bare>[^\s"'\x60]{1,8000}?)(?=[,;.)}\]\\]*(?:[\s"'\x60]|$)|&\w+=)`;
const SCHEME = "(?:(?:Bearer|Basic|Token) +)?";
const VALUE = `(?:${QUOTED}|${SCHEME}${BARE})`;
/** What stands between a name and its value: `=`, `:`, `:=` or `=>`, with any closing quote, bracket or Markdown emphasis. */
const SEPARATOR = String.raw`(?:${QUOTE})?[\]*]{0,2}[ \t]{0,40}(?::=|=>|:|=(?!=))\*{0,2}[ \t]{0,40}`;

const compile = (source: string): RegExp => new RegExp(source, "gidm");

/** Matches what stands in place of a secret: `[REDACTED]`, `<your key>`, `${TOKEN}`, `***` and our own masks. */
const PLACEHOLDER = /^(?:(?:Bearer|Basic) )?(?:\[(?:secret\b|[a-z _:-]+\]?$)|<[a-z]|\$?\{|\$\(|\(masked|[*x█.…]+$|redacted$)/i;
/** Matches `$TOKEN` and `%TOKEN%`. */
const VARIABLE = /^(?:\$[A-Z_]+\d?|%[A-Z_]+%)$/;
const KEYWORD = /^(?:str|string|number|int|bool|boolean|bytes|any|null|none|nil|undefined|true|false|await|new|Bearer|Basic)$/i;
/** Matches the start of a call, an index, a member access or a literal: `getToken(`, `env[`, `process.env.KEY` or `{`. */
const EXPRESSION = /^[a-z_$][\w$.?]*[([]|^[a-z_$][a-z_$]*(?:\??\.[a-z_$][a-z_$]*)+!?$|^[[{(|>]$|^[[{(]\W/i;
/** Matches a word that describes a password and is not one, as in "the password is wrong". */
const DESCRIPTIVE_WORD =
  /^(?:\w+(?:ed|ing|ly)|an?|the|not?|in|on|at|too|now|still|set|kept|sent|wrong|weak|empty|(?:in)?(?:valid|correct))$/i;

export const isPlaceholder = (value: string): boolean => PLACEHOLDER.test(value) || VARIABLE.test(value);

const isData = (word: string): boolean => !KEYWORD.test(word) && !EXPRESSION.test(word);
const hasDigitsAndLetters = (word: string): boolean => word.length >= 6 && /\d/.test(word) && /[a-z]/i.test(word);
const isRandomLooking = (word: string): boolean => isData(word) && hasDigitsAndLetters(word);

/** `accepts` tests an unquoted value. The weaker a pattern's evidence, the more the value itself must look like a secret. */
const FORMS: { pattern: RegExp; accepts: (bare: string) => boolean }[] = [
  { pattern: compile(`${NAME}${SEPARATOR}${VALUE}`), accepts: isData },
  // `name: DB_PASSWORD` followed by `value: …`, as in a Kubernetes pod's environment.
  { pattern: compile(String.raw`${NAME}(?:${QUOTE})?,?\s{1,40}(?:${QUOTE})?value${SEPARATOR}${VALUE}`), accepts: isData },
  { pattern: compile(String.raw`--[\w-]{0,40}${NAME} +(?!-)${VALUE}`), accepts: isData },
  { pattern: compile(`<[\\w-]{0,40}${NAME}>(?<bare>[^<\\n]{1,2000})</`), accepts: () => true },
  { pattern: compile(String.raw`://[^\s/:@]{0,200}:(?<bare>[^\s/]{1,200})@`), accepts: () => true },
  { pattern: compile(String.raw`[?&](?:key|sig|signature|x-amz-signature)=(?<bare>[\w%.~+/=-]{8,})`), accepts: () => true },
  { pattern: compile(`pass(?:word|phrase) (?:is|was):? +${VALUE}`), accepts: (word) => !DESCRIPTIVE_WORD.test(word) },
  { pattern: compile(`(?:pass(?:word|phrase)|${KEY}|token|secret|Bearer)(?: is| was)?:? +${BARE}`), accepts: isRandomLooking },
];

/** A quick first test. Most texts have none of these words, and skip the patterns above. */
const ANY_FORM = new RegExp(`${NAME}|Bearer|://|[?&](?:key|sig|x-amz-)`, "i");

const HAS_LETTER_OR_DIGIT = /[\p{L}\p{N}]/u;
/** Keeps the empty value in `password=""` from matching up to some later quotation mark. */
const STARTS_WITHOUT_QUOTE = /^[^"'\x60]/;

export function findNamedValues(text: string): TextRange[] {
  if (!ANY_FORM.test(text)) return [];
  return FORMS.flatMap(({ pattern, accepts }) =>
    [...text.matchAll(pattern)].flatMap(({ groups = {}, indices }) => {
      const { quoted, bare = "" } = groups;
      const [start = 0, end = 0] = indices?.groups?.[quoted === undefined ? "bare" : "quoted"] ?? [];
      const isSecret = quoted === undefined ? accepts(bare) && HAS_LETTER_OR_DIGIT.test(bare) : STARTS_WITHOUT_QUOTE.test(quoted);
      return isSecret && !isPlaceholder(quoted ?? bare) ? { start, end } : [];
    }),
  );
}

const SECRET_KEY = new RegExp(`(?:${NAME}|passwords|secrets|api[_-]?keys)$`, "i");

/** Whether a JSON key names a secret. `password` and `accessToken` do, and `max_tokens` does not. */
export const isSecretName = (key: string): boolean => SECRET_KEY.test(key);
