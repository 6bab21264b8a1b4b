import { getOrCreate } from "@/lib/base/maps";
import type { AssistantTurn, PlacedContent } from "./nodes";
import { type SharedSuffix, TurnView } from "./shared-suffix";

/**
 * How to loop over a request's assistant turns.
 *
 * The turns behind an early edit are built on demand, and stay in memory once built. Following `previous` through all of them
 * for every request would cost gigabytes at 1,000 edited turns. These iterators give a short-lived `TurnRef` for each turn
 * instead, and the caller builds only the turns that it has to keep:
 *
 *     for (const ref of iterateTurnsBack(history.turn)) if (isWanted(ref.asFirstRead.messages)) keep(ref.resolve());
 */

/** A cheap handle on one assistant turn of one request. */
export interface TurnRef {
  /** The same messages at the same index. If the turn `followsEdit`, the history before them is an earlier request's. */
  readonly asFirstRead: AssistantTurn;
  /** Whether the turn is part of a long unchanged stretch behind an edit, and so is built on demand. */
  readonly followsEdit: boolean;
  /** The turn as this request has it, built if need be. Always the same object. */
  resolve(): AssistantTurn;
  /** The result of `resolve` if the turn is already built, otherwise undefined. */
  peek(): AssistantTurn | undefined;
  /** `resolve().thinking[index].follows`, without building the turn. For comparing only: never keep it or use it as a key. */
  peekPrefixEnd(thinkingIndex: number): PlacedContent | null;
}

class BuiltTurnRef implements TurnRef {
  readonly followsEdit = false;

  constructor(readonly asFirstRead: AssistantTurn) {}

  resolve(): AssistantTurn {
    return this.asFirstRead;
  }

  peek(): AssistantTurn {
    return this.asFirstRead;
  }

  peekPrefixEnd(thinkingIndex: number): PlacedContent | null {
    return this.asFirstRead.thinking[thinkingIndex]?.follows ?? null;
  }
}

class LazyTurnRef implements TurnRef {
  readonly followsEdit = true;

  constructor(
    readonly asFirstRead: AssistantTurn,
    readonly suffix: SharedSuffix,
  ) {}

  resolve(): AssistantTurn {
    return this.suffix.viewTurn(this.asFirstRead) as AssistantTurn;
  }

  peek(): AssistantTurn | undefined {
    return this.suffix.findBuiltTurn(this.asFirstRead);
  }

  peekPrefixEnd(thinkingIndex: number): PlacedContent | null {
    return this.suffix.peekContent(this.asFirstRead.thinking[thinkingIndex]?.follows ?? null);
  }
}

const getSuffix = (ref: TurnRef): SharedSuffix | null => (ref instanceof LazyTurnRef ? ref.suffix : null);

export function toTurnRef(turn: AssistantTurn): TurnRef {
  return turn instanceof TurnView ? new LazyTurnRef(turn.original, turn.suffix) : new BuiltTurnRef(turn);
}

function findPreviousRef(ref: TurnRef): TurnRef | null {
  const { previous } = ref.asFirstRead;
  const suffix = getSuffix(ref);
  if (suffix && previous && previous !== suffix.oldPrefix.turn) return new LazyTurnRef(previous, suffix);
  const turn = suffix ? suffix.newPrefix.turn : previous;
  return turn && toTurnRef(turn);
}

/** The turns up to and including `last`, newest first. */
export function* iterateTurnsBack(last: AssistantTurn | null): Generator<TurnRef> {
  for (let ref = last && toTurnRef(last); ref; ref = findPreviousRef(ref)) yield ref;
}

/** Walks back from `last` to the first built turn that `isKnown`. Returns that turn, and the turns after it, oldest first. */
export function listNewTurns(
  last: AssistantTurn | null,
  isKnown: (turn: AssistantTurn) => boolean,
): { lastKnown: AssistantTurn | null; refs: TurnRef[] } {
  const refs: TurnRef[] = [];
  for (let ref = last && toTurnRef(last); ref; ref = findPreviousRef(ref)) {
    const turn = ref.peek();
    if (turn && isKnown(turn)) return { lastKnown: turn, refs: refs.reverse() };
    refs.push(ref);
  }
  return { lastKnown: null, refs: refs.reverse() };
}

/** The turns up to and including `last`, oldest first. */
export const listTurns = (last: AssistantTurn | null): TurnRef[] => listNewTurns(last, () => false).refs;

/** For callers that look only at each turn's messages and thinking, and not at the history before the turn. Oldest first. */
export const listTurnsAsFirstRead = (last: AssistantTurn | null): AssistantTurn[] =>
  listTurns(last).map((ref) => ref.asFirstRead);

/** Cuts a request's turns into runs. The turns of one run all follow the same edit, or all follow none. */
export function splitAtEdits(refs: TurnRef[]): [TurnRef, ...TurnRef[]][] {
  const runs: [TurnRef, ...TurnRef[]][] = [];
  for (const ref of refs) {
    const run = runs.at(-1);
    if (run && getSuffix(run[0]) === getSuffix(ref)) run.push(ref);
    else runs.push([ref]);
  }
  return runs;
}

/** The last turn that starts at or before `messageIndex`. No other turn is built. */
export function findTurnAt(last: AssistantTurn | null, messageIndex: number): AssistantTurn | null {
  let turn = last;
  while (turn) {
    if (turn instanceof TurnView) {
      const { suffix, original } = turn;
      if (suffix.newPrefix.length <= messageIndex) return suffix.viewTurn(findTurnAt(original, messageIndex));
      turn = suffix.newPrefix.turn;
    } else if (turn.from.length <= messageIndex) return turn;
    else turn = turn.previous;
  }
  return null;
}

/** Whether two turns have the same messages at the same index, whatever stands before them. */
export function hasSameMessages({ asFirstRead: a }: TurnRef, turn: AssistantTurn): boolean {
  const b = turn instanceof TurnView ? turn.original : turn;
  if (a === b) return true;
  if (a.from.length !== b.from.length || a.messages.length !== b.messages.length) return false;
  return a.messages.every((message, index) => message === b.messages[index]);
}

/**
 * A cache for turns that follow an edit, in which an entry outlives further edits: what is stored for turn 5 of the request
 * that opens with "Step 40." is found for turn 5 of the request that opens with "Step 41.".
 *
 * Each owner has separate entries, and an edit belongs to the first owner that claims it. The cache ignores turns that follow
 * no edit, or an edit that nobody has claimed.
 */
export class EditedTurnCache<Owner, Value> {
  private readonly entriesByOwner = new Map<Owner, Map<AssistantTurn, Value>>();
  private readonly entriesBySuffix = new Map<SharedSuffix, Map<AssistantTurn, Value>>();

  /** Gives the edit before this turn to `owner`, unless the edit already has an owner. Returns whether `owner` has it. */
  claim(ref: TurnRef, owner: Owner): boolean {
    const suffix = getSuffix(ref);
    if (!suffix) return false;
    const entries = getOrCreate(this.entriesByOwner, owner, () => new Map<AssistantTurn, Value>());
    return getOrCreate(this.entriesBySuffix, suffix, () => entries) === entries;
  }

  get(ref: TurnRef): Value | undefined {
    return this.findEntries(ref)?.get(ref.asFirstRead);
  }

  set(ref: TurnRef, value: Value): void {
    this.findEntries(ref)?.set(ref.asFirstRead, value);
  }

  private findEntries(ref: TurnRef): Map<AssistantTurn, Value> | undefined {
    const suffix = getSuffix(ref);
    return suffix ? this.entriesBySuffix.get(suffix) : undefined;
  }
}
