import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import { circumstancesOf, outcomeOf } from "@/lib/analysis/judge/fate";
import type { JudgedTurn } from "@/lib/analysis/judge/judgement";
import type { Block } from "@/lib/analysis/link/reply";
import { remembered } from "@/lib/base/maps";
import type { Agreement, BlockRun } from "@/lib/protocol/results";

/** One block in one conversation, with its state as runs over the requests. */
export interface BlockTrack {
  index: number;
  block: Block;
  conversation: Conversation;
  runs: BlockRun[];
}

export interface Timeline {
  /** In order of first appearance within each conversation. */
  tracks: BlockTrack[];
  trackOf(conversation: Conversation, block: Block): BlockTrack | undefined;
  agreement: Agreement;
}

type State = Omit<BlockRun, "from" | "to">;

/** A turn of the request at hand: its open runs, and the agreement of all blocks up to its end. */
interface Layer {
  turn: JudgedTurn;
  runs: BlockRun[];
  agreement: Agreement;
}

const NO_AGREEMENT: Agreement = { agreed: 0, disagreed: 0, predicted: 0, reported: 0 };

function sameState(a: State, b: State): boolean {
  return a.fate === b.fate && a.verdict === b.verdict && a.reported === b.reported && a.disagrees === b.disagrees;
}

/** Turns that a request shares with the one before it keep their runs open, so an append costs only what it adds. */
function traceConversation({ requests }: Conversation, trackOf: (block: Block) => BlockTrack, total: Agreement): void {
  const layers: Layer[] = [];
  const depths = new Map<JudgedTurn, number>();
  let previous = { index: -1, circumstances: null as string | null };

  const closeDownTo = (depth: number): void => {
    for (const { turn, runs } of layers.splice(depth)) {
      depths.delete(turn);
      for (const run of runs) run.to = previous.index;
    }
  };
  const open = (block: Block, state: State, { index }: AnalysedRequest): BlockRun => {
    const { runs } = trackOf(block);
    const last = runs.at(-1);
    if (last && (last.from === index || (last.to === previous.index && sameState(last, state)))) return last;
    const run = { from: index, to: index, ...state };
    runs.push(run);
    return run;
  };
  const addLayer = (turn: JudgedTurn, request: AnalysedRequest): void => {
    const agreement = { ...(layers.at(-1)?.agreement ?? NO_AGREEMENT) };
    const runs = turn.stripped.map((block) => open(block, { fate: "stripped" }, request));
    for (const judged of turn.blocks) {
      const { fate, reported, agrees } = outcomeOf(judged, request);
      const state: State = { fate, verdict: judged.verdict };
      if (reported) state.reported = reported;
      if (agrees === false) state.disagrees = true;
      runs.push(open(judged.block, state, request));
      if (agrees === null) continue;
      agreement[agrees ? "agreed" : "disagreed"]++;
      if (judged.verdict !== "valid") agreement.predicted++;
      if (reported) agreement.reported++;
    }
    depths.set(turn, layers.push({ turn, runs, agreement }));
  };

  for (const request of requests) {
    const circumstances = circumstancesOf(request);
    const reusable = circumstances !== null && circumstances === previous.circumstances;
    const fresh: JudgedTurn[] = [];
    let turn = request.judgement.last;
    for (; turn && !(reusable && depths.has(turn)); turn = turn.previous) fresh.push(turn);
    closeDownTo((turn && depths.get(turn)) ?? 0);
    for (const next of fresh.reverse()) addLayer(next, request);
    for (const block of request.reply?.blocks ?? []) trackOf(block);

    const own = layers.at(-1)?.agreement ?? NO_AGREEMENT;
    for (const count of ["agreed", "disagreed", "predicted", "reported"] as const) total[count] += own[count];
    previous = { index: request.index, circumstances };
  }
  closeDownTo(0);
}

export function traceBlocks({ conversations }: Analysis): Timeline {
  const tracks: BlockTrack[] = [];
  const agreement = { ...NO_AGREEMENT };
  const byConversation = conversations.map((conversation) => {
    const own = new Map<Block, BlockTrack>();
    const start = (block: Block): BlockTrack => {
      const track = { index: tracks.length, block, conversation, runs: [] };
      tracks.push(track);
      return track;
    };
    traceConversation(conversation, (block) => remembered(own, block, () => start(block)), agreement);
    return own;
  });
  return { tracks, agreement, trackOf: (conversation, block) => byConversation[conversation.index]?.get(block) };
}
