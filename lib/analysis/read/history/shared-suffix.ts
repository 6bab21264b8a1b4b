import { remembered } from "@/lib/base/maps";
import { createRebaser, type HistoryHash } from "./hash";
import type { AssistantTurn, EndsInContent, Graft, History, PlacedContent, PlacedThinking } from "./nodes";

class LazyGraft implements Graft {
  private readonly histories = new Map<History, History>();
  private readonly contents = new Map<PlacedContent, PlacedContent>();
  private readonly turns = new Map<AssistantTurn, AssistantTurn>();
  readonly rebase: (hash: HistoryHash) => HistoryHash;

  constructor(
    readonly base: EndsInContent,
    readonly stock: EndsInContent,
  ) {
    this.rebase = createRebaser(stock.end, base.end);
  }

  history(source: History): History {
    return source === this.stock ? this.base : remembered(this.histories, source, () => new GraftedHistory(this, source));
  }

  content(source: PlacedContent | null): PlacedContent | null {
    if (!source || !this.moves(source)) return this.glance(source);
    return remembered(this.contents, source, () => new GraftedContent(this, source));
  }

  glance(source: PlacedContent | null): PlacedContent | null {
    if (source === this.stock.end) return this.base.end;
    return source && this.moves(source) ? new GraftedContent(this, source) : source;
  }

  turn(source: AssistantTurn | null): AssistantTurn | null {
    if (!source || source === this.stock.turn) return this.base.turn;
    return remembered(this.turns, source, () => new GraftedTurn(this, source));
  }

  madeContent(source: PlacedContent): PlacedContent | undefined {
    return this.contents.get(source);
  }

  madeTurn(source: AssistantTurn): AssistantTurn | undefined {
    return this.turns.get(source);
  }

  /** Content from a compaction block on has no past to differ in. */
  private moves(source: PlacedContent): boolean {
    return source !== this.stock.end && source.compaction === this.stock.end.compaction;
  }
}

/** For a rest that starts with an assistant turn. Null where it would not be read alike after the two. */
export function graftOf(base: History, stock: History): Graft | null {
  return endsInInput(base) && endsInInput(stock) && legacyOf(base) === legacyOf(stock) ? new LazyGraft(base, stock) : null;
}

function endsInInput(history: History): history is EndsInContent {
  const { message, end, length } = history;
  return message?.role === "user" && end?.messageIndex === length - 1 && !end.content.compaction;
}

/** All that later messages take from a history, beside its hash and depth. */
function legacyOf({ length, effort, waitingEffort, afterInput, end }: EndsInContent): string {
  return JSON.stringify([length, effort, waitingEffort, afterInput, end.masked, end.gap, end.namedTools]);
}

class GraftedHistory implements History {
  readonly message: History["message"];
  readonly length: number;
  readonly effort: History["effort"];
  readonly waitingEffort: History["effort"];
  readonly afterInput: boolean;

  constructor(
    readonly graft: LazyGraft,
    readonly source: History,
  ) {
    this.message = source.message;
    this.length = source.length;
    this.effort = source.effort;
    this.waitingEffort = source.waitingEffort;
    this.afterInput = source.afterInput;
  }

  get previous(): History | null {
    return this.source.previous && this.graft.history(this.source.previous);
  }

  get end(): PlacedContent | null {
    return this.graft.content(this.source.end);
  }

  get turn(): AssistantTurn | null {
    return this.graft.turn(this.source.turn);
  }
}

class GraftedContent implements PlacedContent {
  readonly historyHash: HistoryHash;

  constructor(
    readonly graft: LazyGraft,
    readonly source: PlacedContent,
  ) {
    this.historyHash = graft.rebase(source.historyHash);
  }

  get previous(): PlacedContent | null {
    return this.graft.content(this.source.previous);
  }

  get depth(): number {
    return this.source.depth + this.graft.base.end.depth - this.graft.stock.end.depth;
  }

  get compaction(): PlacedContent | null {
    return this.graft.base.end.compaction;
  }

  get content(): PlacedContent["content"] {
    return this.source.content;
  }

  get messageIndex(): number {
    return this.source.messageIndex;
  }

  get masked(): boolean {
    return this.source.masked;
  }

  get gap(): PlacedContent["gap"] {
    return this.source.gap;
  }

  get namedTools(): readonly string[] {
    return this.source.namedTools;
  }

  get replyMark(): string | null {
    return this.source.replyMark;
  }
}

class GraftedTurn implements AssistantTurn {
  readonly messages: AssistantTurn["messages"];
  readonly thinking: PlacedThinking[];

  constructor(
    readonly graft: LazyGraft,
    readonly source: AssistantTurn,
  ) {
    this.messages = source.messages;
    this.thinking = source.thinking.map((placed) => ({ ...placed, follows: graft.content(placed.follows) }));
  }

  get previous(): AssistantTurn | null {
    return this.graft.turn(this.source.previous);
  }

  get from(): History {
    return this.graft.history(this.source.from);
  }

  get end(): PlacedContent | null {
    return this.graft.content(this.source.end);
  }
}
