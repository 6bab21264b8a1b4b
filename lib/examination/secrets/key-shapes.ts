import { rules } from "@secretlint/secretlint-rule-preset-recommend";

/** Finds keys by their shape alone, such as `ghp_` and 36 characters. Secretlint's rules know the vendors' formats. */

/** The characters from `start` up to, and not including, `end`. */
export interface TextRange {
  start: number;
  end: number;
}

/**
 * What Secretlint lacks, or takes only at its exact length. An agent that shortens a tool result cuts keys off, and the
 * rest of a key is still a leak.
 */
const LOOSE_SHAPES = [
  // Anthropic, OpenAI and the gateways. The digit or capital keeps `sk-learn-tutorial` readable.
  /(?<![a-z\d])sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{8,}/g,
  /(?<![a-z\d])(?:gh[pousr]_|github_pat_|glpat-|xox[abpr]-|[rs]k_(?:live|test)_|whsec_|ya29\.)[\w-]{8,}/g,
  /(?<![A-Za-z\d])(?:A[KS]IA[A-Z\d]{12,}|AIza[\w-]{30,}|ABSK[\w+/=]{30,}|bedrock-api-key-[\w+/=]{30,})/g,
  // A JSON Web Token.
  /(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?/g,
  // A private key, up to its last line or to where it was cut off. Its lines may be numbered, as by a tool that reads files.
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----(?:.{0,16000}?-----END [A-Z ]{0,40}-----|[\w\s+/=\\:→|]*[\w+/=])/gs,
];

/** Every shape of Secretlint's has a longer run without a space. Most of our own sentences have none, and skip its rules. */
const LONG_WORD = /\S{14}/;

interface Scanner {
  file(source: { content: string; ext: string; filePath: string }): void;
}

let reported: TextRange[] = [];

/** The rules are called without Secretlint's runner, which is asynchronous. A rule needs only these two members of its context. */
const CONTEXT = {
  createTranslator: (): (() => null) => () => null,
  report: ({ range: [start, end] }: { range: [number, number] }): number => reported.push({ start, end }),
};

/** This rule would let a `secretlint-disable` comment in a log turn the others off. */
const COMMENT_FILTER = "@secretlint/secretlint-rule-filter-comments";

const SCANNERS: Scanner[] = rules.filter((rule) => rule.meta.id !== COMMENT_FILTER).map((rule) => rule.create(CONTEXT, {}));

function runSecretlint(text: string): TextRange[] {
  reported = [];
  for (const scanner of SCANNERS) scanner.file({ content: text, ext: ".txt", filePath: "log.txt" });
  return reported;
}

export function findKeyShapes(text: string): TextRange[] {
  const loose = LOOSE_SHAPES.flatMap((shape) => [...text.matchAll(shape)]);
  const ranges = loose.map((match) => ({ start: match.index, end: match.index + match[0].length }));
  return LONG_WORD.test(text) ? [...ranges, ...runSecretlint(text)] : ranges;
}
