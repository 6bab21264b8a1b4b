import { getOrCreate } from "@/lib/base/maps";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat } from "@/lib/log/log";
import { formatBlockPath } from "@/lib/model/blocks";
import { hasPrefixCheck } from "@/lib/model/models";
import { toChangedContent } from "../diff/thinking-diff";
import { type BlockOutcome, findOutcome, type JudgedRequest } from "../judge/fate";
import { type JudgedBlock, listBlocksOfTurns, listJudgedTurns, wasLetThrough } from "../judge/judgement";
import type { Block } from "../link/reply";
import type { ReportedBlock } from "../read/api-report";
import type { Exchange } from "../read/exchange";
import {
  type BlamedCause,
  blameRefusal,
  type Details,
  type Finding,
  type Findings,
  type Harm,
  type Occurrence,
} from "./findings";
import type { RecurringLosses } from "./recurring-losses";
import { diagnoseSignature } from "./signatures";
import type { Trace, Tracer } from "./tracer";

/**
 * Charges every thinking block that a conversation loses to the finding that caused the loss.
 *
 * A block can be lost in three ways: its verdict says that it fails, the API reports a failure that the verdict did not predict,
 * or the client leaves it out. A block that fails once usually fails in every later request too, but the model has to redo the
 * thinking only once. So a finding lists every request that it harmed, and only the first loss of each block costs output.
 *
 *     request 3   `system` changes   blocks 1 and 2 are dropped   charged to `system_changed`   `paid` has that finding
 *     request 4   no edit            blocks 1 and 2 are dropped   charged to the same finding   `paid` is empty
 *
 * Invariants: a failure that the API reports is never ignored. If nothing in the log explains it, it is charged to an
 * `unexplained` finding. A block counts towards `paid` at most once, and towards `ifEnforced` at most once.
 */

/** The findings for which a turn lost a block for the first time. `lib/cost` prices these. */
export interface FreshLoss {
  /** The model really could not read the block. */
  paid: Set<Finding>;
  /** The model may still have read the block, but would not on an account or a model that verifies signatures. */
  ifEnforced: Set<Finding>;
  /** The finding for the first lost block that an earlier request had sent. The cached prompt changed at that block. */
  brokeCache: Finding | null;
}

type LossKind = "paid" | "ifEnforced";

export const createEmptyLoss = (): FreshLoss => ({ paid: new Set(), ifEnforced: new Set(), brokeCache: null });

/** For a prefix mismatch that only the API saw: what the log lacks that could have shown the edit. */
function findWhatLogLacks({ verdict, origin }: JudgedBlock, { detached, form }: Exchange): Details["unexplained"]["lacks"] {
  if (verdict === "unknown") return origin?.isProducer && !detached ? "part" : "origin";
  return form ? "part" : "nothing";
}

function classifyHarm({ fate, reported, agrees }: BlockOutcome, { verdict }: JudgedBlock): Harm | null {
  if (reported) return reported;
  if (agrees === false) return "contradicted";
  if (fate === "unknown" && verdict === "prefix_mismatch") return "undetermined";
  if (fate === "dropped") return "to_drop";
  return fate === "rejected" ? "to_reject" : null;
}

function classifyLoss(
  { fate }: BlockOutcome,
  harm: Harm | null,
  { verdict }: JudgedBlock,
  judged: JudgedRequest,
): LossKind | null {
  const { exchange, hypothetical } = judged;
  if (hypothetical && (fate === "dropped" || fate === "rejected")) {
    // The logged output contains the repeated thinking only if the real request lost the block too.
    return hasPrefixCheck(exchange.rules) && !wasLetThrough(exchange) ? "paid" : "ifEnforced";
  }
  if (fate === "dropped") return "paid";
  return fate === "flagged" || harm === "undetermined" || verdict === "unchecked_mismatch" ? "ifEnforced" : null;
}

const createHarmRecord = (): { blocks: Set<Block>; requests: Set<Exchange> } => ({ blocks: new Set(), requests: new Set() });

function recordHarm(causes: Occurrence[], harm: Harm, block: Block, exchange: Exchange): void {
  for (const { finding } of causes) {
    const record = getOrCreate(finding.harms, harm, createHarmRecord);
    record.blocks.add(block);
    record.requests.add(exchange);
  }
}

/** The losses of one conversation. Give it the requests in order. */
export class Losses {
  private readonly lostBlocks: Record<LossKind, Set<Block>> = { paid: new Set(), ifEnforced: new Set() };
  private readonly sentBlocks = new Set<Block>();

