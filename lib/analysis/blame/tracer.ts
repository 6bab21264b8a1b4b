import { groupBy, pluck, remembered } from "@/lib/base/maps";
import { labelActs } from "../diff/acts";
import type { Change, EditCause } from "../diff/change";
import { wasReshaped } from "../diff/parent-diff";
import { diffMessages, diffSetup, type Likeness, type Prefix } from "../diff/prefix";
import { describeMove, describeRepeat, misplacedThinking } from "../diff/thinking-diff";
import { blocksIn, type JudgedBlock, type Judgement, type Origin, prefixBefore } from "../judge/judgement";
import type { Compactions } from "../link/compaction";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { Edits } from "./edits";
import type { BlamedCause, Finding, Findings, Occurrence } from "./findings";
import { addToTrail, dropUndoneEdits, type EditTrail } from "./lineage";

/** One request, while its failing blocks are traced, oldest first. */
export interface Trace {
  exchange: Exchange;
  /** The edits that first show in this request. */
  edits: Occurrence[];
  lineage: EditTrail;
  /** Its blocks that were traced so far. */
  failing: Map<Block, Occurrence[]>;
  /** Where each block that it leaves out would be. */
  stripped: Map<Block, string>;
  /** What each of those is charged to. */
  leftOut: Map<Block, Occurrence>;
}

interface TracedHistory {
  tried: Set<Finding>;
  edits: Occurrence[];
}

const untraced = (): TracedHistory => ({ tried: new Set(), edits: [] });

/** Traces a mismatch to the edit behind it. It names the edit, never its consequences down the chain. */
export class Tracer {
  /** Blocks whose removal made a gap, with that gap. */
  readonly gaps = new Map<Block, Occurrence>();
  /** A block's history is diffed when it first fails, and again only when an edit of a new kind lands before it. */
  private readonly histories = new Map<Block, TracedHistory>();
  private readonly chains = new Map<Block, { predecessor: Block; edit: Occurrence }>();

  constructor(
    private readonly findings: Findings,
    private readonly edits: Edits,
    private readonly compactions: Compactions,
    private readonly judgements: Map<Exchange, Judgement>,
    private readonly order: Map<Exchange, number>,
  ) {}

  trace(judged: JudgedBlock, trace: Trace): Occurrence[] {
    const { origin, likeness, predecessor } = judged;
    if (!origin || !likeness) return [];
    const inHistory = likeness.messages === "differs";
    const edits: Occurrence[] = [];
    if (likeness.system === "differs") edits.push(...this.traceSetup("system_changed", judged, origin, likeness, trace));
    if (likeness.tools === "differs") edits.push(...this.traceSetup("tools_changed", judged, origin, likeness, trace));
    if (inHistory) for (const edit of this.traceHistory(judged, origin, trace)) if (!edits.includes(edit)) edits.push(edit);
    return edits.length > 0 || !predecessor ? edits : this.traceChain(judged, origin, predecessor, trace);
  }

  private traceSetup(cause: EditCause, judged: JudgedBlock, origin: Origin, likeness: Likeness, trace: Trace): Occurrence[] {
    const known = this.editsSince(cause, origin, trace);
    if (known.length > 0) return known.length > 1 ? dropUndoneEdits(known).reverse() : known;
    const between: [Prefix, Prefix] = [origin, prefixBefore(judged, trace.exchange)];
    const changes = diffSetup(...between, likeness).filter((change) => change.cause === cause);
    return this.newEdits(cause, between, changes, trace);
  }

  private isSince({ exchange }: Prefix, edit: Occurrence): boolean {
    return (this.order.get(edit.exchange) ?? 0) > (this.order.get(exchange) ?? 0);
  }

  /** Of each finding of this cause, the latest edit on the way to the request, if it came after the block was produced. */
  private editsSince(cause: BlamedCause, origin: Prefix, { lineage, edits }: Trace): Occurrence[] {
    const since: Occurrence[] = [];
    for (const edit of lineage.values())
      if (edit.finding.cause === cause && (edits.includes(edit) || this.isSince(origin, edit))) since.push(edit);
    return since;
  }

  /** For edits that no request showed against its parent. */
  private newEdits(cause: EditCause, between: [Prefix, Prefix], changes: Change[], { lineage }: Trace): Occurrence[] {
    const edits = this.edits.noteActs(cause, changes, between);
    for (const edit of edits) addToTrail(lineage, edit);
    return edits;
  }

  private editsFor(cause: EditCause, changes: Change[], between: [Prefix, Prefix], trace: Trace): Occurrence[] {
    const [origin] = between;
    const own = this.editsSince(cause, origin, trace);
    // Across many turns, a cut and a separate edit of the first message look like a summary.
    const known = own.length === 0 && cause === "history_summarised" ? this.editsSince("history_truncated", origin, trace) : own;
    const touching = this.edits.findEditsTouching(changes).filter((edit) => this.isSince(origin, edit));
    // To a block between its two places, a move looks like a removal or an insertion.
    if (known.length === 1 && !touching.some((edit) => edit.changes.some(({ move }) => move))) return known;
    if (touching.length > 0) return touching;
    return known.length > 0 ? known : this.newEdits(cause, between, changes, trace);
  }

