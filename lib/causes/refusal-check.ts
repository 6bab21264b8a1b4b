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
 * Defines a check for something that the API is documented to refuse with a 400.
 *
 * The documentation can be wrong: Sonnet 5 is documented to take no system-role message, and has answered one with a 200. If the
 * log shows such a 200, the finding uses `sayAccepted` and the `ACCEPTED` sentence. So a check's own `say` and `effect` may
 * safely claim a refusal.
 */

const ACCEPTED =
  "That is documented as unsupported, but the API accepted it here. Apply the fix if you do not want to depend on that.";

type RefusalCheck<Detail> = Omit<Rule<Detail>, keyof CauseFacts> &
  CheckFields &
  Detection<Detail> & {
    refusal: RegExp;
    effect?: string;
    /**
     * Says what was sent, without claiming a refusal. The fallback is the title, so titles and kind labels must not claim one
     * either.
     */
    sayAccepted?(subject: Subject<Detail>): string;
  };

export function defineRefusalCheck<Detail = object>(check: RefusalCheck<Detail>): Ranked<Check<Detail>> {
  const { say, sayAccepted, effect = "The API answers that with a 400." } = check;
  return defineCheck<Detail>({
    ...check,
    // Such a fault is always in the request itself, and is not a change to its prefix.
    arisesIn: "request",
    cacheLoss: "none",
    retestNeeds: [],
    say: (subject) => (wasAccepted(subject) ? sayAccepted : say)?.(subject) ?? null,
    effect: (subject) => (wasAccepted(subject) ? ACCEPTED : effect),
  });
}
