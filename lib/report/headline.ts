import { sumBy } from "@/lib/base/maps";
import { isHarmful, type Status } from "@/lib/base/vocabulary";
import {
  capitalise,
  formatApproximate,
  formatCount,
  formatDollars,
  formatInteger,
  formatList,
  toExcerpt,
} from "@/lib/base/words";
import { isSyntheticLog, type Tally } from "@/lib/engine";
import { buildFingerprint } from "@/lib/protocol/fingerprint";
import type { FindingView } from "@/lib/protocol/results";
import type { SessionView } from "@/lib/protocol/session-view";
import { type CacheHeadlineFacts, describeCache } from "./cache-headline";

/** Writes the sentences at the top of the session screen, of a shared summary and of `check`'s output. */

type HeadlineFacts = Pick<SessionView, "findings" | "conversations" | "cost" | "target" | "synthetic">;

export const SYNTHETIC_RUN =
  "This run is synthetic: a simulator answered in place of the API, and its tokens and costs are made up.";
const MAX_TITLE_LENGTH = 60;

/** Returns null if the harmful findings caused no cache rewrite. */
function describeRewrites({ cost, target }: HeadlineFacts, harmful: FindingView[]): string | null {
  const tokens = sumBy(harmful, (finding) => finding.rewrittenTokens);
  if (tokens <= 0) return null;
  const usd = sumBy(harmful, (finding) => finding.rewriteUsd ?? 0);
  const outOfAll =
    tokens < cost.rewrittenTokens ? `, out of ${formatInteger(cost.rewrittenTokens)} rewritten for any reason` : "";
  const basis = target ? " on the target" : ", measured";
  const price = usd > 0 ? ` (${formatDollars(usd)}${basis})` : "";
  return `${formatInteger(tokens)} tokens of cache rewrites${price}${outOfAll}`;
}

function writeCostSentence(facts: HeadlineFacts, harmful: FindingView[]): string | null {
  if (facts.synthetic) return SYNTHETIC_RUN;
  const { extraOutputTokens: paid, extraOutputTokensIfEnforced: atRisk, turnsWithoutUsage } = facts.cost;
  const parts = [
    paid > 0 && `about ${formatApproximate(paid)} extra output tokens (estimate)`,
    atRisk > 0 &&
      `at least ${formatApproximate(atRisk)} ${paid > 0 ? "more" : "extra output tokens"} if signatures were enforced (estimate)`,
    describeRewrites(facts, harmful),
  ].filter((part) => typeof part === "string");
  if (parts.length === 0) return turnsWithoutUsage > 0 ? "The log lacks token counts, so the cost is unknown." : null;
  const omission = turnsWithoutUsage > 0 ? `, without ${formatCount(turnsWithoutUsage, "turn")} whose usage is not logged` : "";
  return `Cost: ${formatList(parts)}${omission}.`;
}

function describeUntested(tally: Tally, target: string | null): string[] {
  if (target && tally.blocks === 0 && tally.linkedRequests > 0) {
    return [
      "The logged model did not think. No edit here would break the target's thinking.",
      "This log cannot show that the client sends thinking back: log a run on a model that thinks.",
    ];
  }
  return [
    "No request sent a thinking block back, so there was no signature to verify.",
    "Log a conversation of two or more turns that sends its thinking blocks back.",
  ];
}

function describeUnknown({ replayedBlocks, unknownBlocks }: Tally): string[] {
  if (unknownBlocks === 0) return ["No edit that harms thinking was found, but this log cannot show that there is none."];
  const share = unknownBlocks < replayedBlocks ? `${formatInteger(unknownBlocks)} of ` : "";
  return [
    `This log cannot show whether ${share}the ${formatCount(replayedBlocks, "thinking block")} sent back stayed valid.`,
    "No edit shows in the rest.",
  ];
}

