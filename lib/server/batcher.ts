interface Waiting<Item, Result> {
  item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

export interface Gathering<Item, Result> {
  /** Gives a test that is asked of the waiting items in turn, and says which join the next group. The first always does. */
  chooser?(): (item: Item) => boolean;
  /** Gives each item's result, in their order. */
  work(group: Item[]): Promise<Result[]>;
  /** After any other failure of a group each of its items is tried alone, so that one bad item fails no other. */
  failsAll(error: unknown): boolean;
}

/** Items wait while the group before them is worked on, and then go together. None waits for company. */
export function gathered<Item, Result>({ chooser, work, failsAll }: Gathering<Item, Result>): (item: Item) => Promise<Result> {
  let waiting: Waiting<Item, Result>[] = [];
  let working = false;

  async function settle(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await work(group.map(({ item }) => item));
      for (const [index, result] of results.entries()) group[index]?.resolve(result);
    } catch (error) {
      if (group.length === 1 || failsAll(error)) for (const { reject } of group) reject(error);
      else for (const one of group) await settle([one]);
    }
  }

  async function drain(): Promise<void> {
    working = true;
    while (waiting.length > 0) {
      const joins = chooser?.();
      const group = new Set(waiting.filter(({ item }, index) => joins?.(item) !== false || index === 0));
      waiting = waiting.filter((one) => !group.has(one));
      await settle([...group]);
    }
    working = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!working) void drain();
    });
}
