import { getOrCreate } from "@/lib/base/maps";
import { createRebaser, type HistoryHash } from "./hash";
import type { AssistantTurn, History, PlacedContent, PlacedThinking } from "./nodes";

/**
 * Histories that differ early and then go on alike share their suffix through lazy views.
 *
 * History nodes point backwards, so an early edit makes every later node a new one. A client that puts the step number in
 * its first message would need a whole new list for each request, and memory would grow with the square of the turns:
 *
 *     request 40   "Fix it. Step 40."   B C ... Y          old prefix, then the suffix as real nodes (the originals)
 *     request 41   "Fix it. Step 41."   B C ... Y Z        new prefix, then views of B ... Y Z
 *
 * A view reads its message from the original node, and computes its `historyHash` from the original's in constant time
 * (`hash.ts`). A view is built only when it is asked for, and most requests ask only for their last few.
 *
 * Invariant: a view has the same values as the node that `appendMessage` would have built, and asking for the same view twice
 * gives the same object, so views work as map keys. Originals are never views. Only this folder may import this file: all
 * other code sees plain nodes, and goes through long histories with `turns.ts` and `walks.ts`.
 *
 * What it buys, together with the three caches that `AnalysisOptions.plain` also turns off. The figures are processor time
 * and retained heap for examining the logs of `test/bench/edited-logs.ts` and building the report, on Node 20:
 *
 *     on every turn                 turns    with sharing     plain
 *     nothing changes               1,000    0.9 s   16 MB
 *     the first message changes       200    0.8 s    8 MB     1.6 s      55 MB
 *                                   1,000    3.2 s   29 MB    15.2 s   1,179 MB
 */

type HistoryWithContent = History & { end: PlacedContent };

/** Whatever follows `oldPrefix` in the tree of histories, seen as if it followed `newPrefix`. */
export class SharedSuffix {
  private readonly histories = new Map<History, History>();
  private readonly contents = new Map<PlacedContent, PlacedContent>();
  private readonly turns = new Map<AssistantTurn, AssistantTurn>();
  /** Turns an original's `historyHash` into its view's. */
  readonly rebase: (hash: HistoryHash) => HistoryHash;

  constructor(
    readonly newPrefix: HistoryWithContent,
    readonly oldPrefix: HistoryWithContent,
  ) {
    this.rebase = createRebaser(oldPrefix.end, newPrefix.end);
  }

  viewHistory(original: History): History {
    if (original === this.oldPrefix) return this.newPrefix;
    return getOrCreate(this.histories, original, () => new HistoryView(this, original));
  }

  viewContent(original: PlacedContent | null): PlacedContent | null {
    if (!original || !this.needsView(original)) return this.peekContent(original);
    return getOrCreate(this.contents, original, () => new ContentView(this, original));
  }

  viewTurn(original: AssistantTurn | null): AssistantTurn | null {
    if (!original || original === this.oldPrefix.turn) return this.newPrefix.turn;
    return getOrCreate(this.turns, original, () => new TurnView(this, original));
  }

  /** Like `viewContent`, but the view is not memoized, so it can be garbage collected at once. */
  peekContent(original: PlacedContent | null): PlacedContent | null {
    if (original === this.oldPrefix.end) return this.newPrefix.end;
    return original && this.needsView(original) ? new ContentView(this, original) : original;
  }

  findBuiltContent(original: PlacedContent): PlacedContent | undefined {
    return this.contents.get(original);
  }

  findBuiltTurn(original: AssistantTurn): AssistantTurn | undefined {
    return this.turns.get(original);
  }

  /** A compaction block in the suffix starts a new list of content, which is the same after either prefix. */
  private needsView(original: PlacedContent): boolean {
    return original !== this.oldPrefix.end && original.compaction === this.oldPrefix.end.compaction;
  }
}

/** For a suffix that starts with an assistant turn. Null if the suffix would be read differently after the two prefixes. */
export function shareSuffix(newPrefix: History, oldPrefix: History): SharedSuffix | null {
  if (!endsInUserContent(newPrefix) || !endsInUserContent(oldPrefix)) return null;
  return serialiseInherited(newPrefix) === serialiseInherited(oldPrefix) ? new SharedSuffix(newPrefix, oldPrefix) : null;
}

function endsInUserContent(history: History): history is HistoryWithContent {
  const { message, end, length } = history;
  return message?.role === "user" && end?.messageIndex === length - 1 && !end.content.compaction;
}

/** The values that later nodes inherit from a prefix, and that a view copies from its original without adjusting them. */
function serialiseInherited({ length, effort, waitingEffort, afterInput, end }: HistoryWithContent): string {
  return JSON.stringify([length, effort, waitingEffort, afterInput, end.masked, end.omitted, end.namedTools]);
}

export class HistoryView implements History {
  readonly message: History["message"];
  readonly length: number;
  readonly effort: History["effort"];
  readonly waitingEffort: History["effort"];
  readonly afterInput: boolean;

  constructor(
    readonly suffix: SharedSuffix,
    readonly original: History,
  ) {
    this.message = original.message;
    this.length = original.length;
    this.effort = original.effort;
    this.waitingEffort = original.waitingEffort;
    this.afterInput = original.afterInput;
  }

  get previous(): History | null {
    return this.original.previous && this.suffix.viewHistory(this.original.previous);
  }

  get end(): PlacedContent | null {
    return this.suffix.viewContent(this.original.end);
  }

  get turn(): AssistantTurn | null {
    return this.suffix.viewTurn(this.original.turn);
  }
}

export class ContentView implements PlacedContent {
  readonly historyHash: HistoryHash;

  constructor(
    readonly suffix: SharedSuffix,
    readonly original: PlacedContent,
  ) {
    this.historyHash = suffix.rebase(original.historyHash);
  }

  get previous(): PlacedContent | null {
    return this.suffix.viewContent(this.original.previous);
  }

  get depth(): number {
    return this.original.depth + this.suffix.newPrefix.end.depth - this.suffix.oldPrefix.end.depth;
  }

  get compaction(): PlacedContent | null {
    return this.suffix.newPrefix.end.compaction;
  }

  get content(): PlacedContent["content"] {
    return this.original.content;
  }

  get messageIndex(): number {
    return this.original.messageIndex;
  }

  get masked(): boolean {
    return this.original.masked;
  }

  get omitted(): PlacedContent["omitted"] {
    return this.original.omitted;
  }

  get namedTools(): readonly string[] {
    return this.original.namedTools;
  }

  get replyMark(): string | null {
    return this.original.replyMark;
  }
}

export class TurnView implements AssistantTurn {
  readonly messages: AssistantTurn["messages"];
  readonly thinking: PlacedThinking[];

  constructor(
    readonly suffix: SharedSuffix,
    readonly original: AssistantTurn,
  ) {
    this.messages = original.messages;
    this.thinking = original.thinking.map((placed) => ({ ...placed, follows: suffix.viewContent(placed.follows) }));
  }

  get previous(): AssistantTurn | null {
    return this.suffix.viewTurn(this.original.previous);
  }

  get from(): History {
    return this.suffix.viewHistory(this.original.from);
  }

  get end(): PlacedContent | null {
    return this.suffix.viewContent(this.original.end);
  }
}
