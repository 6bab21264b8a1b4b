import { remembered } from "@/lib/base/maps";
import { blockPath } from "@/lib/model/blocks";
import { runsCheck } from "@/lib/model/models";
import { asSent } from "../diff/thinking-diff";
import type { BlockOutcome } from "../judge/fate";
import { type JudgedRequest, outcomeOf } from "../judge/fate";
import { blocksOfTurns, type JudgedBlock, turnsOf, wasLetThrough } from "../judge/judgement";
import type { Block } from "../link/reply";
import type { ReportedBlock } from "../read/api-report";
import type { Exchange } from "../read/exchange";
import type { BlamedCause, Details, Finding, Findings, Harm, Occurrence } from "./findings";
import type { RecurringLosses } from "./recurring-losses";
import { diagnoseSignature } from "./signatures";
import type { Trace, Tracer } from "./tracer";

/** The findings for which a block became unreadable in a turn for the first time, or would have. */
export interface FreshLoss {
  paid: Set<Finding>;
  ifEnforced: Set<Finding>;
  /** One of the blocks had been sent before, so the cached prompt changed there. */
  brokeCache: Finding | null;
}

export const createEmptyLoss = (): FreshLoss => ({ paid: new Set(), ifEnforced: new Set(), brokeCache: null });

function lackedFor({ verdict, origin }: JudgedBlock, { detached, form }: Exchange): Details["unexplained"]["lacks"] {
  if (verdict === "unknown") return origin?.witnessed && !detached ? "part" : "origin";
  return form ? "part" : "nothing";
}

function harmOf({ fate, reported, agrees }: BlockOutcome, { verdict }: JudgedBlock): Harm | null {
  if (reported) return reported;
  if (agrees === false) return "contradicted";
  if (fate === "unknown" && verdict === "prefix_mismatch") return "undetermined";
  return fate === "dropped" ? "to_drop" : fate === "rejected" ? "to_reject" : null;
}

const unharmed = (): { blocks: Set<Block>; requests: Set<Exchange> } => ({ blocks: new Set(), requests: new Set() });

/** Charges each block that one conversation loses to a finding, request by request. */
export class Losses {
  private readonly paid = new Set<Block>();
  private readonly atRisk = new Set<Block>();
  private readonly sent = new Set<Block>();

  constructor(
    private readonly findings: Findings,
    private readonly tracer: Tracer,
    private readonly recurring: RecurringLosses | null,
  ) {}

  charge(judged: JudgedRequest, parent: Exchange | undefined, trace: Trace): FreshLoss {
    const { exchange, judgement, report } = judged;
    const fresh = createEmptyLoss();
    const lose = (block: Block, causes: Occurrence[], kind: "paid" | "ifEnforced"): void => {
      const lost = kind === "paid" ? this.paid : this.atRisk;
      if (exchange.kind !== "turn" || lost.has(block)) return;
      lost.add(block);
      for (const { finding } of causes) fresh[kind].add(finding);
      if (kind === "paid" && this.sent.has(block)) fresh.brokeCache ??= causes[0]?.finding ?? null;
    };

    const examples = this.recurring?.begin(judged, parent, trace.edits);
    const turns = examples ? [] : report.blocks.size > 0 ? turnsOf(judgement) : turnsOf(judgement, "troubled");
    for (const { turn, stripped } of turns) {
      for (const block of stripped) trace.stripped.set(block, blockPath(turn.from.length, block.origin.thinking.contentIndex));
    }
    let found = 0;
    for (const replayed of examples ?? blocksOfTurns(turns)) {
      const named = report.blocks.size > 0 ? report.blocks.get(replayed.placed.path) : undefined;
      if (named) found++;
      if (replayed.skipped || (replayed.verdict === "valid" && !named)) continue;
      const charged = this.chargeVerdict(replayed, judged, trace);
      const causes = named ? charged.concat(this.chargeReport(replayed, named, judged, trace)) : charged;
      const outcome = outcomeOf(replayed, judged);
      const { fate, agrees } = outcome;
      this.recurring?.note(replayed, outcome, causes);
      const harm = harmOf(outcome, replayed);
      for (const { finding } of causes) {
        const own = harm && remembered(finding.harms, harm, unharmed);
        own?.blocks.add(replayed.block);
        own?.requests.add(exchange);
      }
      if (agrees === false && !named) this.findings.note("report_disagrees", { exchange, path: replayed.placed.path }, null);
      if (judged.hypothetical && (fate === "dropped" || fate === "rejected")) {
        // The logged output contains the extra thinking only where the real request lost the block too.
        lose(replayed.block, causes, runsCheck(exchange.rules) && !wasLetThrough(exchange) ? "paid" : "ifEnforced");
      } else if (fate === "dropped") lose(replayed.block, causes, "paid");
      else if (fate === "flagged" || harm === "undetermined" || replayed.verdict === "unchecked_mismatch")
        lose(replayed.block, causes, "ifEnforced");
    }
    for (const [block, path] of trace.stripped) {
      // A block that stands in another turn is not left out.
      if (trace.failing.has(block)) continue;
      const cause = this.tracer.gaps.get(block) ?? this.chargeStripping(block, path, trace);
      trace.leftOut.set(block, cause);
      lose(block, [cause], "paid");
    }
    if (found < report.blocks.size || (exchange.error && found === 0)) this.chargeUnplaced(judged, trace);
    const [novelty] = report.unrecognised;
    if (novelty !== undefined) this.findings.note("report_unrecognised", { exchange }, { wording: JSON.stringify(novelty) });

    for (const { block } of judgement.last?.blocks ?? []) this.sent.add(block);
    return fresh;
  }

