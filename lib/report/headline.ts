import { sumOf } from "@/lib/base/maps";
import { about, capitalised, counted, dollars, excerpt, listed, whole } from "@/lib/base/words";
import type { Examination } from "@/lib/engine";
import { isHarmful, type Status } from "@/lib/model/vocabulary";
import { fingerprintOf } from "@/lib/protocol/fingerprint";
import type { FindingView } from "@/lib/protocol/results";
import type { SessionView } from "@/lib/protocol/session-view";
import { isAllSimulated, type Tally, tallyOf } from "@/lib/examination/facts/totals";

type Told = Pick<SessionView, "findings" | "conversations" | "cost" | "target" | "synthetic">;

const SIMULATED = "This run is synthetic: a simulator answered in place of the API, and its tokens and costs are made up.";

function costSentence({ cost, target, synthetic }: Told, harmful: FindingView[]): string | null {
  if (synthetic) return SIMULATED;
  const { extraOutputTokens: paid, extraOutputTokensIfEnforced: atRisk, turnsWithoutUsage } = cost;
  const rewritten = sumOf(harmful, (finding) => finding.rewrittenTokens);
  const rewriteUsd = sumOf(harmful, (finding) => finding.rewriteUsd ?? 0);
  const share = rewritten < cost.rewrittenTokens ? ` of the ${whole(cost.rewrittenTokens)}` : "";
  const parts = [
    paid > 0 && `about ${about(paid)} extra output tokens (estimate)`,
    atRisk > 0 && `at least ${about(atRisk)} ${paid > 0 ? "more" : "extra output tokens"} if the check were enforced (estimate)`,
    rewritten > 0 &&
      `${whole(rewritten)}${share} tokens of cache rewrites${rewriteUsd > 0 ? ` (${dollars(rewriteUsd)}${target ? " on the target" : ", measured"})` : ""}`,
  ].filter((part) => part !== false);
  if (parts.length === 0) return turnsWithoutUsage > 0 ? "The log lacks token counts, so the cost is unknown." : null;
  const lacking = turnsWithoutUsage > 0 ? `, without ${counted(turnsWithoutUsage, "turn")} whose usage is not logged` : "";
  return `Cost: ${listed(parts)}${lacking}.`;
}

/** For a log with no harmful finding. A 400 that is no doubt is still said. */
export function talliedHeadline(tally: Tally, status: Status, target: string | null): string[] {
  const aside = tally.unrelated400s > 0 ? [`${counted(tally.unrelated400s, "request")} got a 400 for another reason.`] : [];
  return [...whatHeld(tally, status, target), ...aside];
}

export const quietHeadline = (examination: Examination, status: Status): string[] =>
  talliedHeadline(tallyOf(examination), status, examination.target);

function whatHeld(tally: Tally, status: Status, target: string | null): string[] {
  const { replayedBlocks: replayed, unknownBlocks: unknown } = tally;
  if (status === "untested" && target && tally.blocks === 0 && tally.linkedRequests > 0) {
    return [
      "The logged model did not think. No edit here would break the target's thinking.",
      "This log cannot show that the client sends thinking back: log a run on a model that thinks.",
    ];
  }
  if (status === "untested") {
    return [
      "No request replayed a thinking block, so the prefix check was never put to the test.",
      "Log a conversation of two or more turns that sends its thinking blocks back.",
    ];
  }
  if (status === "unknown") {
    if (unknown === 0) return ["No edit that harms thinking was found, but this log cannot show that there is none."];
    const share = unknown < replayed ? `${whole(unknown)} of ` : "";
    return [
      `This log cannot show whether ${share}its ${counted(replayed, "replayed thinking block")} held.`,
      "No edit shows in the rest.",
    ];
  }
  const held = replayed === 1 ? "The one replayed thinking block" : `All ${counted(replayed, "replayed thinking block")}`;
  const confirmed = isAllSimulated(tally)
    ? SIMULATED
    : tally.agreements > 0
      ? "The API's reports agree."
      : "That is predicted from the log: the API's answers neither confirm nor deny it.";
  return [`${held} held over ${counted(tally.requests, "request")}.`, confirmed];
}

/** Whose turn the finding's message means, and whether that conversation is stuck. */
function whose({ conversationIndex, stuck }: FindingView, { conversations }: Told, titled: boolean): string {
  if (conversations.length < 2) return stuck ? "The session is stuck on a 400." : "";
  const title = titled ? ` (“${excerpt(conversations[conversationIndex]?.title ?? "", 60)}”)` : "";
  const name = `conversation ${conversationIndex + 1} of ${conversations.length}${title}`;
  return stuck ? `${capitalised(name)} is stuck on a 400.` : `In ${name}:`;
}

/**
 * What broke, what was lost and what it cost; null where nothing did harm.
 * It quotes only what it is given, so a share level gets its own by passing what it may show.
 */
export function harmHeadline(told: Told, { titled }: { titled: boolean }): string[] | null {
  const harmful = told.findings.filter(isHarmful);
  const [worst, ...others] = harmful;
  if (!worst) return null;
  const isSameEdit = ({ cause, kind }: FindingView): boolean => cause === worst.cause && kind === worst.kind;
  const elsewhere = others.filter(isSameEdit).length;
  const more = new Set(others.flatMap((other) => (isSameEdit(other) ? [] : fingerprintOf(other.cause, other.kind)))).size;
  const opening = [
    whose(worst, told, titled),
    worst.message,
    elsewhere > 0 && `The same cause shows in ${counted(elsewhere, "other conversation")}.`,
    more > 0 && `There ${more === 1 ? "is" : "are"} ${counted(more, "more cause")}.`,
  ];
  return [opening.filter(Boolean).join(" "), costSentence(told, harmful)].filter((sentence) => sentence !== null);
}
