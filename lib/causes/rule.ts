import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Change } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { Severity } from "@/lib/base/vocabulary";
import { CACHE_FAULTS, type CacheFaultDetail, type CacheFaultName } from "@/lib/model/cache-faults";
import type { ModelRules } from "@/lib/model/model-table";
import type { ModelTable } from "@/lib/model/models";
import type { Topic } from "@/lib/recipes/topics";
import type { FixStep } from "./fix-steps";

/**
 * The shape of a cause's file. Start here to read or add a cause.
 *
 * A cause is a name in reports, such as `system_changed`. Its rule holds everything that is known about it: its sentences, its
 * fix, and the facts that other folders need. Its kinds say more exactly what the client did: "Today is May 1" becoming "Today
 * is May 2" is `system_changed` of the kind `date`. There are four families:
 *
 *   edits/            `defineEdit`   The analysis finds them by comparing a request with its parent.
 *   blocks/           `defineCause`  The analysis finds them in the thinking blocks, or in what the API reported.
 *   checks/, notes/   `defineCheck`  They bring their own detector, which looks at each judged request.
 *   cache/            `defineCacheFault`  The model of the prompt cache finds them, across all conversations (`lib/cost/cache`).
 *
 * Invariant: text from the log appears only in what `say` returns and in a fix's steps. Share links that hide content still
 * show titles, labels and advice.
 */

/** One occurrence of a cause, as its kinds, sentences and fix see it. */
export interface Subject<Detail = unknown> extends Pick<Occurrence, "exchange" | "changes" | "between"> {
  request: AnalysedRequest;
  /** The rules of the model that the request is judged for: the target if there is one, else the logged model. */
  rules: ModelRules;
  /** What the detector or the analysis recorded about this occurrence. */
  detail: Detail;
  /** The details of all the finding's occurrences. */
  details: Detail[];
  /** What the report's other fixes do. This occurrence's fix must not conflict with them. */
  beside: OtherFixes;
  /** The text before and after a change, memoized. */
  readText(change: Change): ChangedText;
}

export interface OtherFixes {
  /** Some fix clears old results with `context_management`. The API refuses on-demand compaction in a request that has it. */
  clearsOnServer: boolean;
  /** Some fix has the API write summaries. */
  compactsOnServer: boolean;
  /** The client already uses on-demand compaction. */
  asksForSummaries: boolean;
}

/** An occurrence with at least one change. `change` is the first. */
export type Edit = Subject<null> & { change: Change };

/** A fix as a cause's file writes it, for that one occurrence alone. */
export interface Remedy {
  advice: string;
  /** How to change the request that shows the cause. Absent if the fix lies outside the request. */
  steps?: FixStep[];
  betaHeaders?: string[];
}

type ValueOrFunction<About, Value> = Value | ((subject: About) => Value);

/** A narrower name for what the client did, within a cause. */
export interface Kind<About> {
  /** People filter and get alerts by `cause:id`, so an id must never change. */
  id: string;
  is(subject: About): boolean;
  /** Whether the kind accounts for all of one change. Needed only if a single change is enough to satisfy `is` for the others. */
  covers?(change: Change, subject: About): boolean;
  /** What happened, with no text from the log: "A tool was removed". */
  label: string;
  /** The label with specifics: `The tool "search" was removed`. Null falls back to `label`. */
  say?(subject: About): string | null;
  /** A later occurrence of one of these kinds joins this kind's finding, because the same client code produces both. */
  absorbs?: string[];
  /** An occurrence of this kind joins an earlier finding of one of these kinds, because it is their consequence. */
  follows?: string[];
  /** The client removed text on purpose, so no other fix in the report may send that text again. */
  deliberate?: true;
  /**
   * Set if the client made the edit to free context, so that a later run with a larger window has only postponed it. Context
   * editing can replace an edit that `clears_content` (old tool results, images), but not one that `cuts_turns`.
   */
  makesRoom?: "clears_content" | "cuts_turns";
  /** Overrides the cause's `fix`. */
  fix?: ValueOrFunction<About, Remedy>;
  /** Overrides the cause's `effect`. */
  effect?: ValueOrFunction<About, string>;
}

/** What a later run needs, beyond what all causes of a family need, before `compare` can say that the cause is gone. */
export type RetestNeed =
  /** The API's replies are in the log. */
  | "logged_replies"
  /** The API would have reported or refused a mismatch. */
  | "enforcement"
  /** The responses have `input_transformations`. */
  | "reports"
  /** The model ties thinking to an account. Applies only if the finding's own model did. */
  | "tied_model"
  /** A request fell back to another model. Applies only if every occurrence came with a fallback. */
  | "fallback"
  /** Thinking was replayed. Applies only if the finding's own request replayed some. */
  | "thinking";

/** The facts that other folders need about every cause. None has a default, so the compiler asks a new cause for each. */
export interface CauseFacts {
  /**
   * Who can be at fault, when both sides of a gateway are logged.
   * - `request`: whoever built the request.
   * - `reply`: the same, or a gateway that altered the reply, which the client then replayed faithfully.
   * - `api`: nobody. The cause comes from the API's answer, which both sides see.
   */
  arisesIn: "request" | "reply" | "api";
  /**
   * How the cause makes the API write the prompt cache again.
   * - `from_edit`: from the changed path onward.
   * - `from_start`: the log does not show where the edit is, so it may be anywhere.
   * - `model_change`: each model has its own cache.
   * - `cache_only`: from the path onward, although the prefix is unchanged and no thinking is harmed.
   */
  cacheLoss: "from_edit" | "from_start" | "model_change" | "cache_only" | "none";
  /** `client`: the finding's blocks never reached the API, so they count as lost whatever the API reported. */
  blocksLostBy: "api" | "client";
  retestNeeds: RetestNeed[];
  /**
   * The recipe topics for each kind id, likeliest first. The key "" is for an occurrence that fits no kind. Never list a kind that
   * removes text on purpose: every recipe keeps the history as it was.
   */
  recipes: Record<string, Topic[]>;
}