  /** For causes that are about the block itself, so that each later request with it is no new occurrence. */
  private once<C extends BlamedCause>(
    cause: C,
    block: Block,
    path: string,
    trace: Trace,
    detailOf: () => Details[C],
  ): Occurrence {
    const occurrence =
      this.findings.harmsOf(block).find(({ finding }) => finding.cause === cause) ??
      this.findings.note(cause, { exchange: trace.exchange, path, part: "messages" }, detailOf());
    this.findings.charge(occurrence, block);
    return occurrence;
  }

  /** Where this request turned thinking into text, that act also took the blocks which had no text. */
  private chargeStripping(block: Block, path: string, trace: Trace): Occurrence {
    const edit = trace.edits.find(({ finding }) => finding.cause === "thinking_stripped");
    if (!edit || this.findings.harmsOf(block).some(({ finding }) => finding.cause === "thinking_stripped"))
      return this.once("thinking_stripped", block, path, trace, () => null);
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
        return [this.once("model_switch", block, placed.path, trace, () => ({ model: judgement.model }))];
      case "bad_signature": {
        const cause = this.once("signature_damaged", block, placed.path, trace, () =>
          diagnoseSignature(replayed, judgement, trace.exchange),
        );
        const { signature, redacted } = block.origin.thinking;
        if (placed.thinking.signature !== signature || placed.thinking.redacted !== redacted)
          cause.versions ??= [asSent({ turn: block.reply.turn, placed: block.origin }), asSent(replayed)];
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

  /** What the API reported beyond what the verdict explains. */
  private chargeReport(replayed: JudgedBlock, named: ReportedBlock, { judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const { block, placed, verdict } = replayed;
    const { path } = placed;
    const { wording, reason } = named;
    const owner = wording?.startsWith("end_user") ? "end_user" : "organisation";
    switch (reason) {
      case "account":
        return [this.once("account_mismatch", block, path, trace, () => ({ owner }))];
      case "model":
        return verdict === "model_mismatch"
          ? []
          : [this.once("model_switch", block, path, trace, () => ({ model: trace.exchange.model }))];
      case "signature":
        return verdict === "bad_signature"
          ? []
          : [this.once("signature_damaged", block, path, trace, () => diagnoseSignature(replayed, judgement, trace.exchange))];
      // `Refusals` finds the edit behind it.
      case "shape":
        return [];
      case "unrecognised":
        return [this.once("report_unrecognised", block, path, trace, () => ({ wording }))];
      case "prefix": {
        const causes = trace.failing.get(block);
        for (const cause of causes ?? []) this.findings.charge(cause, block, "break");
        return causes
          ? []
          : [this.once("unexplained", block, path, trace, () => ({ lacks: lackedFor(replayed, trace.exchange) }))];
      }
    }
  }

  /** A failure that the API reported at no block of the logged request: it was sent something else. */
  private chargeUnplaced({ exchange, report, hypothetical }: JudgedRequest, { failing }: Trace): void {
    if (hypothetical || failing.size > 0) return;
    const kind = exchange.error?.kind;
    const damaged = kind === "signature_invalid" || kind === "signature_missing";
    const listed = [...report.blocks].find(([, { reason }]) => reason === "prefix")?.[0];
    if (!damaged && kind !== "prefix_mismatch" && !listed) return;
    const evidence = { exchange, path: listed ?? exchange.error?.path ?? null, part: "messages" as const };
    const occurrence = damaged
      ? this.findings.note("signature_damaged", evidence, { damage: null, producer: null })
      : this.findings.note("unexplained", evidence, { lacks: exchange.detached ? "origin" : exchange.form ? "part" : "nothing" });
    this.findings.charge(occurrence, null);
  }
}
