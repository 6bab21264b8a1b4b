import { type AnalysedRequest, type Examination, isSynthetic } from "@/lib/engine";
import type { AccountInsight } from "@/lib/protocol/session-view";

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

/** A log with any real call is no synthetic run. */
export const isSimulated = ({ conversations }: Examination): boolean =>
  conversations.length > 0 && conversations.every(isSynthetic);

/** It got a 400 over a mismatch that an older account would have let through. */
export function isRefusedAsNewAccount({ exchange }: AnalysedRequest): boolean {
  const { error, mismatchBehavior, behaviorUnknown, rules } = exchange;
  return error?.kind === "prefix_mismatch" && mismatchBehavior === null && !behaviorUnknown && rules.check === "newer_accounts";
}

/** What real calls with `prefix_mismatch_behavior` unset showed of their account. */
export interface AccountSigns {
  enforced: boolean;
  letThrough: boolean;
}

export function findAccountSigns({ conversations, requests, timeline, target }: Examination): AccountSigns {
  const synthetic = new Set(conversations.filter(isSynthetic));
  const enforced = requests.some((request) => isRefusedAsNewAccount(request) && !synthetic.has(request.conversation));
  const letThrough =
    target === null &&
    timeline.tracks.some(({ runs }) =>
      runs.some(({ fate, from }) => {
        const request = requests[from];
        if (!request || synthetic.has(request.conversation)) return false;
        // Batch items never fail, whatever the account.
        return fate === "flagged" && request.judgement.letThrough && request.exchange.logged.endpoint === "messages";
      }),
    );
  return { enforced, letThrough };
}

export function explainAccount({ enforced, letThrough }: AccountSigns, simulated: boolean): AccountInsight {
  if (simulated)
    return { enforcement: "unknown", explanation: "A simulator answered, so the log shows nothing about your account." };
  const enforcement =
    enforced && letThrough ? "mixed" : enforced ? "enforced_by_default" : letThrough ? "not_enforced_by_default" : "unknown";
  return { enforcement, explanation: EXPLANATIONS[enforcement] };
}

export const enforcementOf = (examination: Examination): AccountInsight =>
  explainAccount(findAccountSigns(examination), isSimulated(examination));
