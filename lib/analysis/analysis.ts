import type { Effort } from "@/lib/model/api-terms";
import type { ModelRules } from "@/lib/model/model-table";
import type { ModelTable } from "@/lib/model/models";
import type { Findings, Naming, Occurrence } from "./blame/findings";
import type { FreshLoss } from "./blame/losses";
import type { JudgedRequest } from "./judge/fate";
import type { Compactions } from "./link/compaction";
import type { ParentLink } from "./link/link";
import type { Replay, Reply } from "./link/reply";
import type { Exchange } from "./read/exchange";
import type { AssistantTurn } from "./read/history/nodes";

export interface AnalysisOptions {
  models: ModelTable;
  /** Judges every request as if this model had served it on a new account. */
  target: string | null;
  /**
   * Turns off the optimisations for histories that are edited again and again, so that tests have a reference to compare with:
   * shared suffixes (`read/history/shared-suffix.ts`), and with them `SettledReplays`; carried verdicts (`judge/carry-over.ts`);
   * and `RecurringLosses`. It also reads the content anew instead of reusing an earlier analysis's `ContentReader`.
   *
   * Requests that begin alike still share that beginning's history nodes, replays and verdicts, and the log's content store
   * still shares chains of messages (`lib/log/message-list.ts`).
   */
  plain: boolean;
  /** Creates the `Naming` for one conversation. `requestOf` finds the conversation's requests, including the one being blamed. */
  namingFor(requestOf: (exchange: Exchange) => AnalysedRequest): Naming;
}

/** A request with the results of all stages. */
export interface AnalysedRequest extends JudgedRequest {
  /** The request's index in `Analysis.requests`. */
  index: number;
  conversation: Conversation;
  /** Counts the conversation's turns from 1. A request that is not a turn, such as a token count, has the next turn's number. */
  turn: number;
  effort: Effort;
  /**
   * The rules of the model that the request's settings must suit: the target, or else the model asked for, even if another
   * served.
   */
  askedRules: ModelRules;
  link: ParentLink | null;
  /** The earlier failure, token count or warm-up that had the same messages. */
  repeats: Exchange | null;
  reply: Reply | null;
  /** The edits that first show in this request, compared with its parent. */
  edits: Occurrence[];
  loss: FreshLoss;
  /** The API refused the request, and an edit or a failing block is to blame. */
  refusalBlamed: boolean;
  /** The API refused the request, and a finding accounts for that. Set later, by the checks in `lib/causes`. */
  refusalExplained: boolean;
  /** The request seems to replay a logged reply, but too much was changed to link the two. */
  strayReplay: boolean;
  /** The request is broken even if no verdict shows it: the API refused it, or a target would. The checks can also set this. */
  breaks: boolean;
  /** No response is logged, and the API would probably have answered with a 400. The checks can also set this. */
  mayBeRefused: boolean;
}

/** Requests that are linked into one tree. */
export interface Conversation {
  index: number;
  /** Derived from the first request, so the conversation has the same id in every log that starts with that request. */
  id: string;
  requests: AnalysedRequest[];
  turns: number;
  findings: Findings;
}

export interface Analysis {
  target: string | null;
  /** In order of time, except that no request comes before its parent. */
  requests: AnalysedRequest[];
  conversations: Conversation[];
  requestOf(exchange: Exchange): AnalysedRequest;
  replayOf(turn: AssistantTurn): Replay;
  compactions: Compactions;
}
