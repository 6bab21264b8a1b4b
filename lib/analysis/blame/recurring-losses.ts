import { type BlockOutcome, getOutcomeKey, type JudgedRequest } from "../judge/fate";
import { getTroubles, type JudgedBlock, type JudgedTurn } from "../judge/judgement";
import type { Exchange } from "../read/exchange";
import type { Findings, Occurrence } from "./findings";

/** What is remembered of the request that was charged last. */
interface ChargedRequest {
  exchange: Exchange;
  /** Null if the request cannot be a model for the next one. */
  circumstances: string | null;
  last: JudgedTurn | null;
  edits: Occurrence[];
  /** For each distinct way of failing, the first block that failed in that way. */
  examples: Map<string, JudgedBlock>;
}

const getFirstMessageIndex = ({ changes }: Occurrence): number => changes[0]?.messageIndex ?? 0;

/** A block that fails only because of its predecessor is traced through the blocks before it, so none of those can be skipped. */
const failsByChain = ({ verdict, likeness }: JudgedBlock): boolean =>
  (verdict === "prefix_mismatch" || verdict === "unchecked_mismatch") && !Object.values(likeness ?? {}).includes("differs");

/**
 * Saves charging every block again in a long broken conversation. No result depends on it.
 *
 * A request that shares verdicts with its parent loses those blocks just as the parent did, and their findings already list
 * them. All that is left to record is that this request was harmed too. If 400 blocks fail because `system` differs, charging
 * one of them does that.
 */
export class RecurringLosses {
  private latest: ChargedRequest | null = null;

  constructor(private readonly findings: Findings) {}

  /** Starts a request. Returns the blocks that represent all of its blocks, oldest first, or null if each must be charged. */
  begin(judged: JudgedRequest, parent: Exchange | undefined, edits: Occurrence[]): JudgedBlock[] | null {
    const { exchange, judgement } = judged;
    const previous = this.latest;
    const circumstances = exchange.error || getTroubles(judgement).has("stripped") ? null : getOutcomeKey(judged);
    this.latest = { exchange, circumstances, last: judgement.last, edits, examples: new Map() };
    if (!previous || previous.exchange !== parent) return null;
    if (circumstances === null || circumstances !== previous.circumstances) return null;

    // An edit of a new finding, or one that reaches further back, could change what the shared blocks are traced to.
    const recurs = (edit: Occurrence): boolean =>
      previous.edits.some(
        (old) =>
          old.finding === edit.finding && old.part === edit.part && getFirstMessageIndex(old) <= getFirstMessageIndex(edit),
      );
    if (!edits.every(recurs) || [...edits, ...previous.edits].some(({ undoes }) => undoes)) return null;

    // Walk both lists of verdicts back to the last turn that they share.
    const newTurns: JudgedTurn[] = [];
    let shared = judgement.last;
    let parentTurn = previous.last;
    while (shared && shared !== parentTurn) {
      if (parentTurn && parentTurn.depth > shared.depth) parentTurn = parentTurn.previous;
      else {
        newTurns.push(shared);
        shared = shared.previous;
      }
    }
    const lastSharedIndex = shared?.turn.from.length ?? -1;
    const examples = [...previous.examples.values()].filter(({ turn }) => turn.from.length <= lastSharedIndex);
    const blocks = [...examples, ...newTurns.reverse().flatMap((turn) => turn.blocks)];
    return blocks.some(failsByChain) ? null : blocks;
  }

  /** Call this for each block that is charged, so that the next request has its examples. */
  note(block: JudgedBlock, { fate, agrees }: BlockOutcome, causes: Occurrence[]): void {
    if (!this.latest || this.latest.circumstances === null) return;
    const { verdict, likeness } = block;
    const blamed = causes.map(({ finding }) => this.findings.all.indexOf(finding));
    const wayOfFailing = `${verdict} ${likeness?.system} ${likeness?.tools} ${likeness?.messages} ${fate} ${agrees} ${blamed}`;
    if (!this.latest.examples.has(wayOfFailing)) this.latest.examples.set(wayOfFailing, block);
  }
}
