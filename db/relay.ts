import type { Sql, TransactionSql } from "postgres";
import { lazyQueries } from "./lazy-queries";

/**
 * A worker thread's way to the database. Its statements run on the main thread's pool, since the embedded database takes
 * one connection in all. While a transaction is open, every statement of the worker belongs to it.
 */
export interface Relay {
  query(text: string, params: unknown[], asArrays: boolean): Promise<unknown[]>;
  begin(): Promise<void>;
  end(commit: boolean): Promise<void>;
}

const ROLLBACK = new Error("Rolled back by a worker.");

/** The main thread's end. Call `close` when the worker is done or dead: it rolls back what is open. */
export function serveRelay(client: Sql): Relay & { close(): void } {
  let open: { tx: TransactionSql; finish(commit: boolean): void } | null = null;
  let ended: Promise<unknown> = Promise.resolve();
  let closed = false;
  return {
    async query(text, params, asArrays): Promise<unknown[]> {
      const query = (open?.tx ?? client).unsafe(text, params as string[]);
      return [...(await (asArrays ? query.values() : query))];
    },
    begin: () =>
      new Promise((begun, failed) => {
        ended = client.begin(async (tx) => {
          const commit = await new Promise<boolean>((finish) => {
            open = { tx, finish };
            if (closed) finish(false);
            begun();
          });
          if (!commit) throw ROLLBACK;
        });
        ended.catch(failed);
      }),
    async end(commit): Promise<void> {
      open?.finish(commit);
      open = null;
      await (commit ? ended : ended.catch(() => {}));
    },
    close(): void {
      closed = true;
      open?.finish(false);
    },
  };
}

/** The worker's end: as much of the driver's interface as Drizzle uses. */
export function relayedClient(relay: Relay): Sql {
  const client = {
    options: { parsers: {}, serializers: {} },
    unsafe: lazyQueries(({ text, params, asArrays }) => relay.query(text, params, asArrays)),
    async begin(work: (tx: unknown) => Promise<unknown>): Promise<unknown> {
      await relay.begin();
      const result = await work(client).catch(async (error: unknown) => {
        await relay.end(false);
        throw error;
      });
      await relay.end(true);
      return result;
    },
  };
  return client as unknown as Sql;
}
