import { asObject } from "@/lib/base/json";
import { BETAS } from "@/lib/model/betas";
import { canUseBlockBinding } from "@/lib/model/models";
import { explainLostBetas } from "../client";
import type { Subject } from "../rule";

/** A fix helps new conversations. This advice is for conversations that are already running. */

export const ROLLOUT =
  "When you ship the fix, keep sending each running conversation the `system` and `tools` of its last successful request. Going back to an earlier version would break its newer thinking.";

/**
 * The end of a sentence about unsticking a conversation. A request is not repairable if its body holds none of the failing
 * blocks, as when it continues a message thread.
 */
export const adviseLeavingOutFailing = (repairable: boolean): string =>
  repairable
    ? "send the repaired request, which leaves out the failing blocks (prefixscope repair)"
    : "send the whole history without the failing blocks";

/** How to unstick a conversation whose every request gets a 400 for a prefix mismatch. */
export function adviseOnRescue({ exchange, rules }: Subject, repairable: boolean): string {
  const advice = `If the conversation is stuck on a 400, ${adviseLeavingOutFailing(repairable)}`;
  const loss = explainLostBetas(exchange, [BETAS.bindingControls]);
  if (loss) return `${advice}. Setting drop_block would not help, as ${loss}.`;
  return canUseBlockBinding(asObject(exchange.params.thinking).type, rules)
    ? `${advice}, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the ${BETAS.bindingControls} header. Either way, the reasoning in those blocks is lost.`
    : `This thinking mode has no drop_block. ${advice}.`;
}