function nameReplayedBlocks(count: number): string {
  if (count === 1) return "The one thinking block that was sent back";
  if (count === 2) return "Both thinking blocks that were sent back";
  return `All ${formatCount(count, "thinking block")} that were sent back`;
}

function describeHealthy(tally: Tally): string[] {
  const { replayedBlocks, requests, agreements } = tally;
  const result = `${nameReplayedBlocks(replayedBlocks)} stayed valid over ${formatCount(requests, "request")}.`;
  if (isSyntheticLog(tally)) return [result, SYNTHETIC_RUN];
  if (agreements > 0) return [result, "The API's reports agree."];
  return [result, "That is predicted from the log: the API's answers neither confirm nor deny it."];
}

function describeHarmlessStatus(tally: Tally, status: Status, target: string | null): string[] {
  if (status === "untested") return describeUntested(tally, target);
  return status === "unknown" ? describeUnknown(tally) : describeHealthy(tally);
}

const NOTHING_REPLAYED = "No thinking was sent back, so no signature was tested.";

/**
 * Writes the headline for a log without a harmful finding. A log that tests no thinking leads with what it does show, which is the
 * prompt cache. The headline also mentions any 400 that has nothing to do with thinking.
 */
export function writeHarmlessHeadline(
  tally: Tally,
  facts: CacheHeadlineFacts & { status: Status; target: string | null },
): string[] {
  const { status, target } = facts;
  const { waste, summary } = describeCache(facts);
  const cacheSentence = waste ?? (tally.blocks === 0 ? summary : null);
  const leadsWithCache = cacheSentence !== null && status === "untested" && !target && !isSyntheticLog(tally);
  const sentences = leadsWithCache ? [cacheSentence, NOTHING_REPLAYED] : describeHarmlessStatus(tally, status, target);
  if (waste && !leadsWithCache && !isSyntheticLog(tally)) sentences.push(waste);
  if (tally.unrelated400s > 0) sentences.push(`${formatCount(tally.unrelated400s, "request")} got a 400 for another reason.`);
  return sentences;
}

/** Says which conversation the finding's message is about, if there are several, and whether that conversation is stuck. */
function introduceConversation(
  { conversationIndex, stuck }: FindingView,
  { conversations }: HeadlineFacts,
  quoteTitles: boolean,
): string {
  if (conversations.length < 2) return stuck ? "The session is stuck on a 400." : "";
  const title = quoteTitles ? ` (“${toExcerpt(conversations[conversationIndex]?.title ?? "", MAX_TITLE_LENGTH)}”)` : "";
  const name = `conversation ${conversationIndex + 1} of ${conversations.length}${title}`;
  return stuck ? `${capitalise(name)} is stuck on a 400.` : `In ${name}:`;
}

/**
 * Writes what broke, what was lost and what it cost. Returns null if no finding did harm. The headline quotes only `facts`, so a
 * share level gets a safe headline by passing findings that it has already limited.
 */
export function writeHarmHeadline(facts: HeadlineFacts, { quoteTitles }: { quoteTitles: boolean }): string[] | null {
  const harmful = facts.findings.filter(isHarmful);
  const [worst, ...others] = harmful;
  if (!worst) return null;
  const isSameEdit = ({ cause, kind }: FindingView): boolean => cause === worst.cause && kind === worst.kind;
  const repeats = others.filter(isSameEdit).length;
  const otherCauses = new Set(others.flatMap((other) => (isSameEdit(other) ? [] : buildFingerprint(other.cause, other.kind))))
    .size;
  const opening = [
    introduceConversation(worst, facts, quoteTitles),
    worst.message,
    repeats > 0 && `The same cause shows in ${formatCount(repeats, "other conversation")}.`,
    otherCauses > 0 && `There ${otherCauses === 1 ? "is" : "are"} ${formatCount(otherCauses, "more cause")}.`,
  ];
  return [opening.filter(Boolean).join(" "), writeCostSentence(facts, harmful)].filter((sentence) => sentence !== null);
}
