/** Puts `turn-2` before `turn-10`, since file order stands in for time where a log has none. */
export function sortByName<Item>(items: Item[], nameOf: (item: Item) => string): Item[] {
  const { compare } = new Intl.Collator("en", { numeric: true });
  return items.toSorted((a, b) => compare(nameOf(a), nameOf(b)));
}

/** Whether the path is something that an operating system or a tool leaves in folders. `.#name` is an Emacs lock file. */
export function isClutter(name: string): boolean {
  return /(?:^|[\\/])(?:__MACOSX|\.git|node_modules|\.DS_Store|Thumbs\.db|desktop\.ini|\.[_#][^\\/]*)(?:$|[\\/])/.test(name);
}

/**
 * Whether this is one of the other files that Claude Code keeps beside its transcripts. They are skipped, because a saved tool
 * result can itself be a log, whose requests are not the session's.
 */
export function isBesideTranscripts(path: string): boolean {
  const sideFile =
    /(?:^|\/)(?:agent-[^/]+\.meta\.json|sessions-index\.json|memory\/[^/]+\.md|[\da-f-]{36}\/(?:tool-results|mcp-tasks)\/.*)$/;
  return sideFile.test(path.replaceAll("\\", "/").slice(-1024));
}

/**
 * The file's name without its folder or `.gz`. Files refer to each other by this name, which survives copying and compression.
 */
export function getBaseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1).replace(/\.gz$/, "");
}
