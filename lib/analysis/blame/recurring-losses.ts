import { type BlockOutcome, circumstancesOf, type JudgedRequest } from "../judge/fate";
import { type JudgedBlock, type JudgedTurn, troublesIn } from "../judge/judgement";
import type { Exchange } from "../read/exchange";
import type { Findings, Occurrence } from "./findings";

interface Charged {
  exchange: Exchange;
  circumstances: string | null;
  last: JudgedTurn | null;
  edits: Occurrence[];
  /** For each way of failing, the first block that failed so. */
  examples: Map<string, JudgedBlock>;
}

const firstIndexOf = ({ changes }: Occurrence): number => changes[0]?.messageIndex ?? 0;

/** Such a block is traced through what the blocks before it were charged to. */
const failsByChain = ({ verdict, likeness }: JudgedBlock): boolean =>
  (verdict === "prefix_mismatch" || verdict === "unchecked_mismatch") && !Object.values(likeness ?? {}).includes("differs");

/**
 * A request that shares verdicts with its parent loses those blocks as the parent did. Charging one block for each way of
 * failing then has the effect of charging them all, which spares a long broken conversation the square of its turns.
 */
export class RecurringLosses {
  private latest: Charged | null = null;

  constructor(private readonly findings: Findings) {}

  /** The blocks that stand for all of this request's, oldest first. Null where each must be charged. */
  begin(judged: JudgedRequest, parent: Exchange | undefined, edits: Occurrence[]): JudgedBlock[] | null {
    const { exchange, judgement } = judged;
    const before = this.latest;
    const circumstances = exchange.error || troublesIn(judgement).has("stripped") ? null : circumstancesOf(judged);
    this.latest = { exchange, circumstances, last: judgement.last, edits, examples: new Map() };
    if (!before || before.exchange !== parent || circumstances === null || circumstances !== before.circumstances) return null;
    const recurs = (edit: Occurrence): boolean =>
      before.edits.some(
        (old) => old.finding === edit.finding && old.part === edit.part && firstIndexOf(old) <= firstIndexOf(edit),
      );
    if (!edits.every(recurs) || [...edits, ...before.edits].some(({ undoes }) => undoes)) return null;

    const own: JudgedTurn[] = [];
    let [shared, theirs] = [judgement.last, before.last];
    while (shared && shared !== theirs) {
      if (theirs && theirs.depth > shared.depth) theirs = theirs.previous;
      else {
        own.push(shared);
        shared = shared.previous;
      }
    }
    const end = shared?.turn.from.length ?? -1;
    const examples = [...before.examples.values()].filter(({ turn }) => turn.from.length <= end);
    const blocks = [...examples, ...own.reverse().flatMap((turn) => turn.blocks)];
    return blocks.some(failsByChain) ? null : blocks;
  }

  /** Call it for each block that is charged. */
  note(block: JudgedBlock, { fate, agrees }: BlockOutcome, causes: Occurrence[]): void {
    if (!this.latest || this.latest.circumstances === null) return;
    const { verdict, likeness } = block;
    const blamed = causes.map(({ finding }) => this.findings.all.indexOf(finding));
    const way = `${verdict} ${likeness?.system} ${likeness?.tools} ${likeness?.messages} ${fate} ${agrees} ${blamed}`;
    if (!this.latest.examples.has(way)) this.latest.examples.set(way, block);
  }
}