export interface Rule<Detail, KindSubject = Subject<Detail>> extends CauseFacts {
  /** What happened, with no text from the log. */
  title: string;
  /** The severity of an occurrence that does harm. A harmless edit is a note, and an edit that no model verifies is a risk. */
  severity: Exclude<Severity, "risk">;
  /** Tried in order, so narrower kinds go first. If none fits, `say` or `title` labels the occurrence. */
  kinds?: Kind<KindSubject>[];
  say?(subject: Subject<Detail>): string | null;
  /** Splits one request's changes into groups that become separate findings. Removed secrets are already split off. */
  separateActs?(changes: Change[]): Change[][];
  /** The message's second sentence, for a finding that harmed no block and got no 400. */
  effect?: ValueOrFunction<Subject<Detail>, string>;
  /** How a diff marks an occurrence that has no text to compare. The default is "changed". */
  shownAs?: "added" | "removed";
  fix: ValueOrFunction<Subject<Detail>, Remedy> | null;
  /** The beta header that the request lacked. If a gateway dropped that header, the finding is the gateway's. */
  neededBeta?(detail: Detail): string | null;
  /** Overrides the usual advice for a conversation that is stuck on a 400. */
  rescue?(repairable: boolean): string;
  /** What a share link at the `edits` level may quote. The default is nothing, which suits an edit that spans whole turns. */
  quotes?: "passage" | "nothing";
  /** The situation in the report's `situations` that a conversation with this edit has been through. */
  exercises?: "compaction" | "late_tool" | "instruction_change";
}

export interface CheckHit {
  path: string | null;
  /** The API may accept the request anyway, so this hit predicts no 400. */
  tolerated?: boolean;
}

export interface Circumstances {
  models: ModelTable;
  /** The request got a 400 whose text matches this check's `refusal`, and no other finding explains that 400. */
  refused: boolean;
}

type Falsy = false | null | undefined | "" | 0;

/** Returns the path and the detail of an occurrence, or any falsy value if the request is fine. */
export type Detector<Detail> = (request: AnalysedRequest, circumstances: Circumstances) => (Detail & CheckHit) | Falsy;

/** A hit at `path`, or no hit if there is no path. */
export const hitAt = (path: string | Falsy): { path: string } | Falsy => path && { path };

/** A stateless check has `detect`. A check with state has `follow`, which creates a detector for each conversation. */
export type Detection<Detail> = { detect: Detector<Detail> } | { follow(): Detector<Detail> };

export interface CheckFields {
  /** Names the subject without claiming a fault, such as "Data retention", because it is shown when the check has passed. */
  checkName: string;
  /** Matches the text of the 400 that the API gives for this fault. A hit is a break if it got that 400, or would on the target. */
  refusal?: RegExp;
}

export type Check<Detail> = Rule<Detail> & CheckFields & Detection<Detail>;

/** `rank` is the cause's position in the registry. */
export type Ranked<Definition> = Definition & { rank: number };

let definedCount = 0;

/** Bundlers do not all keep the order of a module's exports, but they do evaluate its imports in order. So each rule counts itself. */
const addRank = <Definition>(rule: Definition): Ranked<Definition> => ({ ...rule, rank: definedCount++ });

/** Defines a cause that the analysis finds in the thinking blocks or in the API's report. */
export function defineCause<Detail>(rule: Rule<Detail>): Ranked<Rule<Detail>> {
  return addRank(rule);
}

/** Defines a cause that has its own detector. Checks are never charged with blocks, and recipes are for edits only. */
export function defineCheck<Detail = object>(
  check: Omit<Rule<Detail>, "blocksLostBy" | "recipes"> & CheckFields & Detection<Detail>,
): Ranked<Check<Detail>> {
  return addRank({ ...check, blocksLostBy: "api", recipes: {} });
}

/** Defines a change to the prefix. Every such change loses the cache after it, and leaves the failing blocks to the API. */
export function defineEdit(
  rule: Omit<Rule<null, Edit>, "severity" | "cacheLoss" | "blocksLostBy"> & Required<Pick<Rule<null, Edit>, "kinds" | "quotes">>,
  severity: Rule<null>["severity"] = "break",
): Ranked<Rule<null>> {
  // An occurrence may have no changes. The guard is what makes `Edit.change` safe to use.
  const kinds = rule.kinds.map((kind: Kind<Edit>) => ({ ...kind, is: (edit: Edit) => edit.changes.length > 0 && kind.is(edit) }));
  return addRank({ ...rule, severity, cacheLoss: "from_edit", blocksLostBy: "api", kinds: kinds as Kind<Subject<null>>[] });
}

/** Defines a fault in the use of the prompt cache. It harms no thinking, so it is a note, and changes no status and no default gate. */
export function defineCacheFault(
  name: CacheFaultName,
  rule: Pick<Rule<CacheFaultDetail>, "kinds" | "say" | "effect" | "fix" | "quotes">,
): Ranked<Rule<CacheFaultDetail>> {
  const facts = { arisesIn: "request", cacheLoss: "none", blocksLostBy: "api" } as const;
  return addRank({ ...rule, ...facts, title: CACHE_FAULTS[name], severity: "note", retestNeeds: [], recipes: {} });
}
