export interface Statement {
  text: string;
  params?: unknown[];
  asArrays?: boolean;
}

/** The driver's `unsafe`, for a client of our own. A query is sent when it is awaited, so that `values` can still choose its shape. */
export function lazyQueries<Result>(
  run: (statement: Required<Statement>) => Promise<Result>,
): (text: string, params?: unknown[]) => PromiseLike<Result> & { values(): Promise<Result> } {
  return (text, params = []) => ({
    // biome-ignore lint/suspicious/noThenProperty: see above
    then: (resolve, reject) => run({ text, params, asArrays: false }).then(resolve, reject),
    values: () => run({ text, params, asArrays: true }),
  });
}
