import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import type { Finding, Harm, Occurrence } from "@/lib/analysis/blame/findings";
import { hasSucceeded } from "@/lib/analysis/judge/judgement";
import { findRemovableBlocks } from "@/lib/analysis/judge/removable-blocks";
import { sendsSameAs } from "@/lib/analysis/link/repeats";
import { findChatRecord } from "@/lib/analysis/read/chat-paths";
import type { Cause } from "@/lib/causes/causes";
import { explainNoChatRepair } from "./chat-removal";
import { planRestorations } from "./restore-reply";

/** Finds whether a conversation is stuck on a 400 at the end of its log, and which finding is to blame. */

/**
 * Returns the request at which the conversation stands, ignoring token counts. If a body got a 400 and its retry only met an
 * overload or a rate limit, the 400 still stands, so the refused request is returned.
 */
export function findLastRequest({ requests }: Conversation): AnalysedRequest | undefined {
  const sent = requests.filter(({ exchange }) => exchange.logged.endpoint !== "count_tokens");
  const last = sent.at(-1) ?? requests.at(-1);
  const answered = sent.findLast(({ exchange }) => exchange.kind !== "error" || exchange.refused);
  return last && answered?.exchange.refused && sendsSameAs(last.exchange, answered.exchange) ? answered : last;
}

/** Returns the conversation's last request if it can pass only after blocks are removed or a reply is restored. */
export function findRepairableRequest(conversation: Conversation): AnalysedRequest | undefined {
  const last = findLastRequest(conversation);
  if (last?.exchange.continuesId !== null || findChatRecord(last.exchange)) return undefined;
  return findRemovableBlocks(last).size > 0 || planRestorations(last).length > 0 ? last : undefined;
}

/** Says why a refused request has no repair. Returns undefined if it has one, or if no finding explains the refusal. */
export function explainNoRepair(conversation: Conversation): string | undefined {
  const last = findLastRequest(conversation);
  if (!last?.exchange.refused || !last.refusalExplained || findRepairableRequest(conversation)) return undefined;
  if (findChatRecord(last.exchange)) return explainNoChatRepair(last);
  if (last.exchange.continuesId !== null)
    return "This request continues a message thread, so it holds no thinking to repair. Apply the fix, and send it again.";
  if (last.refusalBlamed)
    return "Removing thinking does not mend this 400, and putting the old content back could undo a change that you meant. Apply the fix, and send the request again.";
  return "The log shows no thinking block or reply that is to blame for this 400, so there is none to remove or put back. Apply the fix, and send the request again.";
}

function didHarm({ harms }: Finding<Cause>, harm: Harm, { exchange }: AnalysedRequest): boolean {
  return harms.get(harm)?.requests.has(exchange) ?? false;
}

/** Whether the last request fails, or may fail, because of this finding's blocks. */
export function needsRescue(finding: Finding<Cause>, last: AnalysedRequest | undefined): boolean {
  if (finding.severity !== "break" || !last || last.hypothetical || hasSucceeded(last.exchange)) return false;
  if (didHarm(finding, "rejected", last) || didHarm(finding, "to_reject", last)) return true;
  // With no behaviour set and no response logged, a predicted drop would be a 400 on an account that enforces signatures.
  const dependsOnAccount = last.exchange.mismatchBehavior === null && last.exchange.logged.endpoint === "messages";
  return dependsOnAccount && didHarm(finding, "to_drop", last);
}

/** Returns the finding's first harmful edit after the conversation's last reply. The conversation survived any earlier edits. */
export function findRefusedEdit(
  { occurrences }: Finding<Cause>,
  { requestOf }: Pick<Analysis, "requestOf">,
): Occurrence<Cause> | undefined {
  const [first] = occurrences;
  const answered = first && requestOf(first.exchange).conversation.requests.findLast(({ exchange }) => exchange.kind === "turn");
  return occurrences.find(({ exchange, harmful }) => harmful && requestOf(exchange).index > (answered?.index ?? -1));
}

/**
 * Returns the finding that the conversation is stuck on, if the API refused its last request. A finding that the error names
 * comes before one that only fits the error, and a new edit comes before an old one.
 */
export function findBlockingFinding(
  findings: Finding<Cause>[],
  last: AnalysedRequest | undefined,
  analysis: Pick<Analysis, "requestOf">,
): Finding<Cause> | undefined {
  if (!last?.exchange.refused || last.hypothetical) return undefined;
  const breaks = findings.filter(({ severity }) => severity === "break");
  const named = breaks.filter((finding) => didHarm(finding, "rejected", last) || finding.refused.has(last.exchange));
  const fits = (finding: Finding<Cause>): boolean =>
    didHarm(finding, "to_reject", last) ||
    finding.occurrences.some(({ exchange, harmful }) => harmful && exchange === last.exchange);
  const suspects = named.length > 0 || !last.refusalBlamed ? named : breaks.filter(fits);
  return suspects.find((finding) => findRefusedEdit(finding, analysis)) ?? suspects[0];
}
