import { remembered } from "@/lib/model/maps";
import { type Part, SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import type { Change, EditCause } from "../diff/change";
import type { Prefix } from "../diff/prefix";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";

export type Damage = "empty" | "cut" | "joined" | "altered";

/** The causes that blame names, with what an occurrence of each carries. Each needs a file in `lib/causes`. */
export interface Details extends Record<EditCause | "thinking_gap" | "thinking_restored" | "thinking_stripped", null> {
  /** Null where only the API's answer shows it. */
  signature_damaged: { damage: Damage | null };
  unexplained: { originLogged: boolean };
  model_switch: { model: string | null };
  account_mismatch: { owner: "organisation" | "end_user" };
  report_disagrees: null;
  report_unrecognised: { wording: string | null };
}
export type BlamedCause = keyof Details;

/** One request at which one cause shows. */
export interface Occurrence<Cause = BlamedCause, Detail = unknown> {
  finding: Finding<Cause>;
  exchange: Exchange;
  path: string | null;
  /** Null where it is about no part of the prefix. */
  part: Part | null;
  /** The two prefixes whose comparison shows it. */
  between: [Prefix, Prefix] | null;
  changes: Change[];
  detail: Detail;
  harmful: boolean;
}

/** All that one cause did in one conversation. */
export interface Finding<Cause = BlamedCause> {
  cause: Cause;
  severity: Severity;
  occurrences: Occurrence<Cause>[];
  blocks: Set<Block>;
}

type Evidence = Pick<Occurrence, "exchange"> & Partial<Pick<Occurrence, "path" | "part" | "between" | "changes">>;

export function addOccurrence<Cause>(finding: Finding<Cause>, evidence: Evidence, detail: unknown): Occurrence<Cause> {
  const { path = null, part = null } = evidence.changes?.[0] ?? {};
  const occurrence = { finding, path, part, between: null, changes: [], ...evidence, detail, harmful: false };
  finding.occurrences.push(occurrence);
  return occurrence;
}

/** The occurrence that stands for a finding: the first that did harm, else the first. */
export function leadingOccurrence<Cause>({ occurrences, cause }: Finding<Cause>): Occurrence<Cause> {
  const occurrence = occurrences.find(({ harmful }) => harmful) ?? occurrences[0];
  if (!occurrence) throw new Error(`A ${cause} finding has no occurrence.`);
  return occurrence;
}

/** What is to blame in one conversation. A finding is a note until it is charged with harm. */
export class Findings {
  readonly byCause = new Map<BlamedCause, Finding>();
  /** For each block, the first occurrence of each cause that harmed it. */
  private readonly harms = new Map<Block, Map<BlamedCause, Occurrence>>();

  constructor(private readonly severityOf: (cause: BlamedCause) => Severity) {}

  /** A cause shows once in a request: noting it again there gives the same occurrence. */
  note<Cause extends BlamedCause>(cause: Cause, evidence: Evidence, detail: Details[Cause]): Occurrence {
    const finding = remembered(
      this.byCause,
      cause,
      (): Finding => ({ cause, severity: "note", occurrences: [], blocks: new Set() }),
    );
    const last = finding.occurrences.at(-1);
    return last?.exchange === evidence.exchange ? last : addOccurrence(finding, evidence, detail);
  }

  /** Harm that no model checks for yet is only a risk. */
  charge(occurrence: Occurrence, block: Block | null, unchecked = false): void {
    const { finding } = occurrence;
    const severity = unchecked ? "risk" : this.severityOf(finding.cause);
    occurrence.harmful = true;
    if (SEVERITIES.indexOf(severity) < SEVERITIES.indexOf(finding.severity)) finding.severity = severity;
    if (!block || finding.blocks.has(block)) return;
    finding.blocks.add(block);
    remembered(this.harms, block, () => new Map()).set(finding.cause, occurrence);
  }

  harmsOf(block: Block): Occurrence[] {
    return [...(this.harms.get(block)?.values() ?? [])];
  }
}
