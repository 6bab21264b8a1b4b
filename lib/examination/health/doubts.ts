import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { getTroubles, listJudgedBlocks } from "@/lib/analysis/judge/judgement";
import { groupBy, pluck, sumBy } from "@/lib/base/maps";
import { findOmissions } from "@/lib/import/omissions";
import { hasCaveat } from "@/lib/log/log";
import type { Doubt, DoubtReason } from "@/lib/protocol/results";
import type { FullExamination } from "../examination";
import { DOUBT_MESSAGES } from "./doubt-messages";

/**
 * Collects everything that a log cannot account for. "No finding" does not prove that a log is healthy, because the worst edits
 * are those that also get a record cut off, a call dropped or a conversation unlinked. So each stage reports what it could not
 * account for, and this file turns those reports into doubts:
 *
 *     stage             reports                       example
 *     capture, import   the log's gaps                a line that is cut off
 *     link              `strayReplay`                 a request whose replies were rewritten beyond recognition
 *     judge             the verdict `unknown`         a block from a request that is not in the log
 *     checks            a 400 without a finding       an error about "messages.4" whose wording no check knows
 *
 * The invariant: whatever is unaccounted for is a doubt, unless a rule shows that it is harmless. So a fault that nobody has
 * thought of makes the log `unknown`, never `healthy`.
 */

/** Something that is not accounted for: `count` requests, files or records at one place. A gap in the log has this shape too. */
export interface DoubtSource {
  reason: DoubtReason;
  count: number;
  file: string;
  line: number | null;
  /** What the log's writer is known to leave out, and what to do about it. */
  advice?: string[];
}

/** Returns why some block in this request has the verdict `unknown`. */
function explainUnknownVerdict({ judgement, exchange }: AnalysedRequest): DoubtReason {
  const troubles = getTroubles(judgement);
  if (troubles.has("unusable_signature")) return "signatures_unusable";
  return troubles.has("no_origin") && !hasCaveat(exchange.logged, "unproven") ? "origin_not_logged" : "content_not_logged";
}

/** Whether the request replays a reply without thinking, where the log suggests that the reply had some but does not have it. */
function mayStripUnloggedThinking({ exchange, link }: AnalysedRequest): boolean {
  if (!link || exchange.continuesId !== null) return false;
  return hasCaveat(link.parent.logged, "unlogged_thinking") && link.shared.after.thinking.length === 0;
}

/** Lists the reasons for which this request cannot prove that the thinking in its history is intact. */
export function findDoubtReasons(request: AnalysedRequest, { asLogged }: Pick<FullExamination, "asLogged">): DoubtReason[] {
  const { exchange, judgement, report } = request;
  const isCut = Boolean(exchange.history.end?.omitted) || exchange.logged.unlogged.includes("messages");
  const mayHideThinking = hasCaveat(exchange.logged, "thinking_removed") && exchange.history.turn !== null;
  const reasons: (DoubtReason | false)[] = [
    hasUnexplained400(request, asLogged) && "unexplained_400",
    request.hypothetical && hasLossBeyondTarget(request, asLogged) && "unexplained_under_target",
    request.strayReplay && "unlinked_request",
    getTroubles(judgement).has("unknown") && explainUnknownVerdict(request),
    exchange.detached && "origin_not_logged",
    (isCut || mayHideThinking || mayStripUnloggedThinking(request)) && "content_not_logged",
    request.mayBeRefused && "answer_not_logged",
    report.unrecognised.length > 0 && "report_unrecognised",
  ];
  return [...new Set(reasons)].filter((reason) => reason !== false);
}

/** A 400 that only the logged model would give is explained in the examination without the target, so it raises no doubt. */
function hasUnexplained400(
  { exchange, index, refusalExplained }: AnalysedRequest,
  asLogged: FullExamination["asLogged"],
): boolean {
  if (!exchange.refused || refusalExplained || exchange.error?.unrelated) return false;
  return !asLogged().requests[index]?.refusalExplained;
}

/**
 * With a target model, the API's logged answers are ignored. That also hides any loss that only those answers show, such as a
 * gateway's edit. Returns whether the API reported a loss that the verdicts for the target do not explain.
 */
function hasLossBeyondTarget(request: AnalysedRequest, asLogged: FullExamination["asLogged"]): boolean {
  const { report, refused } = request.exchange;
  if (report.unrecognised.length > 0) return true;
  if (!refused && report.blocks.size === 0) return false;
  const withoutTarget = asLogged().requests[request.index];
  if (!withoutTarget) return false;
  if (refused) return withoutTarget.refusalBlamed && !request.refusalExplained;
  const failingForTarget = listJudgedBlocks(request.judgement).filter(
    ({ verdict }) => verdict !== "valid" && verdict !== "unknown",
  );
  // A block that the logged model could not read is explained too: the target would have produced that block itself.
  const fromOtherModel = listJudgedBlocks(withoutTarget.judgement).filter(({ verdict }) => verdict === "model_mismatch");
  const explainedPaths = new Set([...failingForTarget, ...fromOtherModel].map(({ placed }) => placed.path));
  return [...report.blocks].some(([path, { reason }]) => reason === "account" || !explainedPaths.has(path));
}

export const replaysThinking = ({ judgement }: AnalysedRequest): boolean => Boolean(judgement.last?.replayed);

export function createDoubtSource({ exchange }: AnalysedRequest, reason: DoubtReason): DoubtSource {
  const { file, line } = exchange.logged.place;
  const omissions = findOmissions(exchange.logged).filter(({ doubt = "content_not_logged" }) => doubt === reason);
  return { reason, count: 1, file, line, advice: pluck(omissions, "advice") };
}

export function findDoubtSources({ requests }: Conversation, examination: FullExamination): DoubtSource[] {
  return requests.flatMap((request) =>
    findDoubtReasons(request, examination).map((reason) => createDoubtSource(request, reason)),
  );
}

/** Groups the sources into one doubt for each reason, placed at the first source. */
export function groupIntoDoubts(sources: DoubtSource[]): Doubt[] {
  return [...groupBy(sources, ({ reason }) => reason)].map(([reason, group]) => {
    const total = sumBy(group, ({ count }) => count);
    const writersAdvice = [...new Set(group.flatMap(({ advice = [] }) => advice))].join(" ");
    return {
      reason,
      message: DOUBT_MESSAGES[reason](total, writersAdvice || undefined),
      place: group[0] && { file: group[0].file, line: group[0].line },
    };
  });
}
