import type { Content, Message } from "../message";
import { getHistoryHash, type History, type PlacedContent } from "./nodes";
import { ContentView, HistoryView } from "./shared-suffix";

/** Walks over whole histories that are safe to run for every request, because they do not build the views of a shared suffix. */

/** A history's messages, oldest first. */
export function listMessages(history: History): Message[] {
  const messages: Message[] = [];
  let node: History | null = history;
  while (node?.message) {
    if (node instanceof HistoryView) {
      const { oldPrefix, newPrefix }: HistoryView["suffix"] = node.suffix;
      for (
        let original: History | null = node.original;
        original?.message && original !== oldPrefix;
        original = original.previous
      )
        messages.push(original.message);
      node = newPrefix;
    } else {
      messages.push(node.message);
      node = node.previous;
    }
  }
  return messages.reverse();
}

/**
 * For memoizing a value that is computed from a history's messages. If `history` is an earlier history with its beginning
 * edited, and `areEquivalent` accepts the new and the old beginning, returns that earlier history. Otherwise returns null.
 */
export function findEquivalentHistory(history: History, areEquivalent: (a: History, b: History) => boolean): History | null {
  if (!(history instanceof HistoryView)) return null;
  return areEquivalent(history.suffix.newPrefix, history.suffix.oldPrefix) ? history.original : null;
}

/** A memoized `reduce` over histories, oldest message first. A view of a shared suffix is folded anew, so that it stays small. */
export class MessageFold<Value> {
  private readonly values = new WeakMap<History, Value>();

  constructor(
    private readonly initial: Value,
    private readonly step: (before: Value, message: Message, index: number) => Value,
  ) {}

  foldUpTo(history: History): Value {
    const pending: History[] = [];
    let node: History | null = history;
    for (; node?.message && !this.values.has(node); node = node.previous) {
      if (node instanceof HistoryView)
        return listMessages(history).reduce((value, message, index) => this.step(value, message, index), this.initial);
      pending.push(node);
    }
    let value = (node && this.values.get(node)) ?? this.initial;
    for (const added of pending.reverse()) {
      value = this.step(value, added.message as Message, added.length - 1);
      this.values.set(added, value);
    }
    return value;
  }
}

/** A memoized `reduce` over lists of content, oldest first. Each call goes on from the nearest node that has a value. */
export class ContentFold<Value> {
  private readonly values = new WeakMap<PlacedContent, Value>();

  constructor(
    private readonly initial: Value,
    private readonly step: (before: Value, content: Content) => Value,
  ) {}

  foldUpTo(last: PlacedContent | null): Value {
    const pending: PlacedContent[] = [];
    let node = last;
    for (; node && !(node instanceof ContentView) && !this.values.has(node); node = node.previous) pending.push(node);

    let value = node ? (this.values.get(node) ?? this.foldUpToView(node as ContentView)) : this.initial;
    for (const placed of pending.reverse()) {
      value = this.step(value, placed.content);
      this.values.set(placed, value);
    }
    return value;
  }

  /** Reads the content from the originals, and memoizes only the last value. */
  private foldUpToView(last: ContentView): Value {
    const { suffix } = last;
    const pending: Content[] = [];
    let start: Value | undefined;
    for (let node: PlacedContent | null = last.original; node && node !== suffix.oldPrefix.end; node = node.previous) {
      const view = suffix.findBuiltContent(node);
      start = view && this.values.get(view);
      if (start !== undefined) break;
      pending.push(node.content);
    }
    let value: Value = start ?? this.foldUpTo(suffix.newPrefix.end);
    for (const content of pending.reverse()) value = this.step(value, content);
    this.values.set(last, value);
    return value;
  }
}

/** How many nodes `findDivergence` keeps at each end of a stretch that it skips, so that a diff can still align the two sides. */
const SKIP_MARGIN = 8;

/** Original nodes to leave out: `newest` and those before it, back to but not including `resumeAt`. */
interface Skip {
  newest: PlacedContent;
  resumeAt: PlacedContent;
}

function findAtDepth(last: PlacedContent, depth: number): PlacedContent | null {
  let node: PlacedContent | null = last;
  while (node && node.depth > depth) node = node.previous;
  return node;
}

/** Two views of the same original list have the same content for as long as both suffixes last. */
function findSkip(a: ContentView, b: ContentView): Skip | null {
  const newestDepth = Math.min(a.original.depth, b.original.depth);
  const resumeDepth = Math.max(a.suffix.oldPrefix.end.depth, b.suffix.oldPrefix.end.depth) + SKIP_MARGIN;
  if (newestDepth - SKIP_MARGIN <= resumeDepth) return null;
  if (findAtDepth(a.original, newestDepth) !== findAtDepth(b.original, newestDepth)) return null;
  const newest = findAtDepth(a.original, newestDepth - SKIP_MARGIN);
  const resumeAt = findAtDepth(a.original, resumeDepth);
  return newest && resumeAt && { newest, resumeAt };
}

/** Adds the nodes from `last` back to the skipped stretch to `collected`, and returns the node before that stretch. */
function collectAndSkip(last: ContentView, { newest, resumeAt }: Skip, collected: PlacedContent[]): PlacedContent | null {
  for (let node: PlacedContent | null = last; node; node = node.previous) {
    if (node instanceof ContentView && node.original === newest) break;
    collected.push(node);
  }
  return last.suffix.viewContent(resumeAt);
}

/**
 * What each of two lists of content has after their longest common beginning, oldest first. For `A B C D` and `A X C D`, that
 * is `B C D` and `X C D`, and `commonEnd` is `A`. The middle of a long stretch that both lists are known to have may be left out.
 */
export function findDivergence(
  beforeEnd: PlacedContent | null,
  afterEnd: PlacedContent | null,
): { before: PlacedContent[]; after: PlacedContent[]; commonEnd: PlacedContent | null } {
  const before: PlacedContent[] = [];
  const after: PlacedContent[] = [];
  let a = beforeEnd;
  let b = afterEnd;
  while (getHistoryHash(a) !== getHistoryHash(b)) {
    const skip = a instanceof ContentView && b instanceof ContentView ? findSkip(a, b) : null;
    if (skip) {
      a = collectAndSkip(a as ContentView, skip, before);
      b = collectAndSkip(b as ContentView, skip, after);
    } else if (a && a.depth >= (b?.depth ?? 0)) {
      before.push(a);
      a = a.previous;
    } else if (b) {
      after.push(b);
      b = b.previous;
    }
  }
  return { before: before.reverse(), after: after.reverse(), commonEnd: b };
}
