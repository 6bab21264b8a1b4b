/**
 * Batches concurrent calls, as a database's group commit does. One batch is processed at a time, and the items that arrive
 * meanwhile form the next. There is no timer: an item that finds the batcher idle is processed at once, alone.
 *
 * If A arrives, and B and C arrive while A is being processed, the batches are [A] and [B, C].
 */

interface BatcherOptions<Item, Result> {
  /** Returns one result for each item, in the items' order. */
  processBatch(batch: [Item, ...Item[]]): Promise<Result[]>;
  /**
   * Called once for each batch. The filter is asked about the waiting items in order, and those that it rejects wait for a later
   * batch. The oldest item always joins, whatever the filter says.
   */
  createFilter?(): (item: Item) => boolean;
  /** Whether an error fails every item of the batch. After any other error each item is retried alone, to isolate the bad one. */
  failsWholeBatch(error: unknown): boolean;
}

interface PendingCall<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Returns a function that submits one item, and resolves with its result once its batch is done. */
export function createBatcher<Item, Result>(options: BatcherOptions<Item, Result>): (item: Item) => Promise<Result> {
  const { processBatch, createFilter, failsWholeBatch } = options;
  let waiting: PendingCall<Item, Result>[] = [];
  let isProcessing = false;

  async function settle(batch: PendingCall<Item, Result>[]): Promise<void> {
    try {
      const results = await processBatch(batch.map(({ item }) => item) as [Item, ...Item[]]);
      for (const [index, result] of results.entries()) batch[index]?.resolve(result);
    } catch (error) {
      if (batch.length === 1 || failsWholeBatch(error)) for (const { reject } of batch) reject(error);
      else for (const call of batch) await settle([call]);
    }
  }

  async function drain(): Promise<void> {
    isProcessing = true;
    while (waiting.length > 0) {
      const canJoin = createFilter?.() ?? (() => true);
      const batch = new Set(waiting.filter(({ item }, index) => canJoin(item) || index === 0));
      waiting = waiting.filter((call) => !batch.has(call));
      await settle([...batch]);
    }
    isProcessing = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!isProcessing) void drain();
    });
}
