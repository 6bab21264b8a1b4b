import type { LinkReason, Reported, RequestKind, Status, Verdict } from "@/lib/base/vocabulary";
import type { CacheFigures } from "@/lib/cost/cache-figures";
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
  /** Names the fields that can quote the log or the repository, for an agent that reads the report. */
  untrusted: { note: string; fields: string[] };
  status: Status;
  /** Whether the command passed, and why. From the library and the server, it is what `check` without flags would say. */
  gate: { passed: boolean; message: string };
  /** What the log shows, if no finding did harm. */
  headline: string[];
  /** A simulator answered every conversation, so tokens and costs are made up. */
  synthetic: boolean;
  /** The model for which every turn was judged and priced, if one was chosen. */
  target: string | null;
  /** Files and records that could not be read. */
  problems: Problem[];
  /** What the log cannot account for. A doubt keeps a log without findings from being healthy. */
  doubts: Doubt[];
  /** What this kind of log cannot show. */
  cannotProve: string[];
  /** In the order of the files. */
  requests: ReportedRequest[];
  conversations: { id: string; status: Status; turns: number }[];
  /** Findings that a conversation is stuck on come first. The others are sorted by severity, then by time. */
  findings: ReportedFinding[];
  /** The frameworks that have a recipe for a finding whose own framework is not known. */
  frameworksWithRecipes: Framework[];
  cost: Omit<CostFigures, "formulas" | "cache">;
  cache: CacheFigures;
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

/** One place where two requests differ, as the terminal shows it: one line for each side, masked and shortened. */
export interface ReportedChange {
  path: string;
  was: string;
  now: string;
  /** For content that moved: its path in the earlier request, and in the later. */
  move?: { from: string; to: string };
  /** Counts the places under `path` that are left out. */
  more?: string;
}

export interface ReportedChanges {
  /** The first places of the first changes. Empty if there is no text to compare. */
  changes: ReportedChange[];
  /** Counts the changes that are left out. */
  moreChanges?: string;
}

export interface ReportedDetails extends ReportedChanges {
  /** If the edit is a gateway's: what the gateway changed, from the client's request to the upstream's. */
  gateway?: { changed: string[] } & ReportedChanges;
  /** The start of the error with which the API answered. */
  apiError?: string;
}

export interface ReportedFinding
  extends Omit<
      FindingView,
      "conversationIndex" | "firstRequestIndex" | "title" | "framework" | "lacks" | "isClientEdit" | "recipeTopics"
    >,
    AllowanceResult,
    ReportedDetails {
  /** The id of an entry in `Report.conversations`. */
  conversation: string;
  /** The request that the message is about. */
  firstRequest: RequestReference;
  /** The line of that request in its file, if it has one. */
  logLine: number | null;
  /** Set if the client speaks OpenAI's chat shape to a gateway. The fix is then in that shape, and there are no recipes. */
  shape?: "chat";
  /** The framework that was asked for, or else the one that the log shows. For a Python log it is never a JavaScript one. */
  framework: Framework | null;
  /** The fix in that framework's terms, with the likeliest recipe first. */
  recipes: Recipe[];
  /** The indexes of the earlier findings that hold this finding's recipes, or the rest of them. */
  recipesAt?: number[];

  /** With `--source`, up to three places that may make the edit, best first. */
  sources?: SourceLead[];
  /** Under `test`, the test that made `firstRequest`, if its runner named it. */
  testName?: string;
}
