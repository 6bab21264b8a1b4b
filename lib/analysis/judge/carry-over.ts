import { comparePrefixes } from "../diff/prefix";
import type { Compactions } from "../link/compaction";
import type { ReplayResolver } from "../link/replay-resolver";
import type { Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn } from "../read/history/nodes";
import { hasSameMessages, listTurns, type TurnRef } from "../read/history/turns";
import type { JudgedBlock, JudgedTurn } from "./judgement";

/**
 * Reuses the previous request's verdicts after an edit. This file only saves memory: no verdict depends on it.
 *
 * A client that edits its prefix on every turn fails the same blocks in the same way each time. Storing new verdicts for each
 * request would take memory in the square of the turns: 191 MB against 28 MB for 1,000 turns with a clock in the system prompt.
 *
 *     request 40   system "It is 09:40."   blocks 1 to 39 fail, because `system` differs
 *     request 41   system "It is 09:41."   blocks 1 to 39 fail in the same way   carried over from request 40
 *                                          block 40 is new                       judged by `Judge`
 *
 * Invariant: a turn is carried over only if judging it again would give the same result. Each block is compared with the new
 * prefix again, and must differ from its origin in the same parts. The turn must have the same messages and replay the same
 * blocks, and all earlier turns must have been carried over too, so that the chain of predecessors is the same.
 */

/** Fewer turns are cheaper to judge again. */
const MIN_CARRIED_TURNS = 8;

interface PartlyJudged {
  exchange: Exchange;
  /** The verdicts that the request already has, from an earlier request with the very same prefix. */
  judged: JudgedTurn | null;
  /** The request's turns after those. */
  unjudged: TurnRef[];
  /** The verdicts to try: those of the lineage's previous request, if that was judged in the same circumstances. */
  candidate: JudgedTurn | null;
}

function areEqualLists<Member>(a: Member[], b: Member[], areEqual: (a: Member, b: Member) => boolean = Object.is): boolean {
  return a === b || (a.length === b.length && a.every((member, index) => areEqual(member, b[index] as Member)));
}

function areEqualReplays(a: Replay, b: Replay): boolean {
  if (a === b) return true;
  return (
    areEqualLists(a.stripped, b.stripped) &&
    areEqualLists(a.blocks, b.blocks, (x, y) => x.block === y.block && x.damaged === y.damaged && x.reused === y.reused)
  );
}

/** Whether each block of an earlier request's turn compares with its origin in this request just as it did there. */
function comparesAsBefore(earlier: JudgedTurn, ref: TurnRef, exchange: Exchange, compactions: Compactions): boolean {
  for (let index = 0; index < earlier.blocks.length; index++) {
    const { skipped, verdict, origin, likeness } = earlier.blocks[index] as JudgedBlock;
    if (skipped || verdict === "bad_signature") continue;
    if (!origin || !likeness) return false;
    const now = comparePrefixes(origin, { exchange, end: ref.peekPrefixEnd(index) }, compactions);
    if (now.system !== likeness.system || now.tools !== likeness.tools || now.messages !== likeness.messages) return false;
  }
  return true;
}

/** Returns the verdicts that the request can reuse, and the turns left to judge. The request's last turn is never carried over. */
export function carryOverVerdicts(
  { exchange, judged, unjudged, candidate }: PartlyJudged,
  resolver: ReplayResolver,
  compactions: Compactions,
): { last: JudgedTurn | null; rest: AssistantTurn[] } {
  const resolveAll = (refs: TurnRef[]): AssistantTurn[] => refs.map((ref) => ref.resolve());
  if (!candidate || unjudged.length < MIN_CARRIED_TURNS) return { last: judged, rest: resolveAll(unjudged) };

  const candidateTurns: JudgedTurn[] = new Array(candidate.depth);
  for (let turn: JudgedTurn | null = candidate; turn; turn = turn.previous) candidateTurns[turn.depth - 1] = turn;

  // If the candidate's list starts with the verdicts that the request already has, only the turns after them need comparing.
  const judgedCount = judged?.depth ?? 0;
  const extendsJudged = !judged || candidateTurns[judgedCount - 1] === judged;
  const maxCount = judgedCount + unjudged.length - 1;
  let count = extendsJudged ? judgedCount : 0;
  for (const ref of extendsJudged ? unjudged : listTurns(exchange.history.turn)) {
    const earlier = candidateTurns[count];
    if (!earlier || count >= maxCount || !hasSameMessages(ref, earlier.turn)) break;
    if (!comparesAsBefore(earlier, ref, exchange, compactions)) break;
    if (!areEqualReplays(earlier.replay, resolver.peekReplay(ref))) break;
    count++;
  }
  if (count <= judgedCount) return { last: judged, rest: resolveAll(unjudged) };
  return { last: candidateTurns[count - 1] ?? null, rest: resolveAll(unjudged.slice(count - judgedCount)) };
}
