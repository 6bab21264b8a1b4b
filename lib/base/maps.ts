/** The value under a key, made and stored on first use. */
export function remembered<Key, Value>(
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
  for (const value of values) remembered(groups, keyOf(value), () => []).push(value);
  return groups;
}

export function sumOf<Value>(values: Iterable<Value>, amountOf: (value: Value) => number): number {
  let sum = 0;
  for (const value of values) sum += amountOf(value);
  return sum;
}

/** The same order, except that nothing comes before its parent. A cycle is cut where it closes. */
export function parentsFirst<Member>(members: Member[], parentOf: (member: Member) => Member | null | undefined): Member[] {
  const seen = new Set<Member>();
  return members.flatMap((member) => {
    const lineage: Member[] = [];
    for (let at: Member | null | undefined = member; at && !seen.has(at); at = parentOf(at)) {
      seen.add(at);
      lineage.push(at);
    }
    return lineage.reverse();
  });
}

export function pluck<Row, Key extends keyof Row>(rows: readonly Row[], key: Key): Row[Key][] {
  return rows.map((row) => row[key]);
}

/** Fields that are undefined are left out. */
export function pick<Source, Key extends keyof Source>(source: Source, ...keys: Key[]): Pick<Source, Key> {
  const present = keys.filter((key) => source[key] !== undefined);
  return Object.fromEntries(present.map((key) => [key, source[key]])) as Pick<Source, Key>;
}
