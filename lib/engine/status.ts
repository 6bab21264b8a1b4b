import type { AnalysedRequest, Conversation } from "@/lib/analysis/analyse";
import { turnsOf } from "@/lib/analysis/judge/verdicts";
import { STATUSES, type Status } from "@/lib/model/vocabulary";
import type { Examination } from "./examine";

export function worstStatus(statuses: Status[]): Status {
  return STATUSES.find((status) => statuses.includes(status)) ?? "untested";
}

/** A request's own state, by its verdicts and the API's report. */
export function statusOfRequest({ exchange, judgement, report, hypothetical }: AnalysedRequest): Status {
  const turns = turnsOf(judgement, "troubled");
  const verdicts = new Set(turns.flatMap(({ blocks }) => blocks.map(({ verdict }) => verdict)));
  const reasons = new Set([...report.blocks.values()].map(({ reason }) => reason));
  const refused = !hypothetical && exchange.error?.kind === "prefix_mismatch";
  const fails = verdicts.has("prefix_mismatch") || verdicts.has("bad_signature");
  if (fails || refused || reasons.has("prefix") || reasons.has("signature")) return "broken";
  if (verdicts.has("unchecked_mismatch")) return "at_risk";
  const lost = reasons.has("model") || reasons.has("account") || turns.some(({ stripped }) => stripped.length > 0);
  if (verdicts.has("model_mismatch") || lost) return "reasoning_lost";
  if (verdicts.has("unknown") || reasons.size > 0 || exchange.detached) return "unknown";
  return judgement.last?.replayed ? "healthy" : "untested";
}

/** Healthy takes proof: some thinking was replayed, and the log shows that all of it held. */
export function statusOf(conversation: Conversation, { findingsOf }: Examination): Status {
  const severities = new Set(findingsOf(conversation).map(({ severity }) => severity));
  if (severities.has("break")) return "broken";
  if (severities.has("risk")) return "at_risk";
  return severities.has("loss") ? "reasoning_lost" : worstStatus(conversation.requests.map(statusOfRequest));
}
