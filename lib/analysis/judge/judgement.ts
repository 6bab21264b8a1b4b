import type { ModelRules } from "@/lib/model/model-table";
import type { Verdict } from "@/lib/model/vocabulary";
import type { Likeness, Prefix } from "../diff/prefix";
import type { Block, Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, findTurnAt, type PlacedThinking } from "../read/history";

/** What a block is held against: the request that produced it or, failing that, the first one seen with it. */
export interface Origin extends Prefix {
  witnessed: boolean;
  /** The block before it in the chain, then. */
  predecessor: Block | null;
}

export interface JudgedBlock {
  /** These two may be an earlier request's, with the same messages in the same place. `prefixBefore` gives a request's own past. */
  placed: PlacedThinking;
  turn: AssistantTurn;
  block: Block;
  verdict: Verdict;
  /** Why its signature tells nothing, so that only a changed prefix can be held against it. */
  opaque: "masked" | "unlogged" | "reused" | "unsigned" | null;
  /** The API skips it: it precedes a compaction or fallback block. */
  skipped: boolean;
  origin: Origin | null;
  /** Null where nothing was compared. */
  likeness: Likeness | null;
  /** The block before it in this request's chain. */
  predecessor: JudgedBlock | null;
}

type Trouble = Exclude<Verdict, "valid"> | "stripped" | "opaque" | "unusable_signature" | "no_origin";

/** A request's verdicts, as a list that shares its beginning with other requests which are judged alike. */
export interface JudgedTurn {
  previous: JudgedTurn | null;
  turn: AssistantTurn;
  replay: Replay;
  blocks: JudgedBlock[];
  stripped: Block[];
  chainEnd: JudgedBlock | null;
  /** The nearest earlier turn in which a block is stripped or not valid. */
  previousTrouble: JudgedTurn | null;
  /** What is wrong anywhere up to here. */
  troubles: ReadonlySet<Trouble>;
  /** The number of turns up to here. */
  depth: number;
  /** The number of blocks up to here that the API looks at. */
  replayed: number;
}

export interface Judgement {
  /** The model that it is judged for. */
  model: string | null;
  rules: ModelRules;
  /** Failing blocks reached the model, so each is judged alone. */
  letThrough: boolean;
  last: JudgedTurn | null;
}

export function isTroubled({ blocks, stripped }: JudgedTurn): boolean {
  return stripped.length > 0 || blocks.some((block) => block.verdict !== "valid");
}

const NO_TROUBLES: ReadonlySet<Trouble> = new Set();

export function extendTroubles(previous: JudgedTurn | null, blocks: JudgedBlock[], stripped: Block[]): ReadonlySet<Trouble> {
  let troubles = previous?.troubles ?? NO_TROUBLES;
  const add = (trouble: Trouble): void => {
    if (!troubles.has(trouble)) troubles = new Set(troubles).add(trouble);
  };
  if (stripped.length > 0) add("stripped");
  for (const { verdict, opaque, origin } of blocks) {
    if (verdict !== "valid") add(verdict);
    if (opaque) add("opaque");
    if (opaque === "reused" || opaque === "unsigned") add("unusable_signature");
    if (verdict === "unknown" && !opaque && !origin?.witnessed) add("no_origin");
  }
  return troubles;
}

export const troublesIn = ({ last }: Judgement): ReadonlySet<Trouble> => last?.troubles ?? NO_TROUBLES;

/** The turns of a request, oldest first; with `troubled`, only those in which something is wrong. */
export function turnsOf({ last }: Judgement, only?: "troubled"): JudgedTurn[] {
  const turns: JudgedTurn[] = [];
  for (let turn = last; turn; turn = only ? turn.previousTrouble : turn.previous) {
    if (!only || turn !== last || isTroubled(turn)) turns.push(turn);
  }
  return turns.reverse();
}

export function blocksOfTurns(turns: JudgedTurn[]): JudgedBlock[] {
  const blocks: JudgedBlock[] = [];
  for (const turn of turns) for (const block of turn.blocks) blocks.push(block);
  return blocks;
}

export const blocksIn = (judgement: Judgement): JudgedBlock[] => blocksOfTurns(turnsOf(judgement));

/** What this request has before one of its blocks. */
export function prefixBefore({ turn: like, placed }: JudgedBlock, exchange: Exchange): Prefix {
  const turn = findTurnAt(exchange.history.turn, like.from.length) ?? like;
  return { exchange, turn, end: (turn.thinking[like.thinking.indexOf(placed)] ?? placed).follows };
}

export function succeeded(exchange: Exchange): boolean {
  return exchange.logged.response !== null && exchange.kind !== "error";
}

export const mayLetThrough = ({ mismatchBehavior, rules }: Exchange): boolean =>
  mismatchBehavior === null && rules.check === "newer_accounts";
export const wasLetThrough = (exchange: Exchange): boolean => mayLetThrough(exchange) && succeeded(exchange);
