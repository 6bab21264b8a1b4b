import type { AnalysedRequest } from "@/lib/analysis/analyse";
import type { Occurrence } from "@/lib/analysis/blame/findings";
import type { Case, Remedy } from "@/lib/causes/fixes";
import { BETAS } from "@/lib/model/betas";
import type { Cause } from "@/lib/model/causes";
import { asObject } from "@/lib/model/json";
import { rulesOf } from "@/lib/model/models";
import type { Fix } from "../session-view";
import { LINT_REMEDIES } from "./lint-remedies";
import { LOSS_REMEDIES } from "./loss-remedies";

const REMEDIES: Partial<Record<Cause, (subject: Case) => Remedy>> = { ...LOSS_REMEDIES, ...LINT_REMEDIES };

const STRIP = "send the repaired request, which leaves out the failing blocks (prefixscope repair)";

/** Only a conversation that can get a 400 needs rescuing. */
function rescueFor({ occurrence: { finding }, exchange, rules }: Case): string | null {
  if (finding.severity !== "break") return null;
  if (finding.cause === "signature_damaged") return `drop_block does not help with a damaged signature. Meanwhile, ${STRIP}.`;
  if (exchange.mismatchBehavior === "drop_block") return null;
  const type = asObject(exchange.params.thinking).type ?? "adaptive";
  const canDrop = type === "adaptive" || (type === "enabled" && !rules.bindingNeedsAdaptive);
  return canDrop
    ? `If it is stuck on a 400, ${STRIP}, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the ${BETAS.bindingControls} header. Both give up that reasoning.`
    : `This thinking mode has no drop_block. If it is stuck on a 400, ${STRIP}.`;
}

export function fixFor(occurrence: Occurrence, { exchange, judgement }: AnalysedRequest, kind: string): Fix | null {
  const subject: Case = { occurrence, exchange, rules: rulesOf(judgement.model), kind };
  const remedy = REMEDIES[occurrence.finding.cause]?.(subject);
  if (!remedy) return null;
  return {
    advice: remedy.advice,
    snippet: remedy.snippet ?? null,
    betaHeaders: remedy.betaHeaders ?? [],
    rescue: rescueFor(subject),
  };
}
