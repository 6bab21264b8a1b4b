import { getHeapStatistics } from "node:v8";
import { whole } from "@/lib/base/words";

const MB = 1024 * 1024;
const HEAP_BYTES = getHeapStatistics().heap_size_limit;

/** How many things of this size Node's heap holds, in whole thousands. */
const fitInHeap = (bytes: number): number => Math.max(1, Math.floor(HEAP_BYTES / bytes / 1000)) * 1000;

interface LimitSpec {
  variable: string;
  /** The variable counts in this many of the limit's own units. */
  scale: number;
  standard: number;
  sentence: (amount: string) => string;
}

const LIMITS = {
  recordBytes: {
    variable: "PREFIXSCOPE_MAX_RECORD_MB",
    scale: MB,
    standard: 128,
    sentence: (amount) => `A record or line is longer than the limit of ${amount} MB a record`,
  },
  importBytes: {
    variable: "PREFIXSCOPE_MAX_IMPORT_MB",
    scale: MB,
    standard: 20 * 1024,
    sentence: (amount) => `The files hold more than the limit of ${amount} MB an import, after decompression`,
  },
  files: {
    variable: "PREFIXSCOPE_MAX_FILES",
    scale: 1,
    standard: 50_000,
    sentence: (amount) => `There are more files than the limit of ${amount} files an import`,
  },
  depth: {
    variable: "PREFIXSCOPE_MAX_DEPTH",
    scale: 1,
    standard: 200,
    sentence: (amount) => `A record is nested deeper than the nesting limit of ${amount} levels`,
  },
  items: {
    variable: "PREFIXSCOPE_MAX_ITEMS",
    scale: 1,
    standard: 250_000,
    sentence: (amount) => `A list, object or YAML record has more than the limit of ${amount} items`,
  },
  yamlBytes: {
    variable: "PREFIXSCOPE_MAX_YAML_MB",
    scale: MB,
    standard: 64,
    sentence: (amount) => `A YAML file, with its aliases expanded, is larger than the limit of ${amount} MB`,
  },
  expansion: {
    variable: "PREFIXSCOPE_MAX_EXPANSION",
    scale: 1,
    standard: 250,
    sentence: (amount) => `The files expand by more than the decompression limit of ${amount} to 1`,
  },
  requests: {
    variable: "PREFIXSCOPE_MAX_REQUESTS",
    scale: 1,
    standard: fitInHeap(16 * 1024),
    sentence: (amount) =>
      `There are more requests than the limit of ${amount} an import. Split the log, for example by day, or give Node a larger heap`,
  },
  relatedRequests: {
    variable: "PREFIXSCOPE_MAX_RELATED_REQUESTS",
    scale: 1,
    standard: fitInHeap(40 * 1024),
    sentence: (amount) =>
      `More requests than the limit of ${amount} would have to be analysed together. Split the log, for example by day, or give Node a larger heap`,
  },
  // The analysis needs the other two thirds.
  contentBytes: {
    variable: "PREFIXSCOPE_MAX_CONTENT_MB",
    scale: MB,
    standard: Math.floor(HEAP_BYTES / 3 / MB),
    sentence: (amount) =>
      `The distinct content needs more memory than the limit of ${amount} MB an import. Import the log in parts, or give Node a larger heap`,
  },
} satisfies Record<string, LimitSpec>;

export type LimitName = keyof typeof LIMITS;
export type Limits = Record<LimitName, number>;

/** For content that an import has let in. */
export const NO_LIMITS = Object.fromEntries(Object.keys(LIMITS).map((name) => [name, Infinity])) as Limits;

/** The whole import is refused. The message names the limit and holds no text from the log. */
export class LimitError extends Error {
  override readonly name = "LimitError";

  constructor(
    readonly limit: LimitName,
    limits: Limits,
  ) {
    const { sentence, scale, variable } = LIMITS[limit];
    const amount = limits[limit] / scale;
    super(`${sentence(amount < 10 ? String(Number(amount.toPrecision(2))) : whole(amount))}. ${variable} changes the limit.`);
  }
}

export function limitsFromEnv(env: Record<string, string | undefined> = process.env): Limits {
  const entries = Object.entries(LIMITS).map(([name, { variable, scale, standard }]) => {
    const amount = Number(env[variable] || standard);
    if (!(amount > 0 && Number.isFinite(amount))) throw new Error(`${variable} must be a number above 0.`);
    return [name, Math.ceil(amount * scale)];
  });
  return Object.fromEntries(entries);
}
