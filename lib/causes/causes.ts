import type { Conversation } from "@/lib/analysis/analysis";
import { type BlamedCause, type Details, type Finding, newFinding } from "@/lib/analysis/blame/findings";
import type { ModelTable } from "@/lib/model/models";
import { isHarmful, type Severity } from "@/lib/model/vocabulary";
import type { Topic } from "@/lib/recipes/topics";
import * as registry from "./registry";
import type { Check, Rule } from "./rule";
import { followCheck } from "./run-check";

export type Cause = keyof typeof registry;

/** Blame's causes must all be registered, each with the detail that blame gives it. Any other must find itself. */
type Exhaustive = { [Name in BlamedCause]: Rule<Details[Name]> } & {
  [Name in Exclude<Cause, BlamedCause>]: { detect: unknown } | { follow: unknown };
};

/** In the registry's order. A rule only ever meets the details of its own cause, so their types can be forgotten here. */
export const CAUSES = Object.fromEntries(
  Object.entries(registry satisfies Exhaustive).sort(([, a], [, b]) => a.rank - b.rank),
) as unknown as Record<Cause, Rule<unknown> | Check<unknown>>;

export const CAUSE_NAMES = Object.keys(CAUSES) as Cause[];

export function isCause(name: string): name is Cause {
  return Object.hasOwn(CAUSES, name);
}

/** Whether the cause has its own detector. A check finds a fault in one request, and not a difference between two. */
export const isCheck = (cause: Cause): boolean => "checkName" in CAUSES[cause];

/** The checks on the Checks tab, each under a neutral name that also reads correctly when the check has passed. */
export const LINT_CHECKS: { cause: Cause; title: string }[] = CAUSE_NAMES.flatMap((cause) => {
  const rule = CAUSES[cause];
  return rule.severity === "lint" && "checkName" in rule ? { cause, title: rule.checkName } : [];
});

/** The recipe topics for a finding, likeliest first. None if the finding is harmless, or if the client's code is not at fault. */
export function findRecipeTopics(finding: { cause: Cause; kind: string; severity: Severity; madeBy?: string }): Topic[] {
  if (!isHarmful(finding) || finding.madeBy === "gateway") return [];
  return CAUSES[finding.cause].recipes[finding.kind] ?? [];
}

/** Runs every check over one conversation, as it grows. The first to know the words of a 400 answers for it. */
export class Checks {
  private following: { finding: Finding<Cause>; next: ReturnType<typeof followCheck> }[] = [];
  private checked = 0;
  private severities: string | undefined;

  constructor(
    private readonly conversation: Conversation,
    private readonly models: ModelTable,
  ) {}

  findings(): Finding<Cause>[] {
    const { requests, findings } = this.conversation;
    // A check may go by how bad an edit turned out to be.
    const severities = findings.all.map(({ severity }) => severity).join();
    if (severities !== this.severities) this.start(severities);
    for (const request of requests.slice(this.checked)) {
      let answered = request.refusalBlamed;
      for (const { next } of this.following) answered = next(request, answered) || answered;
      request.refusalExplained = answered;
    }
    this.checked = requests.length;
    return this.following.flatMap(({ finding }) => (finding.occurrences.length > 0 ? finding : []));
  }

  private start(severities: string): void {
    [this.severities, this.checked] = [severities, 0];
    this.following = CAUSE_NAMES.flatMap((cause) => {
      const rule = CAUSES[cause];
      if (!("detect" in rule || "follow" in rule)) return [];
      const finding = newFinding(cause, rule.severity);
      return { finding, next: followCheck(finding, rule, this.models) };
    });
  }
}
