import { asObject } from "@/lib/base/json";
import { BETAS } from "@/lib/model/betas";
import { takesBinding } from "@/lib/model/models";
import type { Subject } from "../rule";

/** What to do about conversations that are under way. */

export const ROLLOUT =
  "When you ship the fix, keep sending each running conversation the `system` and `tools` of its last successful request. Going back to an earlier version would break its newer thinking.";

/** A request that holds none of the failing blocks itself, as one that continues a thread, has no repaired form to offer. */
export const leaveOutFailing = (repairable: boolean): string =>
  repairable
    ? "send the repaired request, which leaves out the failing blocks (prefixscope repair)"
    : "send the whole history without the failing blocks";

/** How to get a conversation going again that is stuck on a prefix mismatch. */
export function usualRescue({ exchange, rules }: Subject, repairable: boolean): string {
  return takesBinding(asObject(exchange.params.thinking).type, rules)
    ? `If it is stuck on a 400, ${leaveOutFailing(repairable)}, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the ${BETAS.bindingControls} header. Both give up that reasoning.`
    : `This thinking mode has no drop_block. If it is stuck on a 400, ${leaveOutFailing(repairable)}.`;
}
