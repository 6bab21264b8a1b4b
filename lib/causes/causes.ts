import type { Conversation } from "@/lib/analysis/analyse";
import { type BlamedCause, type Details, type Finding, newFinding } from "@/lib/analysis/blame/findings";
import type { ModelTable } from "@/lib/model/models";
import * as registry from "./registry";
import type { Check, Rule } from "./rule";
import { runCheck } from "./run-check";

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

/** Runs every check over one conversation. The first to know the words of a 400 answers for it. */
export function runChecks({ requests }: Conversation, models: ModelTable): Finding<Cause>[] {
  const answered = new Set(requests.filter(({ refusalBlamed }) => refusalBlamed));
  return CAUSE_NAMES.flatMap((cause) => {
    const rule = CAUSES[cause];
    if (!("detect" in rule || "follow" in rule)) return [];
    const finding = runCheck(newFinding(cause, rule.severity), rule, requests, { models, answered });
    return finding.occurrences.length > 0 ? finding : [];
  });
}
