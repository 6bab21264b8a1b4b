import type { Cause } from "@/lib/model/causes";
import { runsCheck } from "@/lib/model/models";
import { type Judged, outcomeOf } from "../judge/fate";
import { type JudgedBlock, turnsOf, wasLetThrough } from "../judge/verdicts";
import type { Block } from "../link/reply";
import type { ReportedBlock } from "../read/api-report";
import type { Finding, Ledger, Occurrence } from "./findings";
import type { Blame, Inquiry } from "./tracer";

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
    private readonly ledger: Ledger,
    private readonly blame: Blame,
  ) {}

  account(judged: Judged, inquiry: Inquiry): FreshLoss {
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
        inquiry.stripped.set(block, `messages.${turn.from.length}.content.${block.origin.thought.contentIndex}`);
    }
    let placed = 0;
    for (const replayed of turns.flatMap((turn) => turn.blocks)) {
      const named = report.blocks.get(replayed.sighting.path);
      if (named) placed++;
      if (replayed.skipped || (replayed.verdict === "valid" && !named)) continue;
      const causes = [...this.chargeVerdict(replayed, judged, inquiry), ...this.chargeReport(replayed, named, inquiry)];
      const { fate, agrees } = outcomeOf(replayed, judged);
      if (agrees === false && !named) this.ledger.note("report_disagrees", "note", { exchange, path: replayed.sighting.path });
      if (judged.hypothetical && (fate === "dropped" || fate === "rejected")) {
        // The logged output contains the extra thinking only where the real request lost the block too.
        lose(replayed.block, causes, runsCheck(exchange.model) && !wasLetThrough(exchange) ? "paid" : "ifEnforced");
      } else if (fate === "dropped") lose(replayed.block, causes, "paid");
      else if (fate === "flagged" || replayed.verdict === "unchecked_mismatch") lose(replayed.block, causes, "ifEnforced");
    }
    for (const [block, path] of inquiry.stripped) {
      lose(block, [this.blame.gaps.get(block) ?? this.once("thinking_stripped", "loss", block, path, inquiry)], "paid");
    }
    if (placed < report.blocks.size || (exchange.error && placed === 0)) this.chargeUnplaced(judged, inquiry);

    for (const { block } of judgement.last?.blocks ?? []) this.sent.add(block);
    return fresh;
  }

  /** For causes that are about the block itself, so that each later request with it is no new occurrence. */
  private once(
    cause: Cause,
    severity: Finding["severity"],
    block: Block,
    path: string,
    { exchange }: Inquiry,
    detail: string | null = null,
  ): Occurrence {
    const occurrence =
      this.ledger.harmOf(block, cause) ?? this.ledger.note(cause, severity, { exchange, path, part: "messages", detail });
    this.ledger.charge(occurrence, severity, block);
    return occurrence;
  }

  private chargeVerdict(replayed: JudgedBlock, { judgement }: Judged, inquiry: Inquiry): Occurrence[] {
    const { block, sighting, verdict } = replayed;
    switch (verdict) {
      case "valid":
      case "unknown":
        return [];
      case "model_mismatch":
        return [this.once("model_switch", "loss", block, sighting.path, inquiry, judgement.model)];
      case "bad_signature": {
        const causes = [this.once("signature_damaged", "break", block, sighting.path, inquiry, damageOf(replayed))];
        inquiry.failing.set(block, causes);
        return causes;
      }
      case "prefix_mismatch":
      case "unchecked_mismatch": {
        const causes = this.blame.trace(replayed, inquiry);
        for (const cause of causes) this.ledger.charge(cause, verdict === "prefix_mismatch" ? "break" : "risk", block);
        inquiry.failing.set(block, causes);
        return causes;
      }
    }
  }

  /** What the API reported beyond what the verdict explains. */
  private chargeReport(
    { block, sighting, verdict }: JudgedBlock,
    named: ReportedBlock | undefined,
    inquiry: Inquiry,
  ): Occurrence[] {
    if (!named) return [];
    const { path } = sighting;
    switch (named.reason) {
      case "account":
        return [this.once("account_mismatch", "loss", block, path, inquiry, named.wording)];
      case "model":
        return verdict === "model_mismatch"
          ? []
          : [this.once("model_switch", "loss", block, path, inquiry, inquiry.exchange.model)];
      case "signature":
        return verdict === "bad_signature" ? [] : [this.once("signature_damaged", "break", block, path, inquiry)];
      case "unrecognised":
        return [this.once("report_unrecognised", "note", block, path, inquiry, named.wording)];
      case "prefix": {
        const causes = inquiry.failing.get(block);
        for (const cause of causes ?? []) this.ledger.charge(cause, "break", block);
        return causes ? [] : [this.once("unexplained", "break", block, path, inquiry, verdict === "unknown" ? "unknown" : null)];
      }
    }
  }

  /** A failure that the API reported at no block of the logged request: it was sent something else. */
  private chargeUnplaced({ exchange, report, hypothetical }: Judged, { failing }: Inquiry): void {
    if (hypothetical || failing.size > 0) return;
    const kind = exchange.error?.kind;
    const damaged = kind === "signature_invalid" || kind === "signature_missing";
    const listed = [...report.blocks].find(([, { reason }]) => reason === "prefix")?.[0];
    if (!damaged && kind !== "prefix_mismatch" && !listed) return;
    const sign = {
      exchange,
      path: listed ?? exchange.error?.path ?? null,
      part: "messages" as const,
      detail: exchange.detached ? "unknown" : null,
    };
    this.ledger.charge(
      this.ledger.note(damaged ? "signature_damaged" : "unexplained", "break", damaged ? { ...sign, detail: null } : sign),
      "break",
      null,
    );
  }
}

function damageOf({ sighting, block }: JudgedBlock): string {
  const [sent, original] = [sighting.thought.signature, block.origin.thought.signature];
  if (sent === "") return "is empty";
  if (original.startsWith(sent)) return "was cut short";
  return sent.includes(original) ? "was joined to other text" : "was altered or scrubbed";
}
