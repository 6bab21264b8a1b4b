import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { type Finding, leadingOccurrence, type Occurrence } from "@/lib/analysis/blame/findings";
import { isRefusedOverShape } from "@/lib/analysis/read/api-report";
import { pluck, remembered } from "@/lib/base/maps";
import type { Cause } from "@/lib/causes/causes";
import { type Explanation, explain, leaveOutFailing, type OtherFixes, type PrintedRemedy, snippetOf } from "@/lib/causes/explain";
import type { FixStep } from "@/lib/causes/fix-steps";
import type { Fix } from "@/lib/protocol/results";
import { planRestorations } from "@/lib/repair/restore-reply";
import { lastRequest, needsRescue, stuckRequest } from "@/lib/repair/stuck-request";
import type { Examination } from "../examine";
import { quotesText, withoutTexts } from "./quoted-text";

/**
 * A cause's file writes the fix for one edit alone, and a team applies all fixes of a report at once. Two right fixes can then
 * undo each other: "resend `system`" brings back the password that another finding says must stay out, and context editing beside
 * on-demand compaction is a 400. This file fits each fix to the others, so that they can be applied in any order.
 */

type DropThinking = Extract<FixStep, { do: "drop_thinking" }>;

const EDIT_STAYS =
  "In this request the edit stays, because sending the old text again would undo the removal that another finding names.";

const SECRET_MASKED = "The snippet has a mask in place of a secret, so take that value from your own code.";

function explainBeside(occurrence: Occurrence<Cause>, { requestOf }: Examination, beside?: OtherFixes): Explanation {
  const { cause, occurrences } = occurrence.finding;
  return explain(cause, {
    ...occurrence,
    request: requestOf(occurrence.exchange),
    details: pluck(occurrences, "detail"),
    beside,
  });
}

const known = new WeakMap<Examination, OtherFixes>();

/** Over all conversations, since one client makes them all. */
export function findOtherFixes(examination: Examination): OtherFixes {
  return remembered(known, examination, () => {
    const steps = examination.conversations.flatMap(({ findings }) =>
      findings.all.flatMap((finding) => {
        const { makesRoom, fix } = explainBeside(leadingOccurrence(finding), examination);
        return makesRoom ? (fix()?.steps ?? []) : [];
      }),
    );
    return {
      clearsOnServer: steps.some((step) => step.do === "set" && "context_management" in step.fields),
      compactsOnServer: steps.some((step) => step.do === "compact"),
      asksForSummaries: examination.requests.some(({ exchange }) => exchange.params.compaction !== undefined),
    };
  });
}

/** For a part of a log: its fixes are to fit those of the whole. Call it before any fix is planned. */
export function fitFixesTo(ofWholeLog: OtherFixes, part: Examination): void {
  known.set(part, ofWholeLog);
}

export function explainOccurrence(occurrence: Occurrence<Cause>, examination: Examination): Explanation {
  return explainBeside(occurrence, examination, findOtherFixes(examination));
}

/** The request's other edits whose fix leaves them in place, each with the step that drops the thinking after it. */
function findStandingEdits(
  own: Occurrence<Cause>,
  { edits }: AnalysedRequest,
  examination: Examination,
): { part: string | null; drop: DropThinking }[] {
  return edits.flatMap((edit) => {
    const steps = edit === own ? [] : (explainOccurrence(edit, examination).fix()?.steps ?? []);
    return steps.flatMap((step) => (step.do === "drop_thinking" ? { part: edit.part, drop: step } : []));
  });
}

/** A `resend` restores a whole part, with whatever another edit of the request took out of it, and with all its thinking. */
function keepStandingEdits(remedy: PrintedRemedy, occurrence: Occurrence<Cause>, examination: Examination): PrintedRemedy {
  const resent = remedy.steps.flatMap((step): string[] => (step.do === "resend" ? [step.part] : []));
  const standing =
    resent.length > 0 ? findStandingEdits(occurrence, examination.requestOf(occurrence.exchange), examination) : [];
  const fromMessage = Math.min(...standing.map(({ drop }) => drop.fromMessage));
  if (standing.some(({ part }) => resent.includes(part ?? ""))) {
    const ownStart = Math.max(0, occurrence.changes[0]?.messageIndex ?? 0);
    const steps: FixStep[] = [
      ...remedy.steps.filter((step) => step.do === "set"),
      { do: "drop_thinking", fromMessage: Math.min(fromMessage, ownStart) },
    ];
    const betaHeaders = steps.length > 1 ? remedy.betaHeaders : [];
    return { ...remedy, advice: `${remedy.advice} ${EDIT_STAYS}`, steps, snippet: snippetOf(steps), betaHeaders };
  }
  if (standing.length === 0 || !resent.includes("messages")) return remedy;
  const steps: FixStep[] = [...remedy.steps, { do: "drop_thinking", fromMessage }];
  return { ...remedy, steps, snippet: snippetOf(steps) };
}

