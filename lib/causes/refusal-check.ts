import {
  type CauseFacts,
  type Check,
  type CheckFields,
  type Detection,
  defineCheck,
  type Ranked,
  type Rule,
  type Subject,
} from "./rule";
import { wasAccepted } from "./run-check";

/**
 * Words the checks for what the API answers with a 400. What the API did outranks the documentation: Sonnet 5 is documented to
 * take no system-role message, and has answered one with a 200. Where the log shows such a 200, the check's own `say` and
 * `effect` are never used, so they are free to speak of a refusal.
 */

const ACCEPTED =
  "That is documented as unsupported, but the API accepted it here. Apply the fix if you do not want to depend on that.";

type RefusalCheck<Detail> = Omit<Rule<Detail>, keyof CauseFacts> &
  CheckFields &
  Detection<Detail> & {
    refusal: RegExp;
    effect?: string;
    /** Says only what was sent. Without it the title does, so a title or a kind's label must claim no refusal. */
    sayAccepted?(subject: Subject<Detail>): string;
  };

export function defineRefusalCheck<Detail = object>(check: RefusalCheck<Detail>): Ranked<Check<Detail>> {
  const { say, sayAccepted, effect = "The API answers that with a 400." } = check;
  return defineCheck<Detail>({
    ...check,
    // The fault is a setting that the request itself shows, and no change to its prefix.
    arisesIn: "request",
    cacheLoss: "none",
    retestNeeds: [],
    say: (subject) => (wasAccepted(subject) ? sayAccepted : say)?.(subject) ?? null,
    effect: (subject) => (wasAccepted(subject) ? ACCEPTED : effect),
  });
}
