import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/**
 * Finds API keys by their shape alone, such as `ghp_` followed by 36 characters. Secretlint's rules know the vendors' formats.
 */

/** The characters from `start` up to, and not including, `end`. */
export interface TextRange {
  start: number;
  end: number;
}

/**
 * Shapes that Secretlint lacks, or matches only at full length. An agent that shortens a tool result can cut a key off, and part
 * of a key is still a leak.
 */
const LOOSE_SHAPES = [
  // Anthropic, OpenAI and the gateways. Requiring a digit or a capital keeps `sk-learn-tutorial` readable.
  /(?<![a-z\d])sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{8,}/g,
  /(?<![a-z\d])(?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[rs]k_(?:live|test)_|whsec_|ya29\.)[\w-]{8,}/g,
  /(?<![A-Za-z\d])(?:A[KS]IA[A-Z\d]{12,}|AIza[\w-]{30,}|ABSK[\w+/=]{30,}|bedrock-api-key-[\w+/=]{30,})/g,
  // A JSON Web Token.
  /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?/g,
  // A private key, up to its END line or to where it was cut off. A tool that reads files may have numbered its lines.
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:.{0,16000}?-----END [A-Z ]{0,40}-----|[\w\s+/=\\:→|]*[\w+/=])/gs,
];

/** Everything that Secretlint matches has at least this long a run without a space. Other texts skip its slow rules. */
const LONG_WORD = /\S{14}/;

interface Scanner {
  file(source: { content: string; ext: string; filePath: string }): void;
}

/** Where the rules put their matches during one call of `runSecretlint`. */
let matches: TextRange[] = [];

/** Secretlint's runner is asynchronous, so its rules are called directly. They use only these two members of a rule's context. */
const CONTEXT = {
  createTranslator: (): (() => null) => () => null,
  report: ({ range: [start, end] }: { range: [number, number] }): number => matches.push({ start, end }),
};

/** This rule is left out, because it would let a `secretlint-disable` comment in a log turn the other rules off. */
const COMMENT_FILTER = "@secretlint/secretlint-rule-filter-comments";

const SCANNERS: Scanner[] = rules.filter((rule) => rule.meta.id !== COMMENT_FILTER).map((rule) => rule.create(CONTEXT, {}));

function runSecretlint(text: string): TextRange[] {
  matches = [];
  for (const scanner of SCANNERS) scanner.file({ content: text, ext: ".txt", filePath: "log.txt" });
  return matches;
}

export function findKeyShapes(text: string): TextRange[] {
  const looseMatches = LOOSE_SHAPES.flatMap((shape) => [...text.matchAll(shape)]);
  const ranges = looseMatches.map((match) => ({ start: match.index, end: match.index + match[0].length }));
  return LONG_WORD.test(text) ? [...ranges, ...runSecretlint(text)] : ranges;
}
