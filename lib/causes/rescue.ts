import { BETAS } from "@/lib/model/betas";
import { asObject } from "@/lib/model/json";
import { takesBinding } from "@/lib/model/models";
import type { Subject } from "./rule";

/** What to do about conversations that are under way. */

export const ROLLOUT =
  "When you ship the fix, keep sending each running conversation the `system` and `tools` of its last successful request. Going back to an earlier version would break its newer thinking.";

export const SEND_REPAIRED = "send the repaired request, which leaves out the failing blocks (prefixscope repair)";

/** How to get a conversation going again that is stuck on a prefix mismatch. */
export function usualRescue({ exchange, rules }: Subject): string {
  return takesBinding(asObject(exchange.params.thinking).type ?? "adaptive", rules)
    ? `If it is stuck on a 400, ${SEND_REPAIRED}, or set thinking.block_binding.prefix_mismatch_behavior to "drop_block" with the ${BETAS.bindingControls} header. Both give up that reasoning.`
    : `This thinking mode has no drop_block. If it is stuck on a 400, ${SEND_REPAIRED}.`;
}