  /** The block stands in another turn than its own, as a copy or in its stead. */
  private strayed(judged: JudgedBlock, { stripped }: Trace): Change | null {
    const home = stripped.get(judged.block);
    if (home) return describeMove(home, judged);
    let earlier = judged.predecessor;
    while (earlier && earlier.block !== judged.block) earlier = earlier.predecessor;
    if (!earlier) return null;
    const piece = misplacedThinking(judged.block.reply.turn, judged.turn).find(({ act }) => act === "thinking_split");
    return piece ?? describeRepeat(judged);
  }

  private traceHistory(judged: JudgedBlock, origin: Origin, trace: Trace): Occurrence[] {
    const { block, placed } = judged;
    const known = remembered(this.histories, block, untraced);
    const isUntried = ({ part, finding, changes }: Occurrence): boolean =>
      part === "messages" && !known.tried.has(finding) && (changes[0]?.messageIndex ?? 0) <= placed.messageIndex;
    if (known.edits.length > 0 && !trace.edits.some(isUntried)) return known.edits;

    const untried = trace.edits.filter(isUntried);
    const between: [Prefix, Prefix] = [origin, prefixBefore(judged, trace.exchange)];
    const strayed = this.strayed(judged, trace);
    const changes = strayed
      ? [strayed]
      : labelActs(diffMessages(...between, this.compactions, wasReshaped(block.reply)), between);
    known.edits = [...groupBy(changes, (change) => change.cause)].flatMap(([cause, own]) =>
      this.editsFor(cause, own, between, trace),
    );
    for (const { finding } of [...untried, ...known.edits]) known.tried.add(finding);
    return known.edits;
  }

  private traceChain(judged: JudgedBlock, origin: Origin, actual: JudgedBlock, trace: Trace): Occurrence[] {
    const { block, placed, turn } = judged;
    const { exchange, failing, stripped } = trace;
    const expected = origin.predecessor;
    // A block after one that was made up, or after a piece of itself, fails for that act.
    const upstream =
      (expected && failing.get(expected)) ?? (actual.verdict === "bad_signature" ? failing.get(actual.block) : undefined);
    if (upstream) return upstream;
    const known = this.chains.get(block);
    if (known?.predecessor === actual.block) return [known.edit];

    const found = (
      cause: "thinking_gap" | "thinking_restored" | "reply_reshaped",
      path: string,
      changes: Change[] = [],
    ): Occurrence[] => {
      const edit = this.findings.note(cause, { exchange, path, part: "messages", changes }, null);
      this.chains.set(block, { predecessor: actual.block, edit });
      return [edit];
    };
    const misplaced = misplacedThinking(origin.turn, turn);
    if (misplaced[0]) return found("reply_reshaped", misplaced[0].path, misplaced);
    const sibling = actual.block.reply === block.reply;
    const sentThen = sibling || this.sentBy(origin.exchange).has(actual.block);
    if (!sentThen) return found("thinking_restored", actual.placed.path);

    // It was sent then too, but had left the chain. What made it leave is still the cause, or was undone.
    const stillFailing = failing.get(actual.block);
    if (expected && stripped.has(expected)) {
      const missing = this.missingRun(expected, stripped);
      const edits = found("thinking_gap", stripped.get(missing[0] ?? expected) ?? placed.path);
      for (const gone of missing) if (edits[0]) this.gaps.set(gone, edits[0]);
      return edits;
    }
    if (stillFailing) return stillFailing;
    const former = this.findings.harmsOf(actual.block).filter(({ finding }) => ["break", "risk"].includes(finding.severity));
    if (former.some(({ finding }) => finding.cause === "thinking_gap")) return found("thinking_restored", actual.placed.path);
    if (former.length > 0) return former;
    const reshaped = [block.reply, actual.block.reply].some(wasReshaped);
    return found(reshaped ? "reply_reshaped" : "thinking_gap", placed.path);
  }

  private sentBy(exchange: Exchange): Set<Block> {
    const judgement = this.judgements.get(exchange);
    return new Set(judgement && pluck(blocksIn(judgement), "block"));
  }

  /** The blocks that are left out between the last one kept and `last`, oldest first. */
  private missingRun(last: Block, stripped: Map<Block, string>): Block[] {
    const all = [...stripped.keys()];
    let start = all.indexOf(last);
    while (start > 0 && this.precedes(all[start - 1], all[start])) start--;
    return all.slice(start, all.indexOf(last) + 1);
  }

  private precedes(earlier: Block | undefined, later: Block | undefined): boolean {
    const producer = later?.reply.producer;
    return (
      earlier?.reply === later?.reply || (producer ? this.judgements.get(producer)?.last?.chainEnd?.block === earlier : false)
    );
  }
}
