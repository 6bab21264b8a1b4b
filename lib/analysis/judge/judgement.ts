import type { Verdict } from "@/lib/base/vocabulary";
import type { ModelRules } from "@/lib/model/model-table";
import type { Likeness, Prefix } from "../diff/prefix";
import type { Block, Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn, PlacedThinking } from "../read/history/nodes";
import { findTurnAt } from "../read/history/turns";

/**
 * What a block is compared with: its prefix in the request that produced it or, if that is not logged, in the first that sent
 * it.
 */
export interface Origin extends Prefix {
  /** Whether this is the producing request, and not just the first to send the block. */
  isProducer: boolean;
  /** The block's predecessor in that request's chain. */
  predecessor: Block | null;
}

/** One thinking block in one request, with its verdict. */
export interface JudgedBlock {
  /**
   * Verdicts are shared between requests, so `placed` and `turn` may be an earlier request's. The messages and paths are the
   * same, but the content before them may differ. Use `getPrefixBefore` for a particular request's prefix.
   */
  placed: PlacedThinking;
  turn: AssistantTurn;
  block: Block;
  verdict: Verdict;
  /**
   * Set if the signature says nothing about the block, so that the verdict can be a mismatch but never `valid`. `masked` and
   * `unlogged`: the logger hid or omitted it. `reused`: different blocks have it, as a mock's do. `unsigned`: another vendor's
   * model gave none.
   */
  signatureProblem: "masked" | "unlogged" | "reused" | "unsigned" | null;
  /** The API ignores the block, because it precedes a compaction or fallback block. */
  skipped: boolean;
  origin: Origin | null;
  /** How each part of the prefix compares with the origin's. Null if nothing was compared. */
  likeness: Likeness | null;
  /** The block before it in this request's chain. */
  predecessor: JudgedBlock | null;
}

/** Anything other than a valid block with an ordinary signature. `no_origin`: the block is `unknown` for lack of its producer. */
type Trouble = Exclude<Verdict, "valid"> | "stripped" | "signatureProblem" | "unusable_signature" | "no_origin";

/** One turn's verdicts, as a node of a linked list. Requests whose first turns are judged alike share those nodes. */
export interface JudgedTurn {
  previous: JudgedTurn | null;
  turn: AssistantTurn;
  replay: Replay;
  blocks: JudgedBlock[];
  /** The blocks of the turn's replies that the turn leaves out. */
  stripped: Block[];
  /** The last block up to here that is in the chain. */
  chainEnd: JudgedBlock | null;
  /** The nearest earlier turn in which a block is stripped or not valid. */
  previousTrouble: JudgedTurn | null;
  /** The troubles of all turns up to here. */
  troubles: ReadonlySet<Trouble>;
  /** The number of turns up to here. */
  depth: number;
  /** The number of blocks up to here that are not skipped. */
  replayed: number;
}

/** The verdicts of one request. */
export interface Judgement {
  /** The model that the request is judged for: the target, or else the model that served it. */
  model: string | null;
  rules: ModelRules;
  /** The account lets failing blocks reach the model. They then stay in the chain, and do not fail the blocks after them. */
  letThrough: boolean;
  last: JudgedTurn | null;
}

export function isTroubled({ blocks, stripped }: JudgedTurn): boolean {
  return stripped.length > 0 || blocks.some((block) => block.verdict !== "valid");
}

const NO_TROUBLES: ReadonlySet<Trouble> = new Set();

/** The previous turn's troubles and those of a new turn. The set is copied only if it gains a member. */
export function extendTroubles(previous: JudgedTurn | null, blocks: JudgedBlock[], stripped: Block[]): ReadonlySet<Trouble> {
  let troubles = previous?.troubles ?? NO_TROUBLES;
  const add = (trouble: Trouble): void => {
    if (!troubles.has(trouble)) troubles = new Set(troubles).add(trouble);
  };
  if (stripped.length > 0) add("stripped");
  for (const { verdict, signatureProblem, origin } of blocks) {
    if (verdict !== "valid") add(verdict);
    if (signatureProblem) add("signatureProblem");
    if (signatureProblem === "reused" || signatureProblem === "unsigned") add("unusable_signature");
    if (verdict === "unknown" && !signatureProblem && !origin?.isProducer) add("no_origin");
  }
  return troubles;
}

export const getTroubles = ({ last }: Judgement): ReadonlySet<Trouble> => last?.troubles ?? NO_TROUBLES;

/** The turns of a request, oldest first. With `troubled`, only the turns in which a block is stripped or not valid. */
export function listJudgedTurns({ last }: Judgement, only?: "troubled"): JudgedTurn[] {
  const turns: JudgedTurn[] = [];
  for (let turn = last; turn; turn = only ? turn.previousTrouble : turn.previous) {
    if (!only || turn !== last || isTroubled(turn)) turns.push(turn);
  }
  return turns.reverse();
}

export function listBlocksOfTurns(turns: JudgedTurn[]): JudgedBlock[] {
  const blocks: JudgedBlock[] = [];
  for (const turn of turns) for (const block of turn.blocks) blocks.push(block);
  return blocks;
}

export const listJudgedBlocks = (judgement: Judgement): JudgedBlock[] => listBlocksOfTurns(listJudgedTurns(judgement));

/** The prefix that this request has before one of its blocks. */
export function getPrefixBefore(judged: JudgedBlock, exchange: Exchange): Prefix {
  const turn = findTurnAt(exchange.history.turn, judged.turn.from.length) ?? judged.turn;
  const placed = turn.thinking[judged.turn.thinking.indexOf(judged.placed)] ?? judged.placed;
  return { exchange, turn, end: placed.follows };
}

/** Whether a response is logged and is not an error. */
export function hasSucceeded(exchange: Exchange): boolean {
  return exchange.logged.response !== null && exchange.kind !== "error";
}

/**
 * Whether an older account would let this request's mismatches through: the model allows that, and the request sets no
 * behaviour.
 */
export const mayLetThrough = ({ mismatchBehavior, rules }: Exchange): boolean =>
  mismatchBehavior === null && rules.check === "newer_accounts";

export const wasLetThrough = (exchange: Exchange): boolean => mayLetThrough(exchange) && hasSucceeded(exchange);
