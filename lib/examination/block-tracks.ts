import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import { findOutcome, getOutcomeKey } from "@/lib/analysis/judge/fate";
import type { JudgedTurn } from "@/lib/analysis/judge/judgement";
import type { Block } from "@/lib/analysis/link/reply";
import { getOrCreate } from "@/lib/base/maps";
import type { Agreement, BlockRun } from "@/lib/protocol/results";

/** One row of the timeline: a thinking block in one conversation, with its states as runs over consecutive requests. */
export interface BlockTrack {
  index: number;
  block: Block;
  conversation: Conversation;
  runs: BlockRun[];
}

export interface Timeline {
  /** Ordered by conversation, and within each by first appearance. */
  tracks: BlockTrack[];
  findTrack(conversation: Conversation, block: Block): BlockTrack | undefined;
  agreement: Agreement;
}

type BlockState = Omit<BlockRun, "from" | "to">;

/** One assistant turn in the history of the current request. */
interface Layer {
  turn: JudgedTurn;
  /** The runs of this turn's blocks. Their `to` is filled in when the layer is closed. */
  runs: BlockRun[];
  /** Cumulative: it covers this turn's blocks and those of all earlier turns. */
  agreement: Agreement;
}

const NO_AGREEMENT: Agreement = { agreed: 0, disagreed: 0, predicted: 0, reported: 0 };

function isSameState(a: BlockState, b: BlockState): boolean {
  return a.fate === b.fate && a.verdict === b.verdict && a.reported === b.reported && a.disagrees === b.disagrees;
}

/**
 * Fills in the runs of one conversation's blocks, and adds its agreement to `total`.
 *
 * Visiting every block of every request would be quadratic. So the current request's turns are kept as a stack of layers. If one
 * request has the judged turns A B C and the next has A B D, the runs of A and B stay open, C is closed, and only D is visited.
 * A request that only appends costs only what it adds.
 */
function traceConversation({ requests }: Conversation, getOrAddTrack: (block: Block) => BlockTrack, total: Agreement): void {
  const layers: Layer[] = [];
  const depths = new Map<JudgedTurn, number>();
  let previous = { index: -1, circumstances: null as string | null };

  const closeLayersFrom = (depth: number): void => {
    for (const { turn, runs } of layers.splice(depth)) {
      depths.delete(turn);
      for (const run of runs) run.to = previous.index;
    }
  };
  const openRun = (block: Block, state: BlockState, { index }: AnalysedRequest): BlockRun => {
    const { runs } = getOrAddTrack(block);
    const last = runs.at(-1);
    const continuesLast = last && (last.from === index || (last.to === previous.index && isSameState(last, state)));
    if (continuesLast) return last;
    const run = { from: index, to: index, ...state };
    runs.push(run);
    return run;
  };
  const addLayer = (turn: JudgedTurn, request: AnalysedRequest): void => {
    const agreement = { ...(layers.at(-1)?.agreement ?? NO_AGREEMENT) };
    const runs = turn.stripped.map((block) => openRun(block, { fate: "stripped" }, request));
    for (const judged of turn.blocks) {
      const { fate, reported, agrees } = findOutcome(judged, request);
      const state: BlockState = { fate, verdict: judged.verdict };
      if (reported) state.reported = reported;
      if (agrees === false) state.disagrees = true;
      runs.push(openRun(judged.block, state, request));
      if (agrees === null) continue;
      agreement[agrees ? "agreed" : "disagreed"]++;
      if (judged.verdict !== "valid") agreement.predicted++;
      if (reported) agreement.reported++;
    }
    layers.push({ turn, runs, agreement });
    depths.set(turn, layers.length);
  };

  for (const request of requests) {
    const circumstances = getOutcomeKey(request);
    // The same verdict can have another fate if the settings or the response differ, so then no layer is reused.
    const canReuseLayers = circumstances !== null && circumstances === previous.circumstances;
    const newTurns: JudgedTurn[] = [];
    let turn = request.judgement.last;
    for (; turn && !(canReuseLayers && depths.has(turn)); turn = turn.previous) newTurns.push(turn);
    closeLayersFrom((turn && depths.get(turn)) ?? 0);
    for (const newTurn of newTurns.reverse()) addLayer(newTurn, request);
    // A block gets a row when it is produced, even if no request replays it.
    for (const block of request.reply?.blocks ?? []) getOrAddTrack(block);

    const agreement = layers.at(-1)?.agreement ?? NO_AGREEMENT;
    for (const field of ["agreed", "disagreed", "predicted", "reported"] as const) total[field] += agreement[field];
    previous = { index: request.index, circumstances };
  }
  closeLayersFrom(0);
}

export function traceBlocks({ conversations }: Analysis): Timeline {
  const tracks: BlockTrack[] = [];
  const agreement = { ...NO_AGREEMENT };
  const tracksByConversation = conversations.map((conversation) => {
    const tracksByBlock = new Map<Block, BlockTrack>();
    const addTrack = (block: Block): BlockTrack => {
      const track = { index: tracks.length, block, conversation, runs: [] };
      tracks.push(track);
      return track;
    };
    traceConversation(conversation, (block) => getOrCreate(tracksByBlock, block, () => addTrack(block)), agreement);
    return tracksByBlock;
  });
  return { tracks, agreement, findTrack: (conversation, block) => tracksByConversation[conversation.index]?.get(block) };
}
