import { getOrCreate } from "@/lib/base/maps";
import { type Reported, SEVERITIES, type Severity } from "@/lib/base/vocabulary";
import type { Part } from "@/lib/model/api-terms";
import type { Change, ChangedContent, EditCause } from "../diff/change";
import type { Prefix } from "../diff/prefix";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";

/** How a replayed signature came to be bad. */
export type Damage =
  | "empty"
  /** Only its start was sent. */
  | "cut"
  /** It was sent with other text around it. */
  | "joined"
  /** It was concatenated with the previous block's signature. */
  | "joined_to_previous"
  | "altered"
  /** The reply itself had an empty signature. */
  | "never_arrived"
  /** Another vendor's model produced the block. */
  | "other_provider"
  /** `thinking` was sent as `redacted_thinking`, or the reverse. */
  | "retyped"
  /** The block is a piece of one of the reply's blocks. */
  | "split"
  /** The reply had no such block. */
  | "made_up"
  /** A `redacted_thinking` block has no `data`. */
  | "data_missing";

/** The causes that blame can find, each with the detail that its occurrences carry. Each needs a file in `lib/causes`. */
export interface Details extends Record<EditCause | "thinking_gap" | "thinking_restored", null> {
  signature_damaged: {
    /** Null if only the API's answer shows that the signature is bad. */
    damage: Damage | null;
    /** The model that produced the block. */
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
  /** What the client did, within the cause, such as `date`. Empty if no kind fits, and for the findings of checks. */
  kind: string;
  exchange: Exchange;
  path: string | null;
  /** Null if the occurrence is not about a part of the prefix. */
  part: Part | null;
  /** The earlier and the later prefix whose comparison shows the edit. */
  between: [Prefix, Prefix] | null;
  changes: Change[];
  /** For a damaged block, which has no `changes`: the block as the reply had it, and as it was sent back. */
  versions?: [ChangedContent, ChangedContent];
  detail: Detail;
  /** The worst severity that the occurrence was charged with. */
  severity: Severity;
  /** Whether the occurrence was charged with any harm. */
  harmful: boolean;
  /** The edit of another finding that this edit exactly reverts. */
  undoes?: Occurrence<Cause>;
}

/**
 * What became of a block that an edit made fail. A `Reported` value is what the API said. `contradicted`: the API's answer
 * suggests that the block did not fail. `to_drop` and `to_reject` are predictions. `undetermined`: the outcome depends on a
 * setting that is not logged.
 */
export type Harm = Reported | "contradicted" | "to_drop" | "to_reject" | "undetermined";

/** Everything that one habit of the client did in one conversation, however often the client repeated it. */
export interface Finding<Cause = BlamedCause> {
  cause: Cause;
  severity: Severity;
  occurrences: Occurrence<Cause>[];
  /** The blocks that were charged to the finding. */
  blocks: Set<Block>;
  /** For each kind of harm, the blocks that suffered it and the requests in which this finding was to blame. */
  harms: Map<Harm, { blocks: Set<Block>; requests: Set<Exchange> }>;
  /** The requests that the API refused because of this finding, although they have no failing block. */
  refused: Set<Exchange>;
  /** With a target model: the requests in which the edit would break thinking that the logged model did not produce. */
  foreseen: Set<Exchange>;
}

export function createFinding<Cause>(cause: Cause, severity: Severity): Finding<Cause> {
  return { cause, severity, occurrences: [], blocks: new Set(), harms: new Map(), refused: new Set(), foreseen: new Set() };
}

const pickWorse = (a: Severity, b: Severity): Severity => (a === b || SEVERITIES.indexOf(a) < SEVERITIES.indexOf(b) ? a : b);

/** Marks an occurrence as harmful, and raises its severity and its finding's to at least `severity`. */
export function raiseSeverity(occurrence: Occurrence<unknown>, severity: Severity): void {
  occurrence.harmful = true;
  occurrence.severity = pickWorse(occurrence.severity, severity);
  occurrence.finding.severity = pickWorse(occurrence.finding.severity, severity);
}

export function blameRefusal(occurrence: Occurrence<unknown>, exchange: Exchange): void {
  raiseSeverity(occurrence, "break");
  occurrence.finding.refused.add(exchange);
}

/** Where an occurrence shows. The path and the part default to those of the first change. */
export type OccurrenceSite = Pick<Occurrence, "exchange"> & Partial<Pick<Occurrence, "path" | "part" | "between" | "changes">>;

export function addOccurrence<Cause>(finding: Finding<Cause>, site: OccurrenceSite, detail: unknown): Occurrence<Cause> {
  const { path = null, part = null } = site.changes?.[0] ?? {};
  const blank = { kind: "", between: null, changes: [], severity: "note" as const, harmful: false };
  const occurrence = { finding, path, part, ...blank, ...site, detail };
  finding.occurrences.push(occurrence);
  return occurrence;
}

/** The occurrence that represents a finding: the first to do the finding's worst harm, or else simply the first. */
export function getLeadingOccurrence<Cause>({ occurrences, cause, severity }: Finding<Cause>): Occurrence<Cause> {
  const occurrence = occurrences.find((candidate) => candidate.harmful && candidate.severity === severity) ?? occurrences[0];
  if (!occurrence) throw new Error(`A ${cause} finding has no occurrence.`);
  return occurrence;
}

/** What blame needs to know about causes. It is passed in, because `lib/causes` is a higher layer that blame cannot import. */
export interface Naming {
  severityOf(cause: BlamedCause): Severity;
  /** Splits one request's changes of one cause by the acts that made them. There is nearly always just one act. */
  separateActs(cause: BlamedCause, changes: Change[]): Change[][];
  /** Names the kind of the occurrence, and says which of the cause's `earlier` findings it belongs to, if any. */
  identify(
    cause: BlamedCause,
    site: OccurrenceSite,
    detail: unknown,
    earlier: Finding[],
  ): { kind: string; repeats: Finding | undefined };
}

/** The findings of one conversation. A finding has the severity `note` until harm is charged to it. */
export class Findings {
  readonly all: Finding[] = [];
  /** For each block, the first occurrence of each finding that harmed it. */
  private readonly harms = new Map<Block, Occurrence[]>();

