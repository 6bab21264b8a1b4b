import { remembered } from "@/lib/base/maps";
import { type Part, type Reported, SEVERITIES, type Severity } from "@/lib/model/vocabulary";
import type { Change, ChangedContent, EditCause } from "../diff/change";
import type { Prefix } from "../diff/prefix";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";

export type Damage =
  | "empty"
  | "cut"
  | "joined"
  | "joined_to_previous"
  | "altered"
  | "never_arrived"
  | "other_provider"
  | "retyped"
  | "split"
  | "made_up"
  | "data_missing";

/** The causes that blame names, with what an occurrence of each carries. Each needs a file in `lib/causes`. */
export interface Details extends Record<EditCause | "thinking_gap" | "thinking_restored", null> {
  /** Null where only the API's answer shows it. */
  signature_damaged: {
    damage: Damage | null;
    producer: string | null;
    /** Whether the block was sent as `redacted_thinking`. */
    redacted?: boolean;
  };
  /** What the log lacks that could show the edit: the block's origin, or a part of the requests as they were sent. */
  unexplained: { lacks: "origin" | "part" | "nothing" };
  model_switch: { model: string | null };
  account_mismatch: { owner: "organisation" | "end_user" };
  report_disagrees: null;
  report_unrecognised: { wording: string | null };
}
export type BlamedCause = keyof Details;

/** One request at which one cause shows. */
export interface Occurrence<Cause = BlamedCause, Detail = unknown> {
  finding: Finding<Cause>;
  /** What the client did here. Empty where no kind fits, and for a check. */
  kind: string;
  exchange: Exchange;
  path: string | null;
  /** Null where it is about no part of the prefix. */
  part: Part | null;
  /** The two prefixes whose comparison shows it. */
  between: [Prefix, Prefix] | null;
  changes: Change[];
  /** For a block that is no change of the prefix and still differs from itself: as it came, and as it was sent. */
  versions?: [ChangedContent, ChangedContent];
  detail: Detail;
  /** The worst that it was charged with. */
  severity: Severity;
  harmful: boolean;
  /** An edit of another finding that this one takes back exactly. */
  undoes?: Occurrence<Cause>;
}

/** What became of a block that an edit made fail: by the API's word, against it, as predicted, or by a setting that is not logged. */
export type Harm = Reported | "contradicted" | "to_drop" | "to_reject" | "undetermined";

/** All that one act of the client did in one conversation, however often it was repeated. */
export interface Finding<Cause = BlamedCause> {
  cause: Cause;
  severity: Severity;
  occurrences: Occurrence<Cause>[];
  blocks: Set<Block>;
  /** Only for the requests in which this cause was to blame. */
  harms: Map<Harm, { blocks: Set<Block>; requests: Set<Exchange> }>;
  /** The requests that the API refused over it, though they have no failing block. */
  refused: Set<Exchange>;
  /** Under a target: the requests in which it would break thinking that the logged model did not produce. */
  foreseen: Set<Exchange>;
}

export function newFinding<Cause>(cause: Cause, severity: Severity): Finding<Cause> {
  return { cause, severity, occurrences: [], blocks: new Set(), harms: new Map(), refused: new Set(), foreseen: new Set() };
}

const pickWorse = (a: Severity, b: Severity): Severity => (a === b || SEVERITIES.indexOf(a) < SEVERITIES.indexOf(b) ? a : b);

export function raise(occurrence: Occurrence<unknown>, severity: Severity): void {
  occurrence.harmful = true;
  occurrence.severity = pickWorse(occurrence.severity, severity);
  occurrence.finding.severity = pickWorse(occurrence.finding.severity, severity);
}

export function blameRefusal(occurrence: Occurrence<unknown>, exchange: Exchange): void {
  raise(occurrence, "break");
  occurrence.finding.refused.add(exchange);
}

export type OccurrenceSite = Pick<Occurrence, "exchange"> & Partial<Pick<Occurrence, "path" | "part" | "between" | "changes">>;

export function addOccurrence<Cause>(finding: Finding<Cause>, evidence: OccurrenceSite, detail: unknown): Occurrence<Cause> {
  const { path = null, part = null } = evidence.changes?.[0] ?? {};
  const blank = { kind: "", between: null, changes: [], severity: "note" as const, harmful: false };
  const occurrence = { finding, path, part, ...blank, ...evidence, detail };
  finding.occurrences.push(occurrence);
  return occurrence;
}

/** The occurrence that stands for a finding: the first that did the worst harm, else the first. */
export function leadingOccurrence<Cause>({ occurrences, cause, severity }: Finding<Cause>): Occurrence<Cause> {
  const occurrence = occurrences.find((own) => own.harmful && own.severity === severity) ?? occurrences[0];
  if (!occurrence) throw new Error(`A ${cause} finding has no occurrence.`);
  return occurrence;
}

/** What blame must be told of the causes, whose files lie above it. */
export interface Naming {
  severityOf(cause: BlamedCause): Severity;
  /** Parts one request's changes of one cause into the acts that made them. Nearly always that is one. */
  separateActs(cause: BlamedCause, changes: Change[]): Change[][];
  /** The kind of act that this is, and which of the cause's findings so far it repeats, if any. */
  identify(
    cause: BlamedCause,
    evidence: OccurrenceSite,
    detail: unknown,
    earlier: Finding[],
  ): { kind: string; repeats: Finding | undefined };
}

/** What is to blame in one conversation: one finding for each act. A finding is a note until it is charged with harm. */
export class Findings {
  readonly all: Finding[] = [];
  /** For each block, the first occurrence of each finding that harmed it. */
  private readonly harms = new Map<Block, Occurrence[]>();

  constructor(readonly naming: Naming) {}

  /** An act shows once in a request: noting it again there, or in one of the `retried` occurrences, gives that occurrence. */
  note<Cause extends BlamedCause>(
    cause: Cause,
    evidence: OccurrenceSite,
    detail: Details[Cause],
    retried: Occurrence[] = [],
  ): Occurrence {
    const earlier = this.all.filter((finding) => finding.cause === cause);
    const { kind, repeats } = this.naming.identify(cause, evidence, detail, earlier);
    const last = repeats?.occurrences.at(-1);
    const known = last?.exchange === evidence.exchange ? last : retried.find(({ finding }) => finding === repeats);
    // A block that was only missed gains the change that shows what became of it.
    if (known && known.changes.length === 0 && evidence.changes?.[0])
      Object.assign(known, { kind, changes: evidence.changes, path: evidence.changes[0].path });
    if (known) return known;
    const finding = repeats ?? newFinding<BlamedCause>(cause, "note");
    if (!repeats) this.all.push(finding);
    return Object.assign(addOccurrence(finding, evidence, detail), { kind });
  }

  /** Without a severity, the cause's own. */
  charge(occurrence: Occurrence, block: Block | null, severity?: Severity): void {
    const { finding } = occurrence;
    raise(occurrence, severity ?? this.naming.severityOf(finding.cause));
    if (!block || finding.blocks.has(block)) return;
    finding.blocks.add(block);
    remembered(this.harms, block, () => []).push(occurrence);
  }

  harmsOf(block: Block): Occurrence[] {
    return this.harms.get(block) ?? [];
  }
}
