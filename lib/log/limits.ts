import { getHeapStatistics } from "node:v8";
import { formatInteger } from "@/lib/base/words";

const MB = 1024 * 1024;
const HEAP_BYTES = getHeapStatistics().heap_size_limit;

/** How many items of this size fit in Node's heap, rounded down to thousands. */
const countFittingInHeap = (bytes: number): number => Math.max(1, Math.floor(HEAP_BYTES / bytes / 1000)) * 1000;

interface LimitSpec {
  /** The environment variable that overrides the limit. */
  variable: string;
  /** Converts the variable's unit to the limit's, such as megabytes to bytes. */
  scale: number;
  /** In the variable's unit. */
  defaultValue: number;
  describe: (amount: string) => string;
}

const LIMITS = {
  recordBytes: {
    variable: "PREFIXSCOPE_MAX_RECORD_MB",
    scale: MB,
    defaultValue: 128,
    describe: (amount) => `A record or line is longer than the limit of ${amount} MB`,
  },
  importBytes: {
    variable: "PREFIXSCOPE_MAX_IMPORT_MB",
    scale: MB,
    defaultValue: 20 * 1024,
    describe: (amount) => `The files hold more than the limit of ${amount} MB per import, after decompression`,
  },
  files: {
    variable: "PREFIXSCOPE_MAX_FILES",
    scale: 1,
    defaultValue: 50_000,
    describe: (amount) => `There are more files than the limit of ${amount} files per import`,
  },
  depth: {
    variable: "PREFIXSCOPE_MAX_DEPTH",
    scale: 1,
    defaultValue: 200,
    describe: (amount) => `A record is nested deeper than the nesting limit of ${amount} levels`,
  },
  items: {
    variable: "PREFIXSCOPE_MAX_ITEMS",
    scale: 1,
    defaultValue: 250_000,
    describe: (amount) => `A list, object or YAML record has more than the limit of ${amount} items`,
  },
  yamlBytes: {
    variable: "PREFIXSCOPE_MAX_YAML_MB",
    scale: MB,
    defaultValue: 64,
    describe: (amount) => `A YAML file, with its aliases expanded, is larger than the limit of ${amount} MB`,
  },
  expansion: {
    variable: "PREFIXSCOPE_MAX_EXPANSION",
    scale: 1,
    defaultValue: 250,
    describe: (amount) => `The files expand by more than the decompression limit of ${amount} to 1`,
  },
  requests: {
    variable: "PREFIXSCOPE_MAX_REQUESTS",
    scale: 1,
    defaultValue: countFittingInHeap(16 * 1024),
    describe: (amount) =>
      `There are more requests than the limit of ${amount} per import. Split the log, for example by day, or give Node a larger heap`,
  },
  relatedRequests: {
    variable: "PREFIXSCOPE_MAX_RELATED_REQUESTS",
    scale: 1,
    defaultValue: countFittingInHeap(40 * 1024),
    describe: (amount) =>
      `More requests than the limit of ${amount} would have to be analysed together. Split the log, for example by day, or give Node a larger heap`,
  },
  // Content may take a third of the heap. The analysis needs the rest.
  contentBytes: {
    variable: "PREFIXSCOPE_MAX_CONTENT_MB",
    scale: MB,
    defaultValue: Math.floor(HEAP_BYTES / 3 / MB),
    describe: (amount) =>
      `The log's content, not counting repeats, needs more memory than the limit of ${amount} MB per import. Import the log in parts, or give Node a larger heap`,
  },
} satisfies Record<string, LimitSpec>;

export type LimitName = keyof typeof LIMITS;
export type Limits = Record<LimitName, number>;

/** For parsing content that already passed the limits when it was imported. */
export const NO_LIMITS = Object.fromEntries(Object.keys(LIMITS).map((name) => [name, Infinity])) as Limits;

/** A limit was exceeded, which fails the whole import. The message names the limit and never quotes the log. */
export class LimitError extends Error {
  override readonly name = "LimitError";

  constructor(
    readonly limit: LimitName,
    limits: Limits,
  ) {
    const { describe, scale, variable } = LIMITS[limit];
    const amount = limits[limit] / scale;
    const amountText = amount < 10 ? String(Number(amount.toPrecision(2))) : formatInteger(amount);
    super(`${describe(amountText)}. ${variable} changes the limit.`);
  }
}

export function readLimitsFromEnv(env: Record<string, string | undefined> = process.env): Limits {
  const entries = Object.entries(LIMITS).map(([name, { variable, scale, defaultValue }]) => {
    const amount = Number(env[variable] || defaultValue);
    if (!(amount > 0 && Number.isFinite(amount))) throw new Error(`${variable} must be a number above 0.`);
    return [name, Math.ceil(amount * scale)];
  });
  return Object.fromEntries(entries);
}
