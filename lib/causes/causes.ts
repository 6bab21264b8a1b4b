import type { Conversation } from "@/lib/analysis/analysis";
import { type BlamedCause, createFinding, type Details, type Finding } from "@/lib/analysis/blame/findings";
import { isHarmful, type Severity } from "@/lib/base/vocabulary";
import type { CacheFaultDetail, CacheFaultName } from "@/lib/model/cache-faults";
import type { ModelTable } from "@/lib/model/models";
import type { Topic } from "@/lib/recipes/topics";
import * as registry from "./registry";
import type { Check, Rule } from "./rule";
import { type CheckRunner, createCheckRunner } from "./run-check";

export type Cause = keyof typeof registry;

/**
 * Makes the compiler check the registry. Every cause that the blame stage can name must be registered, with the detail type that
 * blame gives it, and so must every fault of the cache model. Every other cause must have its own detector.
 */
type Exhaustive = { [Name in BlamedCause]: Rule<Details[Name]> } & Record<CacheFaultName, Rule<CacheFaultDetail>> & {
    [Name in Exclude<Cause, BlamedCause | CacheFaultName>]: { detect: unknown } | { follow: unknown };
  };

/** Every cause's rule, in the registry's order. A rule only gets its own cause's details, so their types are erased here. */
export const CAUSES = Object.fromEntries(
  Object.entries(registry satisfies Exhaustive).sort(([, a], [, b]) => a.rank - b.rank),
) as unknown as Record<Cause, Rule<unknown> | Check<unknown>>;

export const CAUSE_NAMES = Object.keys(CAUSES) as Cause[];

export function isCause(name: string): name is Cause {
  return Object.hasOwn(CAUSES, name);
}

/** Whether the cause has its own detector, as opposed to being found by the diff and blame stages. */
export const isCheck = (cause: Cause): boolean => "checkName" in CAUSES[cause];

/** The checks on the Checks tab, each under a neutral name that also reads correctly when the check has passed. */
export const LINT_CHECKS: { cause: Cause; title: string }[] = CAUSE_NAMES.flatMap((cause) => {
  const rule = CAUSES[cause];
  return rule.severity === "lint" && "checkName" in rule ? { cause, title: rule.checkName } : [];
});

interface RecipeSubject {
  cause: Cause;
  kind: string;
  severity: Severity;
  madeBy?: string;
  shape?: "chat";
}

/** Whether the finding is a harmful edit by the client's code. Only such a finding can have a recipe, or is said to lack one. */
export function isClientEdit(finding: RecipeSubject): boolean {
  const { cause, madeBy } = finding;
  const { arisesIn, cacheLoss } = CAUSES[cause];
  return isHarmful(finding) && madeBy !== "gateway" && !isCheck(cause) && arisesIn !== "api" && cacheLoss !== "model_change";
}

/** The recipe topics for a finding, likeliest first. Every recipe is for the Messages API, so none fits the chat shape. */
export function findRecipeTopics(finding: RecipeSubject): Topic[] {
  return isClientEdit(finding) && finding.shape !== "chat" ? (CAUSES[finding.cause].recipes[finding.kind] ?? []) : [];
}

/**
 * Runs every check over one conversation, incrementally as it grows. Checks run in the registry's order, and the first that
 * recognises a 400 is blamed for it.
 */
export class Checks {
  private runners: { finding: Finding<Cause>; run: CheckRunner }[] = [];
  private checkedCount = 0;
  /** The severities of the conversation's other findings when the runners were created. */
  private severities: string | undefined;

  constructor(
    private readonly conversation: Conversation,
    private readonly models: ModelTable,
  ) {}

  /** Checks the requests that were added since the last call, and returns the findings of all checks so far. */
  findings(): Finding<Cause>[] {
    const { requests, findings } = this.conversation;
    // A check may read another finding's severity, which a later request can raise. Earlier results are then stale.
    const severities = findings.all.map(({ severity }) => severity).join();
    if (severities !== this.severities) this.restart(severities);
    for (const request of requests.slice(this.checkedCount)) {
      let isExplained = request.refusalBlamed;
      for (const { run } of this.runners) isExplained = run(request, isExplained) || isExplained;
      request.refusalExplained = isExplained;
    }
    this.checkedCount = requests.length;
    return this.runners.flatMap(({ finding }) => (finding.occurrences.length > 0 ? finding : []));
  }

  private restart(severities: string): void {
    this.severities = severities;
    this.checkedCount = 0;
    this.runners = CAUSE_NAMES.flatMap((cause) => {
      const rule = CAUSES[cause];
      if (!("checkName" in rule)) return [];
      const finding = createFinding(cause, rule.severity);
      return { finding, run: createCheckRunner(finding, rule, this.models) };
    });
  }
}
