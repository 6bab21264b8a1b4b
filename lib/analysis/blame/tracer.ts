import { getOrCreate, groupBy, pluck } from "@/lib/base/maps";
import { labelActs } from "../diff/acts";
import type { Change, EditCause } from "../diff/change";
import { wasReshaped } from "../diff/parent-diff";
import { diffMessages, diffSetup, type Likeness, type Prefix } from "../diff/prefix";
import { createMoveChange, describeRepeat, findMisplacedThinking } from "../diff/thinking-diff";
import { getPrefixBefore, type JudgedBlock, type Judgement, listJudgedBlocks, type Origin } from "../judge/judgement";
import type { Compactions } from "../link/compaction";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { addToTrail, dropUndoneEdits, type EditTrail } from "./edit-trail";
import type { Edits } from "./edits";
import type { BlamedCause, Finding, Findings, Occurrence } from "./findings";

/**
 * Traces a block's prefix mismatch back to the edit that caused it.
 *
 * The verdict says only which parts differ from the block's origin. The edit may have been made many requests ago, and one edit
 * can fail hundreds of blocks in hundreds of requests. All of those must lead to the same occurrence, not to one each.
 *
 *     request 3   a tool result in message 2 is cleared      `Edits` notes `tool_result_changed` here
 *     request 7   block 2 fails, as `messages` differs       traced to that occurrence at request 3
 *
 * For each part that differs, the tracer looks in the request's `EditTrail` for edits made after the block's origin. It notes a
 * new occurrence only if there is none. If no part differs, the block failed because of its predecessor, and `traceChain` asks
 * what became of the predecessor.
 *
 * Invariant: the tracer names the edit and never its consequences. A block that fails only because its predecessor failed is
 * traced to the predecessor's edit.
 */

/** The working state for one request, while its failing blocks are traced from oldest to newest. */
export interface Trace {
  exchange: Exchange;
  /** The edits that first show in this request. */
  edits: Occurrence[];
  trail: EditTrail;
  /** The failing blocks that have been traced so far, with their causes. */
  failing: Map<Block, Occurrence[]>;
  /** The blocks that are missing from their turn, each with the path at which it would be. */
  stripped: Map<Block, string>;
  /** The stripped blocks that are nowhere else in the request, each with the occurrence that it is charged to. */
  leftOut: Map<Block, Occurrence>;
}

/** The memoized result of diffing the messages before one block. */
interface TracedHistory {
  /** The findings whose edits the diff has already taken into account. */
  consideredFindings: Set<Finding>;
  edits: Occurrence[];
}

const createTracedHistory = (): TracedHistory => ({ consideredFindings: new Set(), edits: [] });

export class Tracer {
  /** Blocks whose removal left a gap in the chain, each with that `thinking_gap` occurrence. */
  readonly gaps = new Map<Block, Occurrence>();
  /** A block's messages are diffed when it first fails, and again only when an edit of another finding lands before it. */
  private readonly tracedHistories = new Map<Block, TracedHistory>();
  /** A broken chain has the same cause for as long as the block follows the same wrong predecessor. */
  private readonly tracedChains = new Map<Block, { predecessor: Block; edit: Occurrence }>();

  constructor(
    private readonly findings: Findings,
    private readonly edits: Edits,
    private readonly compactions: Compactions,
    private readonly judgements: Map<Exchange, Judgement>,
    private readonly order: Map<Exchange, number>,
  ) {}

  /** The occurrences that made the block fail. There are several if separate edits would each have failed it. */
  trace(judged: JudgedBlock, trace: Trace): Occurrence[] {
    const { origin, likeness, predecessor } = judged;
    if (!origin || !likeness) return [];
    const edits: Occurrence[] = [];
    if (likeness.system === "differs") edits.push(...this.traceSetup("system_changed", judged, origin, likeness, trace));
    if (likeness.tools === "differs") edits.push(...this.traceSetup("tools_changed", judged, origin, likeness, trace));
    if (likeness.messages === "differs") {
      for (const edit of this.traceMessages(judged, origin, trace)) if (!edits.includes(edit)) edits.push(edit);
    }
    return edits.length > 0 || !predecessor ? edits : this.traceChain(judged, origin, predecessor, trace);
  }

