import type { AnalysedRequest, Conversation } from "@/lib/analysis/analysis";
import { blocksIn, troublesIn } from "@/lib/analysis/judge/judgement";
import { groupBy, sumOf } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import type { Doubt, DoubtReason } from "@/lib/protocol/results";
import type { Examination } from "../examine";
import { DOUBT_MESSAGES } from "./doubt-messages";

/**
 * Gathers all that a log cannot account for. "Nothing found" is no proof, since the worst edits are those that get a record cut,
 * a call dropped or a conversation unlinked. So each stage hands on its remainder, and only this file turns those into doubts:
 *
 *     capture, import   the log's gaps               a line that is cut off
 *     linking           `strayReplay`                a request whose replies are rewritten past recognition
 *     judging           the verdict `unknown`        a block whose producer is not logged
 *     the API           a 400 that no finding took   "messages.4: ..." in words that no check knows
 *
 * Each remainder is a doubt unless a rule shows that it is harmless, so a fault that nobody has thought of reads as unknown.
 */

/** One request, file or record that is not accounted for. */
export interface Remainder {
  reason: DoubtReason;
  count: number;
  file: string;
  line: number | null;
}

/** Why a verdict of this request is `unknown`. */
function explainUnknownVerdict({ judgement, exchange }: AnalysedRequest): DoubtReason {
  const troubles = troublesIn(judgement);
  if (troubles.has("unusable_signature")) return "signatures_unusable";
  return troubles.has("no_origin") && !hasCaveat(exchange.logged, "unproven") ? "origin_not_logged" : "content_not_logged";
}

/** The reasons for which this request cannot vouch for the thinking that it rests on. */
export function findDoubtsIn(request: AnalysedRequest, { asLogged }: Pick<Examination, "asLogged">): DoubtReason[] {
  const { exchange, judgement, report } = request;
  const isCut = Boolean(exchange.history.end?.gap) || exchange.logged.unlogged.includes("messages");
  const reasons: (DoubtReason | false)[] = [
    hasUnexplained400(request, asLogged) && "unexplained_400",
    request.hypothetical && hasLossBeyondTarget(request, asLogged) && "unexplained_under_target",
    request.strayReplay && "unlinked_request",
    troublesIn(judgement).has("unknown") && explainUnknownVerdict(request),
    exchange.detached && "origin_not_logged",
    isCut && "content_not_logged",
    request.mayBeRefused && "answer_not_logged",
    report.unrecognised.length > 0 && "report_unrecognised",
  ];
  return [...new Set(reasons)].filter((reason) => reason !== false);
}

/** A setting that only the logged model refused is explained there, and says nothing of a target. */
function hasUnexplained400({ exchange, index, refusalExplained }: AnalysedRequest, asLogged: Examination["asLogged"]): boolean {
  if (!exchange.refused || refusalExplained || exchange.error?.unrelated) return false;
  return !asLogged().requests[index]?.refusalExplained;
}

/** Under a target the API's answers are set aside, and with them whatever only they showed, such as a gateway's edit. */
function hasLossBeyondTarget(request: AnalysedRequest, asLogged: Examination["asLogged"]): boolean {
  const { report, refused } = request.exchange;
  if (report.unrecognised.length > 0) return true;
  const logged = refused || report.blocks.size > 0 ? asLogged().requests[request.index] : undefined;
  if (!logged) return false;
  if (refused) return logged.refusalBlamed && !request.refusalExplained;
  // A block that the logged model could not read is explained: the target would have written it.
  const explained = new Set([
    ...blocksIn(request.judgement).flatMap(({ verdict, placed }) =>
      verdict === "valid" || verdict === "unknown" ? [] : placed.path,
    ),
    ...blocksIn(logged.judgement).flatMap(({ verdict, placed }) => (verdict === "model_mismatch" ? placed.path : [])),
  ]);
  return [...report.blocks].some(([path, { reason }]) => reason === "account" || !explained.has(path));
}

export const replaysThinking = ({ judgement }: AnalysedRequest): boolean => Boolean(judgement.last?.replayed);

export function remainderAt({ exchange }: AnalysedRequest, reason: DoubtReason): Remainder {
  const { file, line } = exchange.logged.place;
  return { reason, count: 1, file, line };
}

export function findRemainders({ requests }: Conversation, examination: Examination): Remainder[] {
  return requests.flatMap((request) => findDoubtsIn(request, examination).map((reason) => remainderAt(request, reason)));
}

/** One doubt for each reason. */
export function toDoubts(remainders: Remainder[]): Doubt[] {
  return [...groupBy(remainders, ({ reason }) => reason)].map(([reason, own]) => ({
    reason,
    message: DOUBT_MESSAGES[reason](sumOf(own, ({ count }) => count)),
    place: own[0] && { file: own[0].file, line: own[0].line },
  }));
}
