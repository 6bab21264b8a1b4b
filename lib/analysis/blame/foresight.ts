import { asObject } from "@/lib/base/json";
import type { Change } from "../diff/change";
import type { JudgedRequest } from "../judge/fate";
import type { ParentLink } from "../link/link";
import { type Occurrence, raiseSeverity } from "./findings";
import type { Trace } from "./tracer";

/**
 * Finds edits that did no harm in the log but would on the target model. The target thinks on every turn unless the request
 * turns that off, so a reply that was logged without thinking would have started with a block. Charges the edits that lie before
 * that imagined block, and returns them.
 */
export function chargeForeseenEdits(
  { exchange, judgement, hypothetical }: JudgedRequest,
  link: ParentLink,
  { edits, stripped }: Trace,
): Occurrence[] {
  const { rules, last } = judgement;
  const isThinkingOff = asObject(link.parent.params.thinking).type === "disabled" && !rules.refuses.includes("thinking_disabled");
  // A client that strips all thinking would strip the imagined block too.
  const stripsAll = stripped.size > 0 && !last?.replayed;
  if (!hypothetical || rules.check === "none" || isThinkingOff || stripsAll || link.shared.reply.blocks.length > 0) return [];

  const turnStart = link.shared.after.from.length;
  const liesBeforeBlock = ({ cause, messageIndex, kind }: Change): boolean =>
    cause !== "reply_reshaped" && (messageIndex < turnStart || (messageIndex === turnStart && kind !== "changed"));
  const breaking = edits.filter(({ changes }) => changes.some(liesBeforeBlock));
  for (const edit of breaking) {
    raiseSeverity(edit, "break");
    edit.finding.foreseen.add(exchange);
  }
  return breaking;
}