  constructor(
    private readonly findings: Findings,
    private readonly tracer: Tracer,
    private readonly recurring: RecurringLosses | null,
  ) {}

  /** Charges one request's lost blocks, and fills in `trace` with what each was charged to. */
  charge(judged: JudgedRequest, parent: Exchange | undefined, trace: Trace): FreshLoss {
    const { exchange, judgement, report } = judged;
    const fresh = createEmptyLoss();
    const hasReportedBlocks = report.blocks.size > 0;

    // The API can report a block that was judged valid. Without a report, only the turns with trouble need a look.
    const representatives = this.recurring?.begin(judged, parent, trace.edits);
    const turns = representatives ? [] : listJudgedTurns(judgement, hasReportedBlocks ? undefined : "troubled");
    for (const { turn, stripped } of turns) {
      for (const block of stripped)
        trace.stripped.set(block, formatBlockPath(turn.from.length, block.asProduced.thinking.contentIndex));
    }

    let matchedReports = 0;
    for (const replayed of representatives ?? listBlocksOfTurns(turns)) {
      const reported = hasReportedBlocks ? report.blocks.get(replayed.placed.path) : undefined;
      if (reported) matchedReports++;
      if (!replayed.skipped && (replayed.verdict !== "valid" || reported))
        this.chargeBlock(replayed, reported, judged, trace, fresh);
    }

    for (const [block, path] of trace.stripped) {
      // A block that fails in this request was moved to another turn, and not left out.
      if (trace.failing.has(block)) continue;
      const cause = this.tracer.gaps.get(block) ?? this.chargeStripping(block, path, trace);
      trace.leftOut.set(block, cause);
      this.recordLoss(block, [cause], "paid", exchange, fresh);
    }

    if (matchedReports < report.blocks.size || (exchange.error && matchedReports === 0)) this.chargeUnplaced(judged, trace);
    const [unrecognised] = report.unrecognised;
    if (unrecognised !== undefined)
      this.findings.note("report_unrecognised", { exchange }, { wording: JSON.stringify(unrecognised) });

    for (const { block } of judgement.last?.blocks ?? []) this.sentBlocks.add(block);
    return fresh;
  }

  private chargeBlock(
    replayed: JudgedBlock,
    reported: ReportedBlock | undefined,
    judged: JudgedRequest,
    trace: Trace,
    fresh: FreshLoss,
  ): void {
    const { exchange } = judged;
    const verdictCauses = this.chargeVerdict(replayed, judged, trace);
    const causes = reported ? verdictCauses.concat(this.chargeReport(replayed, reported, judged, trace)) : verdictCauses;
    const outcome = findOutcome(replayed, judged);
    this.recurring?.note(replayed, outcome, causes);

    const harm = classifyHarm(outcome, replayed);
    if (harm) recordHarm(causes, harm, replayed.block, exchange);
    if (outcome.agrees === false && !reported)
      this.findings.note("report_disagrees", { exchange, path: replayed.placed.path }, null);
    const lossKind = classifyLoss(outcome, harm, replayed, judged);
    if (lossKind) this.recordLoss(replayed.block, causes, lossKind, exchange, fresh);
  }

  /** Only a turn has output, so a token count or a failed request loses nothing. */
  private recordLoss(block: Block, causes: Occurrence[], kind: LossKind, exchange: Exchange, fresh: FreshLoss): void {
    const alreadyLost = this.lostBlocks[kind];
    if (exchange.kind !== "turn" || alreadyLost.has(block)) return;
    alreadyLost.add(block);
    for (const { finding } of causes) fresh[kind].add(finding);
    if (kind === "paid" && this.sentBlocks.has(block)) fresh.brokeCache ??= causes[0]?.finding ?? null;
  }

  /** For a cause that is about the block itself. Later requests with the block reuse the first occurrence. */
  private chargeOnce<Cause extends BlamedCause>(
    cause: Cause,
    block: Block,
    path: string,
    trace: Trace,
    getDetail: () => Details[Cause],
  ): Occurrence {
    const occurrence =
      this.findings.listHarms(block).find(({ finding }) => finding.cause === cause) ??
      this.findings.note(cause, { exchange: trace.exchange, path, part: "messages" }, getDetail());
    this.findings.charge(occurrence, block);
    return occurrence;
  }