/** "Freeze `system`" must not be read as freezing it with a password or an instruction that a later turn takes out. */
function warnOfRemoval(
  remedy: PrintedRemedy,
  { exchange, finding, part }: Occurrence<Cause>,
  examination: Examination,
): PrintedRemedy {
  if (!remedy.steps.some((step) => step.do === "resend")) return remedy;
  const own = examination.requestOf(exchange);
  const others = own.conversation.findings.all
    .flatMap((other) => (other === finding ? [] : leadingOccurrence(other)))
    .filter((other) => other.part === part)
    .map((other) => ({
      cause: other.finding.cause,
      turn: examination.requestOf(other.exchange).turn,
      says: explainBeside(other, examination),
    }));
  const advise = (sentence: string): PrintedRemedy => ({ ...remedy, advice: `${remedy.advice} ${sentence}` });
  const deliberate = others.find(({ says }) => says.deliberate);
  if (deliberate)
    return advise(`Leave out the text that was taken out on purpose at turn ${deliberate.turn}: that removal stays.`);
  const possible = others.find(
    ({ cause, turn, says }) => cause === finding.cause && turn > own.turn && !says.makesRoom && says.withdrawsText(),
  );
  return possible ? advise(`Text was taken out at turn ${possible.turn}. If that was meant, do not go on sending it.`) : remedy;
}

/** Keyed by the examination, because a live session's conversation grows in place and can lose a secret at its next turn. */
const hiddenTexts = new WeakMap<Examination, Map<string, string[]>>();

/** The secrets and redacted text that any edit of the conversation took out of the part that this edit changed. */
function collectHiddenTexts({ exchange, part }: Occurrence<Cause>, examination: Examination): string[] {
  const { conversation } = examination.requestOf(exchange);
  const byPart = remembered(hiddenTexts, examination, () => new Map<string, string[]>());
  return remembered(byPart, `${conversation.index} ${part}`, () => {
    const edits = conversation.findings.all.flatMap(({ occurrences }) => occurrences).filter((edit) => edit.part === part);
    return [...new Set(edits.flatMap((edit) => explainBeside(edit, examination).findHiddenText()))];
  });
}

/** A fix quotes what its edit added. If that holds a key which another turn takes out, the fix would send the key for ever. */
function leaveOutHiddenText(remedy: PrintedRemedy, occurrence: Occurrence<Cause>, examination: Examination): PrintedRemedy {
  if (!remedy.steps.some(quotesText)) return remedy;
  const hidden = collectHiddenTexts(occurrence, examination);
  const steps = remedy.steps.map((step) => withoutTexts(step, hidden));
  return { ...remedy, steps, snippet: snippetOf(steps) };
}

/** A snippet that is pasted with a mask in it would send the mask to the model, so the advice says that there is one. */
function maskSnippet(remedy: PrintedRemedy, { mask }: Examination): PrintedRemedy {
  const steps = mask().content(remedy.steps);
  const snippet = snippetOf(steps);
  return snippet === remedy.snippet ? remedy : { ...remedy, steps, snippet, advice: `${remedy.advice} ${SECRET_MASKED}` };
}

/** How to get the conversation going again, if its last request fails over this finding. */
function planRescue(finding: Finding<Cause>, conversation: Conversation, explanation: Explanation): string | null {
  const last = lastRequest(conversation);
  const overBlocks = needsRescue(finding, last);
  if (!last || !(overBlocks || finding.refused.has(last.exchange))) return null;
  if (planRestorations(last).length > 0)
    return "If it is stuck on a 400, send the repaired request, which has the reply as the API returned it (prefixscope repair).";
  const repairable = stuckRequest(conversation) !== undefined;
  // A 400 over a reply's shape is no prefix mismatch, so `drop_block` is no way out.
  if (isRefusedOverShape(last.exchange)) return repairable ? `If it is stuck on a 400, ${leaveOutFailing(repairable)}.` : null;
  return overBlocks ? explanation.rescue(repairable) : null;
}

/** The fix for this very edit, fitted to the report's other fixes. */
export function planFix(
  occurrence: Occurrence<Cause>,
  examination: Examination,
  explanation = explainOccurrence(occurrence, examination),
): Fix | null {
  const { finding, exchange } = occurrence;
  const { conversation } = examination.requestOf(exchange);
  const own = examination.authorOf(finding) === "gateway" ? explanation.gatewayFix() : explanation.fix();
  if (!own) return null;
  let remedy = keepStandingEdits(own, occurrence, examination);
  remedy = warnOfRemoval(remedy, occurrence, examination);
  remedy = leaveOutHiddenText(remedy, occurrence, examination);
  remedy = maskSnippet(remedy, examination);
  return { ...remedy, rescue: planRescue(finding, conversation, explanation) };
}
