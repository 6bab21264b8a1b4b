import type { AccountSigns } from "@/lib/engine";
import type { AccountInsight } from "@/lib/protocol/session-view";

const EXPLANATIONS: Record<AccountInsight["enforcement"], string> = {
  enforced_by_default:
    "This account enforces thinking signatures by default: with prefix_mismatch_behavior unset, a block that no longer matched got a 400, on a model where older accounts get a 200.",
  not_enforced_by_default:
    "This account does not enforce thinking signatures by default: with prefix_mismatch_behavior unset, a block that no longer matched got a 200. The same request gets a 400 on accounts created from 2026-08-31 on, and on newer models.",
  mixed:
    "With prefix_mismatch_behavior unset, some mismatches got a 400 and others passed. The requests may have gone through different accounts.",
  unknown:
    "The log does not show whether this account enforces thinking signatures by default. It would show in a request that sends back thinking after an edit, with prefix_mismatch_behavior unset, to a model that enforces signatures only on newer accounts.",
};

function classifyAccount({ enforced, letThrough }: AccountSigns): AccountInsight["enforcement"] {
  if (enforced) return letThrough ? "mixed" : "enforced_by_default";
  return letThrough ? "not_enforced_by_default" : "unknown";
}

/** Says whether the log's account refuses a prefix mismatch when the request does not say what to do with one. */
export function explainAccount(signs: AccountSigns, isSynthetic: boolean): AccountInsight {
  if (isSynthetic)
    return { enforcement: "unknown", explanation: "A simulator answered, so the log shows nothing about your account." };
  const enforcement = classifyAccount(signs);
  return { enforcement, explanation: EXPLANATIONS[enforcement] };
}