  /** If this request turned thinking into text, that edit also bears the blocks that had no text and simply vanished. */
  private chargeStripping(block: Block, path: string, trace: Trace): Occurrence {
    const isStripping = ({ finding }: Occurrence): boolean => finding.cause === "thinking_stripped";
    const edit = trace.edits.find(isStripping);
    if (!edit || this.findings.listHarms(block).some(isStripping))
      return this.chargeOnce("thinking_stripped", block, path, trace, () => null);
    this.findings.charge(edit, block);
    return edit;
  }

  private chargeVerdict(replayed: JudgedBlock, { judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const { block, placed, verdict } = replayed;
    switch (verdict) {
      case "valid":
      case "unknown":
        return [];
      case "model_mismatch":
        return [this.chargeOnce("model_switch", block, placed.path, trace, () => ({ model: judgement.model }))];
      case "bad_signature": {
        const cause = this.chargeOnce("signature_damaged", block, placed.path, trace, () =>
          diagnoseSignature(replayed, judgement, trace.exchange),
        );
        const { signature, redacted } = block.asProduced.thinking;
        if (placed.thinking.signature !== signature || placed.thinking.redacted !== redacted)
          cause.versions ??= [toChangedContent({ turn: block.reply.turn, placed: block.asProduced }), toChangedContent(replayed)];
        const causes = [cause];
        trace.failing.set(block, causes);
        return causes;
      }
      case "prefix_mismatch":
      case "unchecked_mismatch": {
        const causes = this.tracer.trace(replayed, trace);
        for (const cause of causes) this.findings.charge(cause, block, verdict === "unchecked_mismatch" ? "risk" : "break");
        trace.failing.set(block, causes);
        return causes;
      }
    }
  }

  /** Charges what the API reported about a block beyond what the block's verdict explains. */
  private chargeReport(replayed: JudgedBlock, reported: ReportedBlock, { judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const { block, placed, verdict } = replayed;
    const { exchange } = trace;
    const { wording, reason } = reported;
    const chargeAs = <Cause extends BlamedCause>(cause: Cause, getDetail: () => Details[Cause]): Occurrence[] => [
      this.chargeOnce(cause, block, placed.path, trace, getDetail),
    ];
    switch (reason) {
      case "account":
        return chargeAs("account_mismatch", () => ({ owner: wording?.startsWith("end_user") ? "end_user" : "organisation" }));
      case "model":
        return verdict === "model_mismatch" ? [] : chargeAs("model_switch", () => ({ model: exchange.model }));
      case "signature":
        return verdict === "bad_signature"
          ? []
          : chargeAs("signature_damaged", () => diagnoseSignature(replayed, judgement, exchange));
      case "shape":
        // `Refusals` finds the edit behind a 400 of this kind.
        return [];
      case "unrecognised":
        return chargeAs("report_unrecognised", () => ({ wording }));
      case "prefix": {
        const causes = trace.failing.get(block);
        if (!causes) return chargeAs("unexplained", () => ({ lacks: findWhatLogLacks(replayed, exchange) }));
        // The API has confirmed the mismatch, so a cause that was only a risk is a break.
        for (const cause of causes) this.findings.charge(cause, block, "break");
        return [];
      }
    }
  }

  /** The API reported a failure at a path where the logged request has no thinking block, so it was sent something else. */
  private chargeUnplaced({ exchange, report, hypothetical }: JudgedRequest, { failing, edits }: Trace): void {
    if (hypothetical || failing.size > 0) return;
    const kind = exchange.error?.kind;
    const reportedPath = [...report.blocks].find(([, { reason }]) => reason === "prefix")?.[0];
    // The API's path is one in the gateway's translation, which has no counterpart in a chat-shaped body.
    const path = wasChatShaped(exchange) ? null : (reportedPath ?? exchange.error?.path ?? null);
    const site = { exchange, path, part: "messages" as const };
    if (kind === "signature_invalid" || kind === "signature_missing") {
      this.findings.charge(this.findings.note("signature_damaged", site, { damage: null, producer: null }), null);
    } else if (kind === "prefix_mismatch" && hasCaveat(exchange.logged, "thinking_removed") && edits.length > 0) {
      // The logger removed the block that failed, but the edits before it show.
      for (const edit of edits) blameRefusal(edit, exchange);
    } else if (kind === "prefix_mismatch" || reportedPath) {
      const lacksUnlessDetached = exchange.form ? "part" : "nothing";
      const lacks = exchange.detached ? "origin" : lacksUnlessDetached;
      this.findings.charge(this.findings.note("unexplained", site, { lacks }), null);
    }
  }
}
