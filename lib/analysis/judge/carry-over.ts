import { sumOf } from "@/lib/base/maps";
import { comparePrefixes } from "../diff/prefix";
import type { Compactions } from "../link/compaction";
import type { ReplayResolver } from "../link/replay-resolver";
import type { Replay } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, type Graft, type TurnRun, turnRuns } from "../read/history";
import type { JudgedTurn } from "./judgement";

/**
 * A client that edits its past on every turn fails the same blocks in the same way each time. Their verdicts are checked
 * against the new prefix and shared with the request before, so that memory grows with the turns and not with their square.
 */

/** Fewer turns are cheaper to judge again. */
const CARRIED_TURNS = 8;

interface Unjudged {
  exchange: Exchange;
  /** The verdicts that it has from a request with the very same prefix, and its turns after those. */
  shared: JudgedTurn | null;
  runs: TurnRun[];
  /** The verdicts of an earlier request that was judged in the same circumstances. */
  like: JudgedTurn | null;
}

function areSame<Member>(a: Member[], b: Member[], same: (one: Member, other: Member) => boolean = Object.is): boolean {
  return a === b || (a.length === b.length && a.every((one, at) => same(one, b[at] as Member)));
}

function replaysAlike(a: Replay, b: Replay): boolean {
  return (
    a === b ||
    (areSame(a.stripped, b.stripped) &&
      areSame(a.blocks, b.blocks, (x, y) => x.block === y.block && x.damaged === y.damaged && x.reused === y.reused))
  );
}

function holds(
  judged: JudgedTurn,
  turn: AssistantTurn,
  graft: Graft | null,
  exchange: Exchange,
  compactions: Compactions,
): boolean {
  const like = judged.turn.source ?? judged.turn;
  if (like !== turn && (like.from.length !== turn.from.length || !areSame(like.messages, turn.messages))) return false;
  for (let index = 0; index < judged.blocks.length; index++) {
    const { skipped, verdict, origin, likeness } = judged.blocks[index] as JudgedTurn["blocks"][number];
    if (skipped || verdict === "bad_signature") continue;
    if (!origin || !likeness) return false;
    const follows = turn.thinking[index]?.follows ?? null;
    const now = comparePrefixes(origin, { exchange, end: graft ? graft.glance(follows) : follows }, compactions);
    if (now.system !== likeness.system || now.tools !== likeness.tools || now.messages !== likeness.messages) return false;
  }
  return true;
}

/** The turns of these runs from the one at `start` on, as the request has them. */
function ownTurns(runs: TurnRun[], start: number): AssistantTurn[] {
  let passed = 0;
  return runs.flatMap(({ graft, turns }) => {
    const rest = turns.slice(Math.max(0, start - passed));
    passed += turns.length;
    return graft ? rest.flatMap((turn) => graft.turn(turn) ?? []) : rest;
  });
}

/** The verdicts that a request need not be given anew, and the turns that are left. The last turn is never carried over. */
export function carryOverVerdicts(
  { exchange, shared, runs, like }: Unjudged,
  resolver: ReplayResolver,
  compactions: Compactions,
): { last: JudgedTurn | null; rest: AssistantTurn[] } {
  const [sharedTurns, unjudged] = [shared?.depth ?? 0, sumOf(runs, ({ turns }) => turns.length)];
  if (!like || unjudged < CARRIED_TURNS) return { last: shared, rest: ownTurns(runs, 0) };

  const earlier: JudgedTurn[] = new Array(like.depth);
  for (let at: JudgedTurn | null = like; at; at = at.previous) earlier[at.depth - 1] = at;
  const start = shared && earlier[sharedTurns - 1] === shared ? sharedTurns : 0;
  const all = start === sharedTurns ? runs : turnRuns(exchange.history.turn).runs;
  let depth = start;
  const goesOn = (turn: AssistantTurn, graft: Graft | null): boolean => {
    const judged = depth + 1 < sharedTurns + unjudged ? earlier[depth] : undefined;
    if (!judged || !holds(judged, turn, graft, exchange, compactions)) return false;
    if (!replaysAlike(judged.replay, resolver.replayLike(turn, graft))) return false;
    depth++;
    return true;
  };
  all.every(({ graft, turns }) => turns.every((turn) => goesOn(turn, graft)));
  if (depth <= sharedTurns) return { last: shared, rest: ownTurns(runs, 0) };
  return { last: earlier[depth - 1] ?? null, rest: ownTurns(runs, depth - sharedTurns) };
}