  private traceSetup(cause: EditCause, judged: JudgedBlock, origin: Origin, likeness: Likeness, trace: Trace): Occurrence[] {
    const noted = this.listEditsSince(cause, origin, trace);
    if (noted.length === 1) return noted;
    if (noted.length > 1) return dropUndoneEdits(noted).reverse();
    const between: [Prefix, Prefix] = [origin, getPrefixBefore(judged, trace.exchange)];
    const changes = diffSetup(...between, likeness).filter((change) => change.cause === cause);
    return this.noteNewEdits(cause, between, changes, trace);
  }

  private isEditAfter({ exchange }: Prefix, edit: Occurrence): boolean {
    return (this.order.get(edit.exchange) ?? 0) > (this.order.get(exchange) ?? 0);
  }

  /** The edits of this cause in the request's trail that were made after the block's origin. */
  private listEditsSince(cause: BlamedCause, origin: Prefix, { trail, edits }: Trace): Occurrence[] {
    const found: Occurrence[] = [];
    for (const edit of trail.values())
      if (edit.finding.cause === cause && (edits.includes(edit) || this.isEditAfter(origin, edit))) found.push(edit);
    return found;
  }

  /** For an edit that shows against a block's origin, although no request showed it against its parent. */
  private noteNewEdits(cause: EditCause, between: [Prefix, Prefix], changes: Change[], { trail }: Trace): Occurrence[] {
    const edits = this.edits.noteActs(cause, changes, between);
    for (const edit of edits) addToTrail(trail, edit);
    return edits;
  }

  /** Matches changes since a block's origin to the edits that made them: by cause, or else by the content that they touched. */
  private findEditsBehind(cause: EditCause, changes: Change[], between: [Prefix, Prefix], trace: Trace): Occurrence[] {
    const [origin] = between;
    let byCause = this.listEditsSince(cause, origin, trace);
    // Seen across many turns, a truncation and a separate edit of the first message look like a summary.
    if (byCause.length === 0 && cause === "history_summarised") byCause = this.listEditsSince("history_truncated", origin, trace);
    const byContent = this.edits.findEditsTouching(changes).filter((edit) => this.isEditAfter(origin, edit));
    // If content moved from before a block to after it, or back, the block's prefix shows only a removal or an insertion.
    const involvesMove = byContent.some((edit) => edit.changes.some(({ move }) => move));
    if (byCause.length === 1 && !involvesMove) return byCause;
    if (byContent.length > 0) return byContent;
    return byCause.length > 0 ? byCause : this.noteNewEdits(cause, between, changes, trace);
  }

  /** The change, if the block was moved out of its own turn or was sent a second time. */
  private findDisplacement(judged: JudgedBlock, { stripped }: Trace): Change | null {
    const homePath = stripped.get(judged.block);
    if (homePath) return createMoveChange(homePath, judged);
    let firstCopy = judged.predecessor;
    while (firstCopy && firstCopy.block !== judged.block) firstCopy = firstCopy.predecessor;
    if (!firstCopy) return null;
    const split = findMisplacedThinking(judged.block.reply.turn, judged.turn).find(({ act }) => act === "thinking_split");
    return split ?? describeRepeat(judged);
  }

  private traceMessages(judged: JudgedBlock, origin: Origin, trace: Trace): Occurrence[] {
    const { block, placed } = judged;
    const traced = getOrCreate(this.tracedHistories, block, createTracedHistory);
    const isNewToBlock = ({ part, finding, changes }: Occurrence): boolean =>
      part === "messages" && !traced.consideredFindings.has(finding) && (changes[0]?.messageIndex ?? 0) <= placed.messageIndex;
    if (traced.edits.length > 0 && !trace.edits.some(isNewToBlock)) return traced.edits;

    const newEdits = trace.edits.filter(isNewToBlock);
    const between: [Prefix, Prefix] = [origin, getPrefixBefore(judged, trace.exchange)];
    const displacement = this.findDisplacement(judged, trace);
    const changes = displacement
      ? [displacement]
      : labelActs(diffMessages(...between, this.compactions, wasReshaped(block.reply)), between);
    const changesByCause = groupBy(changes, (change) => change.cause);
    traced.edits = [...changesByCause].flatMap(([cause, group]) => this.findEditsBehind(cause, group, between, trace));
    for (const { finding } of [...newEdits, ...traced.edits]) traced.consideredFindings.add(finding);
    return traced.edits;
  }

