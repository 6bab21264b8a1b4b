import type { Cause } from "@/lib/model/causes";
import { remembered } from "@/lib/model/maps";
import { type Part, SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import type { Change } from "../diff/change";
import type { Prefix } from "../diff/prefix";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";

/** One request at which one cause shows. */
export interface Occurrence {
  finding: Finding;
  exchange: Exchange;
  path: string | null;
  /** Null where it is about no part of the prefix. */
  part: Part | null;
  /** The two prefixes whose comparison shows it. */
  between: [Prefix, Prefix] | null;
  changes: Change[];
  /** What else names it: a model, a header, a count. Its meaning depends on the cause. */
  detail: string | null;
  harmful: boolean;
}

/** All that one cause did in one conversation. */
export interface Finding {
  cause: Cause;
  severity: Severity;
  occurrences: Occurrence[];
  blocks: Set<Block>;
}

export type Evidence = Pick<Occurrence, "exchange"> &
  Partial<Pick<Occurrence, "path" | "part" | "between" | "changes" | "detail">>;

export function worse(a: Severity, b: Severity): Severity {
  return SEVERITIES.indexOf(a) <= SEVERITIES.indexOf(b) ? a : b;
}

/** The occurrence that stands for a finding: the first that did harm, else the first. */
export function leadingOccurrence({ occurrences, cause }: Finding): Occurrence {
  const occurrence = occurrences.find(({ harmful }) => harmful) ?? occurrences[0];
  if (!occurrence) throw new Error(`A ${cause} finding has no occurrence.`);
  return occurrence;
}

/** The findings of one conversation. */
export class Findings {
  readonly byCause = new Map<Cause, Finding>();
  /** For each block, the first occurrence of each cause that harmed it. */
  readonly harms = new Map<Block, Map<Cause, Occurrence>>();

  /** A cause shows once in a request: noting it again there gives the same occurrence. */
  note(cause: Cause, severity: Severity, evidence: Evidence): Occurrence {
    const finding = remembered(this.byCause, cause, (): Finding => ({ cause, severity, occurrences: [], blocks: new Set() }));
    finding.severity = worse(finding.severity, severity);
    const last = finding.occurrences.at(-1);
    if (last?.exchange === evidence.exchange) return last;
    const first = evidence.changes?.[0];
    const defaults = { path: first?.path ?? null, part: first?.part ?? null, between: null, changes: [], detail: null };
    const occurrence: Occurrence = { finding, ...defaults, ...evidence, harmful: false };
    finding.occurrences.push(occurrence);
    return occurrence;
  }

  charge(occurrence: Occurrence, severity: Severity, block: Block | null): void {
    const { finding } = occurrence;
    occurrence.harmful = true;
    finding.severity = worse(finding.severity, severity);
    if (!block || finding.blocks.has(block)) return;
    finding.blocks.add(block);
    remembered(this.harms, block, () => new Map()).set(finding.cause, occurrence);
  }

  harmOf(block: Block, cause: Cause): Occurrence | undefined {
    return this.harms.get(block)?.get(cause);
  }
}
