import type { AnalysedRequest } from "@/lib/analysis/analysis";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Change } from "@/lib/analysis/diff/change";
import type { ChangedText } from "@/lib/analysis/diff/changed-text";
import type { ModelRules } from "@/lib/model/model-table";
import type { ModelTable } from "@/lib/model/models";
import type { Severity } from "@/lib/model/vocabulary";
import type { FixStep } from "./fix-steps";

/** What a cause's file says of it. Text from the log may stand only in what `say` returns and in a fix's steps. */

/** One occurrence of a cause, as sentences and fixes see it. */
export interface Subject<Detail = unknown> extends Pick<Occurrence, "exchange" | "changes" | "between"> {
  request: AnalysedRequest;
  /** Of the model that the request is judged for. */
  rules: ModelRules;
  detail: Detail;
  /** Of all occurrences in the conversation. */
  details: Detail[];
  /** What the report's other fixes do, which this one must fit. */
  beside: OtherFixes;
  /** Reads a change once. */
  textOf(change: Change): ChangedText;
}

export interface OtherFixes {
  /** A fix clears old results with `context_management`, beside which the API refuses on-demand compaction. */
  clearsOnServer: boolean;
  /** A fix has the API write summaries. */
  compactsOnServer: boolean;
  /** The client asks for summaries with on-demand compaction already. */
  asksForSummaries: boolean;
}

/** An occurrence that has changes, with the first. */
export type Edit = Subject<null> & { change: Change };

export interface Remedy {
  advice: string;
  /** What to do to the request that shows the cause. None where no request can mend it. */
  steps?: FixStep[];
  betaHeaders?: string[];
}

type OrFrom<About, Value> = Value | ((subject: About) => Value);

/** What the client did, where a cause can tell. */
export interface Kind<About> {
  /** Part of the fingerprint that people filter and are alerted by, so it must not change. */
  id: string;
  is(subject: About): boolean;
  label: string;
  /** The label with particulars. */
  say?(subject: About): string | null;
  /** Kinds that the same habit also reads as. A later edit of one of them repeats this act, and is no finding of its own. */
  absorbs?: string[];
  /** Kinds of which this is a consequence. It joins an earlier finding of one of them. */
  follows?: string[];
  /** The client took text out on purpose, so no other fix of the report may send that text again. */
  deliberate?: true;
  /** A trim, a summary or a pruning. A later run that only has more room has not fixed it. */
  makesRoom?: true;
  /** These two stand in place of the cause's. */
  fix?: OrFrom<About, Remedy>;
  effect?: OrFrom<About, string>;
}

export interface Rule<Detail, Kinded = Subject<Detail>> {
  title: string;
  /** Where it does harm. A harmless edit is a note, and one that no model checks for is a risk. */
  severity: Exclude<Severity, "risk">;
  /** The first that fits names an occurrence. Without one, `title` and `say` do. */
  kinds?: Kind<Kinded>[];
  say?(subject: Subject<Detail>): string | null;
  /** Splits one request's changes into acts, where the client can do two things at once. A removed secret is already set apart. */
  separateActs?(changes: Change[]): Change[][];
  /** Where it stands to the turn that shows it, if not "at". */
  when?: "before";
  /** What follows from it where it cost no block. */
  effect?: OrFrom<Subject<Detail>, string>;
  /** What became of its blocks, as in "3 thinking blocks were …", where they did not fail a check. */
  fate?: string;
  /** How it shows in a diff that has no text for it, if not as changed. */
  shownAs?: "added" | "removed";
  fix: OrFrom<Subject<Detail>, Remedy> | null;
  /** The beta header whose absence this is. Where a gateway dropped that header, the finding is the gateway's. */
  neededBeta?(detail: Detail): string | null;
  /** In place of the usual way to get a stuck conversation going. */
  rescue?(repairable: boolean): string;
  /** What a link at the edits level may quote; by default nothing. A cut "changes" the whole history, which is no passage. */
  quotes?: "passage" | "nothing";
  /** The situation worth testing that a conversation with this edit has been through. */
  exercises?: "compaction" | "late_tool" | "instruction_change";
}

export interface CheckHit {
  path: string | null;
  /** It only costs something, or a gateway may have mended it, so it is no sure 400. */
  tolerated?: boolean;
}

/** `refused`: the API refused the request in this check's words, and nothing else is to blame. */
export type Circumstances = { models: ModelTable; refused: boolean };

/** Gives where it found something and the occurrence's detail, or any falsy value. */
export type Detector<Detail> = (request: AnalysedRequest, circumstances: Circumstances) => (Detail & CheckHit) | Falsy;
type Falsy = false | null | undefined | "" | 0;

export const at = (path: string | Falsy): { path: string } | Falsy => path && { path };

/** `follow` is for a check that remembers: it is called once for each conversation. */
export type Check<Detail> = Rule<Detail> & {
  /** For what the API answers with a 400: the words of that error. It is a break where it was refused, and under a target. */
  refusal?: RegExp;
} & ({ detect: Detector<Detail> } | { follow(): Detector<Detail> });

/** A module's exports have no order that all bundlers keep. They are evaluated in the registry's, so each counts itself. */
let defined = 0;
const ranked = <Own>(rule: Own): Own & { rank: number } => ({ ...rule, rank: defined++ });

/** For a cause that blame finds in the blocks or in the API's answer. */
export const defineCause: <Detail>(rule: Rule<Detail>) => Rule<Detail> & { rank: number } = ranked;

/** For a cause that finds itself. */
export const defineCheck: <Detail = object>(check: Check<Detail>) => Check<Detail> & { rank: number } = ranked;

/** For a cause that diff finds. Its kinds are tried only on an occurrence that has a change. */
export function defineEdit(
  rule: Omit<Rule<null, Edit>, "severity"> & Required<Pick<Rule<null, Edit>, "kinds" | "quotes">>,
  severity: Rule<null>["severity"] = "break",
): Rule<null> & { rank: number } {
  const kinds = rule.kinds.map((kind: Kind<Edit>) => ({ ...kind, is: (edit: Edit) => edit.changes.length > 0 && kind.is(edit) }));
  return ranked({ ...rule, severity, kinds: kinds as Kind<Subject<null>>[] });
}
