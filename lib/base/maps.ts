/** Returns the value under `key`. If there is none, calls `make` and stores its result first. */
export function getOrCreate<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Value>(values: Iterable<Value>, keyOf: (value: Value) => Key): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) getOrCreate(groups, keyOf(value), () => []).push(value);
  return groups;
}

export function sumBy<Value>(values: Iterable<Value>, amountOf: (value: Value) => number): number {
  let sum = 0;
  for (const value of values) sum += amountOf(value);
  return sum;
}

/** Keeps the order of `members`, but moves each parent before its children. A cycle is broken at the edge that closes it. */
export function sortParentsFirst<Member>(members: Member[], parentOf: (member: Member) => Member | null | undefined): Member[] {
  const seen = new Set<Member>();
  return members.flatMap((member) => {
    const lineage: Member[] = [];
    for (let ancestor: Member | null | undefined = member; ancestor && !seen.has(ancestor); ancestor = parentOf(ancestor)) {
      seen.add(ancestor);
      lineage.push(ancestor);
    }
    return lineage.reverse();
  });
}

export function pluck<Row, Key extends keyof Row>(rows: readonly Row[], key: Key): Row[Key][] {
  return rows.map((row) => row[key]);
}

/** Copies the named fields, leaving out those that are undefined. */
export function pick<Source, Key extends keyof Source>(source: Source, ...keys: Key[]): Pick<Source, Key> {
  const present = keys.filter((key) => source[key] !== undefined);
  return Object.fromEntries(present.map((key) => [key, source[key]])) as Pick<Source, Key>;
}
