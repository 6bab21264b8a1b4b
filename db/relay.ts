import type { Sql, TransactionSql } from "postgres";
import { createLazyQueries } from "./lazy-queries";

/**
 * Lets a task in a worker thread use the database without a connection of its own, by running its statements on the main
 * thread's client. The embedded database needs that, since it takes a single connection in all.
 *
 * A relay serves one task. Between `begin` and `end`, every statement of that task belongs to the open transaction.
 */
export interface Relay {
  query(text: string, params: unknown[], asArrays: boolean): Promise<unknown[]>;
  begin(): Promise<void>;
  end(shouldCommit: boolean): Promise<void>;
}

const ROLLBACK = new Error("Rolled back by a worker.");

/** The main thread's end of a relay. Call `close` when the task has ended or its thread has died, to roll back what is open. */
export function serveRelay(client: Sql): Relay & { close(): void } {
  let openTransaction: { tx: TransactionSql; finish(shouldCommit: boolean): void } | null = null;
  let transactionEnded: Promise<unknown> = Promise.resolve();
  let isClosed = false;
  return {
    async query(text, params, asArrays): Promise<unknown[]> {
      const query = (openTransaction?.tx ?? client).unsafe(text, params as string[]);
      return [...(await (asArrays ? query.values() : query))];
    },
    // The driver ends a transaction when its callback settles, so the callback waits here until `end` or `close` is called.
    begin: () =>
      new Promise((resolveBegun, rejectBegun) => {
        transactionEnded = client.begin(async (tx) => {
          const shouldCommit = await new Promise<boolean>((finish) => {
            openTransaction = { tx, finish };
            if (isClosed) finish(false);
            resolveBegun();
          });
          if (!shouldCommit) throw ROLLBACK;
        });
        transactionEnded.catch(rejectBegun);
      }),
    async end(shouldCommit): Promise<void> {
      openTransaction?.finish(shouldCommit);
      openTransaction = null;
      await (shouldCommit ? transactionEnded : transactionEnded.catch(() => {}));
    },
    close(): void {
      isClosed = true;
      openTransaction?.finish(false);
    },
  };
}

/** The worker's end of a relay: a stand-in for the driver's client, with only the parts that Drizzle uses. */
export function createRelayedClient(relay: Relay): Sql {
  const client = {
    options: { parsers: {}, serializers: {} },
    unsafe: createLazyQueries(({ text, params, asArrays }) => relay.query(text, params, asArrays)),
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
