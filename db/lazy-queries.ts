export interface Statement {
  text: string;
  params?: unknown[];
  asArrays?: boolean;
}

/**
 * Implements the driver's `unsafe` for a stand-in client. A query is sent only when it is awaited, because Drizzle may first
 * call `values()` on it to get rows as arrays.
 */
export function createLazyQueries<Result>(
  run: (statement: Required<Statement>) => Promise<Result>,
): (text: string, params?: unknown[]) => PromiseLike<Result> & { values(): Promise<Result> } {
  return (text, params = []) => ({
    // biome-ignore lint/suspicious/noThenProperty: the driver's queries are lazy thenables, and Drizzle relies on that
    then: (resolve, reject) => run({ text, params, asArrays: false }).then(resolve, reject),
    values: () => run({ text, params, asArrays: true }),
  });
}
