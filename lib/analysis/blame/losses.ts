import type { Cause } from "@/lib/model/causes";
import { runsCheck } from "@/lib/model/models";
import { type JudgedRequest, outcomeOf } from "../judge/fate";
import { type JudgedBlock, turnsOf, wasLetThrough } from "../judge/verdicts";
import type { Block } from "../link/reply";
import type { ReportedBlock } from "../read/api-report";
import type { Finding, Findings, Occurrence } from "./findings";
import type { Trace, Tracer } from "./tracer";

/** The findings for which a block became unreadable in a turn for the first time, or would have. */
export interface FreshLoss {
  paid: Set<Finding>;
  ifEnforced: Set<Finding>;
  /** One of the blocks had been sent before, so the cached prompt changed there. */
  brokeCache: Finding | null;
}

/** Charges each block that one conversation loses to a finding, request by request. */
export class Losses {
  private readonly paid = new Set<Block>();
  private readonly atRisk = new Set<Block>();
  private readonly sent = new Set<Block>();

  constructor(
    private readonly findings: Findings,
    private readonly tracer: Tracer,
  ) {}

  charge(judged: JudgedRequest, trace: Trace): FreshLoss {
    const { exchange, judgement, report } = judged;
    const fresh: FreshLoss = { paid: new Set(), ifEnforced: new Set(), brokeCache: null };
    const lose = (block: Block, causes: Occurrence[], kind: "paid" | "ifEnforced"): void => {
      const lost = kind === "paid" ? this.paid : this.atRisk;
      if (exchange.kind !== "turn" || lost.has(block)) return;
      lost.add(block);
      for (const { finding } of causes) fresh[kind].add(finding);
      if (kind === "paid" && this.sent.has(block)) fresh.brokeCache ??= causes[0]?.finding ?? null;
    };

    const turns = report.blocks.size > 0 ? turnsOf(judgement) : turnsOf(judgement, "troubled");
    for (const { turn, stripped } of turns) {
      for (const block of stripped)
        trace.stripped.set(block, `messages.${turn.from.length}.content.${block.origin.thinking.contentIndex}`);
    }
    let placed = 0;
    for (const replayed of turns.flatMap((turn) => turn.blocks)) {
      const named = report.blocks.get(replayed.placed.path);
      if (named) placed++;
      if (replayed.skipped || (replayed.verdict === "valid" && !named)) continue;
      const causes = [...this.chargeVerdict(replayed, judged, trace), ...this.chargeReport(replayed, named, trace)];
      const { fate, agrees } = outcomeOf(replayed, judged);
      if (agrees === false && !named) this.findings.note("report_disagrees", "note", { exchange, path: replayed.placed.path });
      if (judged.hypothetical && (fate === "dropped" || fate === "rejected")) {
        // The logged output contains the extra thinking only where the real request lost the block too.
        lose(replayed.block, causes, runsCheck(exchange.model) && !wasLetThrough(exchange) ? "paid" : "ifEnforced");
      } else if (fate === "dropped") lose(replayed.block, causes, "paid");
      else if (fate === "flagged" || replayed.verdict === "unchecked_mismatch") lose(replayed.block, causes, "ifEnforced");
    }
    for (const [block, path] of trace.stripped) {
      lose(block, [this.tracer.gaps.get(block) ?? this.once("thinking_stripped", "loss", block, path, trace)], "paid");
    }
    if (placed < report.blocks.size || (exchange.error && placed === 0)) this.chargeUnplaced(judged, trace);

    for (const { block } of judgement.last?.blocks ?? []) this.sent.add(block);
    return fresh;
  }

  /** For causes that are about the block itself, so that each later request with it is no new occurrence. */
  private once(
    cause: Cause,
    severity: Finding["severity"],
    block: Block,
    path: string,
    { exchange }: Trace,
    detail: string | null = null,
  ): Occurrence {
    const occurrence =
      this.findings.harmOf(block, cause) ?? this.findings.note(cause, severity, { exchange, path, part: "messages", detail });
    this.findings.charge(occurrence, severity, block);
    return occurrence;
  }

  private chargeVerdict(replayed: JudgedBlock, { judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const { block, placed, verdict } = replayed;
    switch (verdict) {
      case "valid":
      case "unknown":
        return [];
      case "model_mismatch":
        return [this.once("model_switch", "loss", block, placed.path, trace, judgement.model)];
      case "bad_signature": {
        const causes = [this.once("signature_damaged", "break", block, placed.path, trace, damageOf(replayed))];
        trace.failing.set(block, causes);
        return causes;
      }
      case "prefix_mismatch":
      case "unchecked_mismatch": {
        const causes = this.tracer.trace(replayed, trace);
        for (const cause of causes) this.findings.charge(cause, verdict === "prefix_mismatch" ? "break" : "risk", block);
        trace.failing.set(block, causes);
        return causes;
      }
    }
  }

  /** What the API reported beyond what the verdict explains. */
  private chargeReport({ block, placed, verdict }: JudgedBlock, named: ReportedBlock | undefined, trace: Trace): Occurrence[] {
    if (!named) return [];
    const { path } = placed;
    switch (named.reason) {
      case "account":
        return [this.once("account_mismatch", "loss", block, path, trace, named.wording)];
      case "model":
        return verdict === "model_mismatch" ? [] : [this.once("model_switch", "loss", block, path, trace, trace.exchange.model)];
      case "signature":
        return verdict === "bad_signature" ? [] : [this.once("signature_damaged", "break", block, path, trace)];
      case "unrecognised":
        return [this.once("report_unrecognised", "note", block, path, trace, named.wording)];
      case "prefix": {
        const causes = trace.failing.get(block);
        for (const cause of causes ?? []) this.findings.charge(cause, "break", block);
        return causes ? [] : [this.once("unexplained", "break", block, path, trace, verdict === "unknown" ? "unknown" : null)];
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
    const evidence = {
      exchange,
      path: listed ?? exchange.error?.path ?? null,
      part: "messages" as const,
      detail: exchange.detached ? "unknown" : null,
    };
    this.findings.charge(
      this.findings.note(
        damaged ? "signature_damaged" : "unexplained",
        "break",
        damaged ? { ...evidence, detail: null } : evidence,
      ),
      "break",
      null,
    );
  }
}

function damageOf({ placed, block }: JudgedBlock): string {
  const [sent, original] = [placed.thinking.signature, block.origin.thinking.signature];
  if (sent === "") return "is empty";
  if (original.startsWith(sent)) return "was cut short";
  return sent.includes(original) ? "was joined to other text" : "was altered or scrubbed";
}
