import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import type { Finding, Harm, Occurrence } from "@/lib/analysis/blame/findings";
import { succeeded } from "@/lib/analysis/judge/judgement";
import { removableBlocks } from "@/lib/analysis/judge/removable-blocks";
import { sendsSameAs } from "@/lib/analysis/link/repeats";
import type { Cause } from "@/lib/causes/causes";
import { planRestorations } from "./restore-reply";

/** Where a conversation stands at the end of its log, and what holds it there. */

/** An overload or a rate limit says nothing of a body, so a 400 for the same body before it still stands. */
export function findLastRequest({ requests }: Conversation): AnalysedRequest | undefined {
  const sent = requests.filter(({ exchange }) => exchange.logged.endpoint !== "count_tokens");
  const last = sent.at(-1) ?? requests.at(-1);
  const answered = sent.findLast(({ exchange }) => exchange.kind !== "error" || exchange.refused);
  return last && answered?.exchange.refused && sendsSameAs(last.exchange, answered.exchange) ? answered : last;
}

/** The conversation's last request, if it can be repaired: blocks must leave it, or a reply must be put back, before it passes. */
export function findRepairableRequest(conversation: Conversation): AnalysedRequest | undefined {
  const last = findLastRequest(conversation);
  if (last?.exchange.continuesId !== null) return undefined;
  return removableBlocks(last).size > 0 || planRestorations(last).length > 0 ? last : undefined;
}

/** Why a request that the API refused over its thinking, history or settings has no repaired form. */
export function explainNoRepair(conversation: Conversation): string | undefined {
  const last = findLastRequest(conversation);
  if (!last?.exchange.refused || !last.refusalExplained || findRepairableRequest(conversation)) return undefined;
  if (last.exchange.continuesId !== null)
    return "This request continues a message thread, so it holds no thinking to repair. Apply the fix, and send it again.";
  if (last.refusalBlamed)
    return "Removing thinking does not mend this 400, and putting the old content back could undo a change that you meant. Apply the fix, and send the request again.";
  return "The log shows no thinking block or reply that is to blame for this 400, so there is none to remove or put back. Apply the fix, and send the request again.";
}

const did = ({ harms }: Finding<Cause>, harm: Harm, { exchange }: AnalysedRequest): boolean =>
  harms.get(harm)?.requests.has(exchange) ?? false;

/** Whether the last request fails over this finding's blocks, or may. */
export function needsRescue(finding: Finding<Cause>, last: AnalysedRequest | undefined): boolean {
  if (finding.severity !== "break" || !last || last.hypothetical || succeeded(last.exchange)) return false;
  const unanswered = last.exchange.mismatchBehavior === null && last.exchange.logged.endpoint === "messages";
  return did(finding, "rejected", last) || did(finding, "to_reject", last) || (unanswered && did(finding, "to_drop", last));
}

/** The finding's first edit since the conversation last got an answer. The conversation survived the edits before that. */
export function findRefusedEdit(
  { occurrences }: Finding<Cause>,
  { requestOf }: Pick<Analysis, "requestOf">,
): Occurrence<Cause> | undefined {
  const [first] = occurrences;
  const answered = first && requestOf(first.exchange).conversation.requests.findLast(({ exchange }) => exchange.kind === "turn");
  return occurrences.find(({ exchange, harmful }) => harmful && requestOf(exchange).index > (answered?.index ?? -1));
}

/** The finding to blame where the API refused the last request: one that its error points at or fits, a new edit before an old one. */
export function findBlockingFinding(
  findings: Finding<Cause>[],
  last: AnalysedRequest | undefined,
  analysis: Pick<Analysis, "requestOf">,
): Finding<Cause> | undefined {
  if (!last?.exchange.refused || last.hypothetical) return undefined;
  const breaks = findings.filter(({ severity }) => severity === "break");
  const named = breaks.filter((finding) => did(finding, "rejected", last) || finding.refused.has(last.exchange));
  const fits = (finding: Finding<Cause>): boolean =>
    did(finding, "to_reject", last) || finding.occurrences.some(({ exchange, harmful }) => harmful && exchange === last.exchange);
  const suspects = named.length > 0 || !last.refusalBlamed ? named : breaks.filter(fits);
  return suspects.find((finding) => findRefusedEdit(finding, analysis)) ?? suspects[0];
}
