import type { LinkReason, Reported, RequestKind, Status, Verdict } from "@/lib/base/vocabulary";
import type { CostFigures } from "@/lib/cost/figures";
import type { AllowanceResult } from "@/lib/engine";
import type { Problem } from "@/lib/log/log";
import type { Effort } from "@/lib/model/api-terms";
import type { Doubt, FindingView, Situation } from "@/lib/protocol/results";
import type { AccountInsight } from "@/lib/protocol/session-view";
import type { SourceLead } from "@/lib/protocol/source-lead";
import type { Framework } from "@/lib/recipes/frameworks";
import type { Recipe } from "@/lib/recipes/recipes";

/** The report of `check --json`, of the library and of an import. Programs depend on it: add fields, but never rename or remove one. */
export interface Report {
  version: 1;
  status: Status;
  /** The model for which every turn was judged and priced, if one was chosen. */
  target: string | null;
  /** Files and records that could not be read. */
  problems: Problem[];
  /** What the log cannot account for. A doubt keeps a log without findings from being healthy. */
  doubts: Pick<Doubt, "reason" | "message">[];
  /** In the order of the files. */
  requests: ReportedRequest[];
  conversations: { id: string; status: Status; turns: number }[];
  /** Findings that a conversation is stuck on come first. The others are sorted by severity, then by time. */
  findings: ReportedFinding[];
  cost: Omit<CostFigures, "formulas">;
  account: AccountInsight;
  situations: Situation[];
}

export interface RequestReference {
  file: string;
  /** Counts the file's requests from 0, in file order. */
  index: number;
}

export interface ReportedRequest extends RequestReference {
  /** The id of an entry in `Report.conversations`. */
  conversation: string;
  kind: RequestKind;
  turn: number;
  model: string | null;
  effort: Effort;
  /** The request whose reply this one continues. */
  parent: (RequestReference & { reason: LinkReason; inferred: boolean }) | null;
  /** The thinking blocks of the body as sent. Present only with `--blocks`. */
  blocks?: { path: string; verdict: Verdict; reported: Reported | null }[];
}

export interface ReportedFinding
  extends Omit<
      FindingView,
      "conversationIndex" | "firstRequestIndex" | "title" | "framework" | "lacks" | "isClientEdit" | "recipeTopics"
    >,
    AllowanceResult {
  /** The id of an entry in `Report.conversations`. */
  conversation: string;
  /** The request that the message is about. */
  firstRequest: RequestReference;
  /** The framework that was asked for, or else the one that the log shows. For a Python log it is never a JavaScript one. */
  framework: Framework | null;
  /** The fix in that framework's terms, with the likeliest recipe first. */
  recipes: Recipe[];
  /** With `--source`, up to three places that may make the edit, best first. Left out if nothing was searched for. */
  sources?: SourceLead[];
  /** Under `test`, the test that made `firstRequest`, if its runner named it. */
  testName?: string;
}