  /** For a block whose prefix is intact, but which follows `actual` and not the predecessor that it was signed for. */
  private traceChain(judged: JudgedBlock, origin: Origin, actual: JudgedBlock, trace: Trace): Occurrence[] {
    const { block, placed, turn } = judged;
    const { exchange, failing, stripped } = trace;
    const expected = origin.predecessor;

    // The expected predecessor failed, or the actual one has a bad signature: it was made up, or is a piece of a split block.
    const expectedCauses = expected ? failing.get(expected) : undefined;
    if (expectedCauses) return expectedCauses;
    const actualCauses = failing.get(actual.block);
    if (actualCauses && actual.verdict === "bad_signature") return actualCauses;

    const memoized = this.tracedChains.get(block);
    if (memoized?.predecessor === actual.block) return [memoized.edit];
    const note = (
      cause: "thinking_gap" | "thinking_restored" | "reply_reshaped",
      path: string,
      changes: Change[] = [],
    ): Occurrence => {
      const edit = this.findings.note(cause, { exchange, path, part: "messages", changes }, null);
      this.tracedChains.set(block, { predecessor: actual.block, edit });
      return edit;
    };

    // The blocks of this turn were reordered or repeated.
    const misplaced = findMisplacedThinking(origin.turn, turn);
    if (misplaced[0]) return [note("reply_reshaped", misplaced[0].path, misplaced)];

    // The actual predecessor was left out when this block was produced, and has been put back.
    const wasSentAtOrigin = actual.block.reply === block.reply || this.listSentBlocks(origin.exchange).has(actual.block);
    if (!wasSentAtOrigin) return [note("thinking_restored", actual.placed.path)];

    // The expected predecessor was stripped, perhaps with blocks before it.
    if (expected && stripped.has(expected)) {
      const missing = this.listMissingRun(expected, stripped);
      const gap = note("thinking_gap", stripped.get(missing[0] ?? expected) ?? placed.path);
      for (const missingBlock of missing) this.gaps.set(missingBlock, gap);
      return [gap];
    }

    // The actual predecessor was sent at the origin too, but had failed and left the chain. What failed it is still the cause.
    if (actualCauses) return actualCauses;
    const formerCauses = this.findings
      .listHarms(actual.block)
      .filter(({ finding }) => ["break", "risk"].includes(finding.severity));
    if (formerCauses.some(({ finding }) => finding.cause === "thinking_gap"))
      return [note("thinking_restored", actual.placed.path)];
    if (formerCauses.length > 0) return formerCauses;
    const isReshaped = wasReshaped(block.reply) || wasReshaped(actual.block.reply);
    return [note(isReshaped ? "reply_reshaped" : "thinking_gap", placed.path)];
  }

  private listSentBlocks(exchange: Exchange): Set<Block> {
    const judgement = this.judgements.get(exchange);
    return new Set(judgement && pluck(listJudgedBlocks(judgement), "block"));
  }

  /** The consecutive stripped blocks that end with `last`, oldest first. */
  private listMissingRun(last: Block, stripped: Map<Block, string>): Block[] {
    const all = [...stripped.keys()];
    const end = all.indexOf(last);
    let start = end;
    while (start > 0 && this.areConsecutive(all[start - 1], all[start])) start--;
    return all.slice(start, end + 1);
  }

  /** Whether the two blocks are of one reply, or `earlier` ended the chain of the request that produced `later`. */
  private areConsecutive(earlier: Block | undefined, later: Block | undefined): boolean {
    if (earlier?.reply === later?.reply) return true;
    const producer = later?.reply.producer;
    return producer ? this.judgements.get(producer)?.last?.chainEnd?.block === earlier : false;
  }
}
