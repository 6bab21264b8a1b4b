import type { AnalysedRequest, Examination } from "@/lib/engine";
import { isSynthetic } from "@/lib/model/log";
import type { AccountInsight } from "./session-view";

const EXPLANATIONS: Record<AccountInsight["enforcement"], string> = {
  enforced_by_default:
    "This account enforces the check by default: a mismatch got a 400 with prefix_mismatch_behavior unset, on a model that older accounts let through.",
  not_enforced_by_default:
    "This account does not enforce the check by default: a mismatch got a 200 with prefix_mismatch_behavior unset. The same request gets a 400 on accounts created from 2026-08-31 on, and on newer models.",
  mixed:
    "With prefix_mismatch_behavior unset, some mismatches got a 400 and others passed. The requests may have gone through different accounts.",
  unknown:
    "The log does not show whether this account enforces the check by default. That takes a mismatch with prefix_mismatch_behavior unset, on a model that lets older accounts through.",
};

export const isSimulated = ({ requests }: Examination): boolean => requests.some(({ exchange }) => isSynthetic(exchange.logged));

/** It got a 400 over a mismatch that an older account would have let through. */
export function isRefusedAsNewAccount({ exchange }: AnalysedRequest): boolean {
  const { error, mismatchBehavior, behaviorUnknown, rules } = exchange;
  return error?.kind === "prefix_mismatch" && mismatchBehavior === null && !behaviorUnknown && rules.check === "newer_accounts";
}

export function enforcementOf(examination: Examination): AccountInsight {
  const { requests, timeline, target } = examination;
  if (isSimulated(examination))
    return { enforcement: "unknown", explanation: "A simulator answered, so the log shows nothing about your account." };
  const enforced = requests.some(isRefusedAsNewAccount);
  const letThrough =
    target === null &&
    timeline.tracks.some(({ runs }) =>
      runs.some(({ fate, from }) => {
        const request = requests[from];
        // Batch items never fail, whatever the account.
        return fate === "flagged" && request?.judgement.letThrough && request.exchange.logged.endpoint === "messages";
      }),
    );
  const enforcement =
    enforced && letThrough ? "mixed" : enforced ? "enforced_by_default" : letThrough ? "not_enforced_by_default" : "unknown";
  return { enforcement, explanation: EXPLANATIONS[enforcement] };
}
