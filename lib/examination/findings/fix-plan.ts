import type { Conversation } from "@/lib/analysis/analysis";
import { type Finding, getLeadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { isRefusedOverShape } from "@/lib/analysis/read/api-report";
import { findChatRecord } from "@/lib/analysis/read/chat-paths";
import { asArray, asObject } from "@/lib/base/json";
import { getOrCreate, pluck } from "@/lib/base/maps";
import type { Cause } from "@/lib/causes/causes";
import {
  adviseLeavingOutFailing,
  type Explanation,
  explain,
  type FullRemedy,
  type OtherFixes,
  toChatSteps,
} from "@/lib/causes/explain";
import type { FixStep } from "@/lib/causes/fix-steps";
import type { Fix } from "@/lib/protocol/results";
import { adviseOnChatRemoval } from "@/lib/repair/chat-removal";
import { planRestorations } from "@/lib/repair/restore-reply";
import { findLastRequest, findRepairableRequest, needsRescue } from "@/lib/repair/stuck-request";
import type { FullExamination } from "../examination";

/**
 * Makes the fixes of one report compatible with each other. Each cause's file writes the fix for one edit in isolation, but a
 * team applies all the fixes at once, and two correct fixes can undo each other.
 *
 * For example, at turn 3 a client changes the date in the system prompt, and also redacts a password there. The fix for the date
 * is "resend `system` as it was", which would send the password again. So `planFix` replaces that step with one that keeps the
 * edit and drops the thinking after it. Likewise, the API refuses a request that has both context editing and on-demand
 * compaction, so each cause is told what the other fixes use (`OtherFixes`).
 *
 * The invariant: a report's fixes can be applied together, in any order, and none of them sends text again that the client
 * removed on purpose.
 */

type DropThinking = Extract<FixStep, { do: "drop_thinking" }>;

const EDIT_STAYS =
  "In this request the edit stays, because sending the old text again would undo the removal that another finding names.";

const SECRET_MASKED = "The snippet has a mask in place of a secret, so take that value from your own code.";

const OMITTED_TEXT = "<taken out at another turn>";
/** The values under these keys give a step its shape. All other strings in a step may be quoted from the log. */
const STRUCTURAL_KEYS = ["do", "type", "role", "name", "clear_at"];

export function quotesLogText(step: FixStep): boolean {
  return step.do === "append" || step.do === "add_to_user" || step.do === "add_tools" || step.do === "move_lines";
}

/** Without `otherFixes`, the occurrence is explained as if its fix were the only one. */
function explainWith(occurrence: Occurrence<Cause>, { requestOf }: FullExamination, otherFixes?: OtherFixes): Explanation {
  const { cause, occurrences } = occurrence.finding;
  return explain(cause, {
    ...occurrence,
    request: requestOf(occurrence.exchange),
    details: pluck(occurrences, "detail"),
    beside: otherFixes,
  });
}

const otherFixesCache = new WeakMap<FullExamination, OtherFixes>();

/** Finds which server-side features the log's fixes use. It covers all conversations, because one client makes them all. */
export function findOtherFixes(examination: FullExamination): OtherFixes {
  return getOrCreate(otherFixesCache, examination, () => {
    const steps = examination.conversations.flatMap(({ findings }) =>
      findings.all.flatMap((finding) => {
        const { makesRoom, fix } = explainWith(getLeadingOccurrence(finding), examination);
        return makesRoom ? (fix()?.steps ?? []) : [];
      }),
    );
    const edits = steps.flatMap((step) => (step.do === "set" ? asArray(asObject(step.fields.context_management).edits) : []));
    const hasEdit = (typePrefix: string): boolean => edits.some((edit) => String(asObject(edit).type).startsWith(typePrefix));
    return {
      clearsOnServer: hasEdit("clear_tool_uses"),
      compactsOnServer: hasEdit("compact_") || steps.some((step) => step.do === "compact"),
      asksForSummaries: examination.requests.some(({ exchange }) => exchange.params.compaction !== undefined),
    };
  });
}

/** Makes the fixes for one part of a large log fit those of the whole log. Call it before any fix is planned. */
export function setOtherFixes(part: FullExamination, ofWholeLog: OtherFixes): void {
  otherFixesCache.set(part, ofWholeLog);
}

/** Asks the occurrence's cause for its kind, labels and fix, given what the log's other fixes do. */
export function explainOccurrence(occurrence: Occurrence<Cause>, examination: FullExamination): Explanation {
  return explainWith(occurrence, examination, findOtherFixes(examination));
}

/** Finds the request's other edits that must stay, such as a redaction. The fix for each drops the thinking after it. */
function findPermanentEdits(
  occurrence: Occurrence<Cause>,
  examination: FullExamination,
): { part: string | null; drop: DropThinking }[] {
  const otherEdits = examination.requestOf(occurrence.exchange).edits.filter((edit) => edit !== occurrence);
  return otherEdits.flatMap((edit) => {
    const steps = explainOccurrence(edit, examination).fix()?.steps ?? [];
    return steps.flatMap((step) => (step.do === "drop_thinking" ? { part: edit.part, drop: step } : []));
  });
}

/** Adjusts a `resend` step, which restores a whole part and its thinking, so that it does not undo an edit that must stay. */
function keepPermanentEdits(remedy: FullRemedy, occurrence: Occurrence<Cause>, examination: FullExamination): FullRemedy {
  const resentParts = remedy.steps.flatMap((step): string[] => (step.do === "resend" ? [step.part] : []));
  const permanent = resentParts.length > 0 ? findPermanentEdits(occurrence, examination) : [];
  const fromMessage = Math.min(...permanent.map(({ drop }) => drop.fromMessage));

  // The permanent edit is in the very part that would be resent. So both edits stay, and the thinking after them goes.
  if (permanent.some(({ part }) => resentParts.includes(part ?? ""))) {
    const editStart = Math.max(0, occurrence.changes[0]?.messageIndex ?? 0);
    const steps: FixStep[] = [
      ...remedy.steps.filter((step) => step.do === "set"),
      { do: "drop_thinking", fromMessage: Math.min(fromMessage, editStart) },
    ];
    const betaHeaders = steps.length > 1 ? remedy.betaHeaders : [];
    return { ...remedy, advice: `${remedy.advice} ${EDIT_STAYS}`, steps, betaHeaders };
  }

  // The permanent edit is in another part. Resending the messages would bring back the thinking that its fix drops.
  if (permanent.length === 0 || !resentParts.includes("messages")) return remedy;
  const steps: FixStep[] = [...remedy.steps, { do: "drop_thinking", fromMessage }];
  return { ...remedy, steps };
}

/** Adds a warning to advice such as "freeze `system`" if another finding removes a password or an instruction from that part. */
function warnOfRemoval(
  remedy: FullRemedy,
  { exchange, finding, part }: Occurrence<Cause>,
  examination: FullExamination,
): FullRemedy {
  if (!remedy.steps.some((step) => step.do === "resend")) return remedy;
  const { conversation, turn } = examination.requestOf(exchange);
  const editsOfSamePart = conversation.findings.all
    .flatMap((other) => (other === finding ? [] : getLeadingOccurrence(other)))
    .filter((edit) => edit.part === part)
    .map((edit) => ({
      cause: edit.finding.cause,
      turn: examination.requestOf(edit.exchange).turn,
      explanation: explainWith(edit, examination),
    }));
  const addAdvice = (sentence: string): FullRemedy => ({ ...remedy, advice: `${remedy.advice} ${sentence}` });

  const deliberate = editsOfSamePart.find(({ explanation }) => explanation.deliberate);
  if (deliberate)
    return addAdvice(`Leave out the text that was taken out on purpose at turn ${deliberate.turn}: that removal stays.`);
  const laterRemoval = editsOfSamePart.find(
    (edit) => edit.cause === finding.cause && edit.turn > turn && !edit.explanation.makesRoom && edit.explanation.withdrawsText(),
  );
  if (!laterRemoval) return remedy;
  return addAdvice(`Text was taken out at turn ${laterRemoval.turn}. If that was meant, do not go on sending it.`);
}

/** Keyed by examination and not by conversation: a live conversation grows in place, and its next turn may remove a secret. */
const hiddenTextsCache = new WeakMap<FullExamination, Map<string, string[]>>();

/** Collects the secrets and redacted text that any edit in the conversation removed from the part that this edit changed. */
function collectHiddenTexts({ exchange, part }: Occurrence<Cause>, examination: FullExamination): string[] {
  const { conversation } = examination.requestOf(exchange);
  const byPart = getOrCreate(hiddenTextsCache, examination, () => new Map<string, string[]>());
  return getOrCreate(byPart, `${conversation.index} ${part}`, () => {
    const edits = conversation.findings.all.flatMap(({ occurrences }) => occurrences).filter((edit) => edit.part === part);
    return [...new Set(edits.flatMap((edit) => explainWith(edit, examination).findHiddenText()))];
  });
}

function omitPassages(step: FixStep, passages: string[]): FixStep {
  if (!quotesLogText(step) || passages.length === 0) return step;
  // Replacing a short passage first could break up a longer passage that contains it.
  const longestFirst = passages.toSorted((a, b) => b.length - a.length);
  const omitAll = (text: string): string => longestFirst.reduce((rest, passage) => rest.replaceAll(passage, OMITTED_TEXT), text);
  return JSON.parse(JSON.stringify(step), (key, value: unknown) =>
    typeof value === "string" && !STRUCTURAL_KEYS.includes(key) ? omitAll(value) : value,
  );
}

/**
 * Omits removed secrets from the text that a fix quotes. Otherwise the fix would keep sending a key that another turn removes.
 */
function omitHiddenText(remedy: FullRemedy, occurrence: Occurrence<Cause>, examination: FullExamination): FullRemedy {
  if (!remedy.steps.some(quotesLogText)) return remedy;
  const passages = collectHiddenTexts(occurrence, examination);
  const steps = remedy.steps.map((step) => omitPassages(step, passages));
  return { ...remedy, steps };
}

/** Masks secrets in the snippet, and says so in the advice, because a pasted snippet would send the mask to the model. */
function maskSnippet(remedy: FullRemedy, { mask }: FullExamination): FullRemedy {
  const steps = mask().content(remedy.steps);
  const isUnchanged = JSON.stringify(steps) === JSON.stringify(remedy.steps);
  return isUnchanged ? remedy : { ...remedy, steps, advice: `${remedy.advice} ${SECRET_MASKED}` };
}

/** Says how to get a stuck conversation going again. Returns null unless its last request fails because of this finding. */
function planRescue(finding: Finding<Cause>, conversation: Conversation, explanation: Explanation): string | null {
  const last = findLastRequest(conversation);
  const failsOnBlocks = needsRescue(finding, last);
  if (!last || !(failsOnBlocks || finding.refused.has(last.exchange))) return null;
  if (findChatRecord(last.exchange)) {
    const removal = adviseOnChatRemoval(last);
    return removal ? `If the conversation is stuck on a 400, ${removal}.` : null;
  }
  if (planRestorations(last).length > 0)
    return "If the conversation is stuck on a 400, send the repaired request, which has the reply as the API returned it (prefixscope repair).";
  const repairable = findRepairableRequest(conversation) !== undefined;
  // A 400 about the shape of a reply is not a prefix mismatch, so `drop_block` would not help.
  if (isRefusedOverShape(last.exchange))
    return repairable ? `If the conversation is stuck on a 400, ${adviseLeavingOutFailing(repairable)}.` : null;
  return failsOnBlocks ? explanation.rescue(repairable) : null;
}

/** Plans the fix for one occurrence, made compatible with the report's other fixes. */
export function planFix(
  occurrence: Occurrence<Cause>,
  examination: FullExamination,
  explanation = explainOccurrence(occurrence, examination),
): Fix | null {
  const { finding, exchange } = occurrence;
  const { conversation } = examination.requestOf(exchange);
  const isolated = examination.findAuthor(finding) === "gateway" ? explanation.gatewayFix() : explanation.fix();
  if (!isolated) return null;
  let remedy = keepPermanentEdits(isolated, occurrence, examination);
  remedy = warnOfRemoval(remedy, occurrence, examination);
  remedy = omitHiddenText(remedy, occurrence, examination);
  remedy = maskSnippet(remedy, examination);
  const chat = findChatRecord(exchange);
  if (chat) remedy = { ...remedy, steps: toChatSteps(remedy.steps, exchange, chat) };
  const snippet = explanation.printSnippet(remedy.steps);
  return { ...remedy, snippet, rescue: planRescue(finding, conversation, explanation) };
}
