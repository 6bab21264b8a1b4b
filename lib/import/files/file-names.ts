/** Puts `turn-2` before `turn-10`, since file order stands in for time where a log has none. */
export function sortedByName<Item>(items: Item[], nameOf: (item: Item) => string): Item[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return items.toSorted((a, b) => compare(nameOf(a), nameOf(b)));
}

/** What systems and tools leave in folders and archives. */
export function isClutter(name: string): boolean {
  return /(?:^|[\\/])(?:__MACOSX|\.git|node_modules|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^\\/]*)(?:$|[\\/])/.test(name);
}

/** The name by which one file refers to another, which survives copying and decompression. */
export function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).replace(/\.gz$/, "");
}