  constructor(readonly naming: Naming) {}

  /**
   * Adds an occurrence to the finding that it repeats, or to a new finding. A finding has at most one occurrence for each
   * request, so if this request or one of the `retried` occurrences already has it, that occurrence is returned instead.
   */
  note<Cause extends BlamedCause>(
    cause: Cause,
    site: OccurrenceSite,
    detail: Details[Cause],
    retried: Occurrence[] = [],
  ): Occurrence {
    const earlier = this.all.filter((finding) => finding.cause === cause);
    const { kind, repeats } = this.naming.identify(cause, site, detail, earlier);
    const latest = repeats?.occurrences.at(-1);
    const existing = latest?.exchange === site.exchange ? latest : retried.find(({ finding }) => finding === repeats);
    if (existing) {
      // An occurrence that knew only that a block was missing gains the change that shows what became of the block.
      if (existing.changes.length === 0 && site.changes?.[0])
        Object.assign(existing, { kind, changes: site.changes, path: site.changes[0].path });
      return existing;
    }
    const finding = repeats ?? createFinding<BlamedCause>(cause, "note");
    if (!repeats) this.all.push(finding);
    return Object.assign(addOccurrence(finding, site, detail), { kind });
  }

  /** Holds an occurrence responsible for a block, or for a failure with no block. `severity` defaults to the cause's. */
  charge(occurrence: Occurrence, block: Block | null, severity?: Severity): void {
    const { finding } = occurrence;
    raiseSeverity(occurrence, severity ?? this.naming.severityOf(finding.cause));
    if (!block || finding.blocks.has(block)) return;
    finding.blocks.add(block);
    getOrCreate(this.harms, block, () => []).push(occurrence);
  }

  /** The occurrences that the block was charged to, one for each finding. */
  listHarms(block: Block): Occurrence[] {
    return this.harms.get(block) ?? [];
  }
}
