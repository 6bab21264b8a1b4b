import type { AnalysedRequest, Analysis, Conversation } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { Cause } from "@/lib/causes/causes";
import type { CacheUse } from "@/lib/cost/cache/cache-use";
import type { MissedRead } from "@/lib/cost/cache/missed-reads";
import type { Rewrite } from "@/lib/cost/cache/rewrites";
import type { Charges, CostFigures } from "@/lib/cost/figures";
import type { ContentStore } from "@/lib/log/content-store";
import type { ModelTable } from "@/lib/model/models";
import type { Author } from "@/lib/protocol/results";
import type { Timeline } from "./block-tracks";
import type { PlacedGaps } from "./health/placed-gaps";
import type { Metered } from "./pricing/metering";
import type { SecretMask } from "./secrets/secret-mask";

/**
 * The engine's result is one object with two types. Code outside the engine sees `Examination`, and asks the functions of
 * `lib/engine` for plain facts about it. Code inside the engine calls `revealStages` to see the same object as
 * `FullExamination`, with the exchanges, judgements and occurrences that the analysis stages made.
 *
 * `lib/engine` exports neither `STAGES` nor `revealStages`, and `scripts/layers.js` keeps outside code from importing this file.
 * So `examination.requests[0].exchange` does not compile in a report, a command or the server. Nothing is copied or cast.
 */

export const STAGES = Symbol("stages");

/** A value whose full type, `Full`, is known only inside the engine. */
export interface HidesStages<Full> {
  [STAGES](): Full;
}

export function revealStages<Full>(value: HidesStages<Full>): Full {
  return value[STAGES]();
}

/** A log that has been judged and priced. Every report, view and pane is built from an examination. */
export interface Examination extends HidesStages<FullExamination> {
  models: ModelTable;
  /** The model for which every request was judged and priced, or null for the models that really served them. */
  target: string | null;
  /** The cost of the whole log. */
  figures: CostFigures;
  /** Returns the same requests, in the same order, judged without the target. Computed on first use. */
  asLogged(): Examination;
  /** Returns the mask that all log text must pass through before it is shown. Computed on first use. */
  mask(): SecretMask;
}

export interface FullExamination extends Examination, Analysis {
  content: ContentStore;
  timeline: Timeline;
  gaps: PlacedGaps;
  /** Each finding's share of `figures`. */
  charges: Pick<Map<Finding<Cause>, Charges>, "get">;
  asLogged(): FullExamination;
  /** Returns the findings of the blame stage, followed by those of the checks and of the cache model. */
  getFindings(conversation: Conversation): Finding<Cause>[];
  /** Returns whether the client or a gateway made the edit, if both sides of the gateway are logged. */
  findAuthor(finding: Finding<Cause>): Author | undefined;
  getMeters(conversation: Conversation): Metered[];
  /** Prices some conversations as if the log had no others. */
  priceOnly(conversations: Conversation[]): CostFigures;
  priceRequest(request: AnalysedRequest): PricedRequest;
}

export interface PricedRequest {
  billedUsd: number | null;
  /** Undefined if the request does not touch the cache, or is synthetic in a log of real calls. */
  cacheUse: CacheUse | undefined;
  rewrites: Rewrite[];
  missed: MissedRead | undefined;
}

/** Looks up conversations by index. Without indexes, returns all of them. */
export function selectConversations({ conversations }: FullExamination, indexes?: number[]): Conversation[] {
  return indexes ? indexes.flatMap((index) => conversations[index] ?? []) : conversations;
}

export function getConversation({ conversations }: FullExamination, index: number): Conversation {
  const conversation = conversations[index];
  if (!conversation) throw new RangeError(`The examination has no conversation ${index}.`);
  return conversation;
}

export function getRequest({ requests }: FullExamination, index: number): AnalysedRequest {
  const request = requests[index];
  if (!request) throw new RangeError(`The examination has no request ${index}.`);
  return request;
}
