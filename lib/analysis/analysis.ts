import type { ModelRules } from "@/lib/model/model-table";
import type { ModelTable } from "@/lib/model/models";
import type { Effort } from "@/lib/model/vocabulary";
import type { Findings, Naming, Occurrence } from "./blame/findings";
import type { FreshLoss } from "./blame/losses";
import type { JudgedRequest } from "./judge/fate";
import type { Compactions } from "./link/compaction";
import type { ParentLink } from "./link/link";
import type { Replay, Reply } from "./link/reply";
import type { Exchange } from "./read/exchange";
import type { AssistantTurn } from "./read/history";

export interface AnalysisOptions {
  models: ModelTable;
  /** Judges every request as if this model had served it on a new account. */
  target: string | null;
  /** Places and judges every turn after an edit anew. It is the reference that sharing is tested against. */
  plain: boolean;
  /** Makes the naming for one conversation. `requestOf` gives its requests, the one that is being blamed too. */
  namingFor(requestOf: (exchange: Exchange) => AnalysedRequest): Naming;
}

export interface AnalysedRequest extends JudgedRequest {
  /** Its place in `Analysis.requests`. */
  index: number;
  conversation: Conversation;
  /** Counts the turns of its conversation from 1. A request that is no turn has the number of the next one. */
  turn: number;
  effort: Effort;
  /** Of the model that its settings have to suit: the one asked for, whichever served it, or the target. */
  askedRules: ModelRules;
  link: ParentLink | null;
  /** The failure, token count or warm-up with the same messages that came before it. */
  repeats: Exchange | null;
  reply: Reply | null;
  edits: Occurrence[];
  loss: FreshLoss;
  /** The API refused it, and an edit or a block is to blame. */
  refusalBlamed: boolean;
  /** The API refused it, and a finding stands for that. The checks add theirs. */
  refusalExplained: boolean;
  /** It seems to replay a logged reply that it could not be linked to. */
  strayReplay: boolean;
  /** A break stands at it that no verdict shows: it was refused, or a target would refuse it. The checks add theirs. */
  breaks: boolean;
  /** A check expects a 400, and no response is logged. */
  mayBeRefused: boolean;
}

export interface Conversation {
  index: number;
  /** The same wherever the conversation's first request is read. */
  id: string;
  requests: AnalysedRequest[];
  turns: number;
  findings: Findings;
}

export interface Analysis {
  target: string | null;
  /** In order of time. */
  requests: AnalysedRequest[];
  conversations: Conversation[];
  requestOf(exchange: Exchange): AnalysedRequest;
  replayOf(turn: AssistantTurn): Replay;
  compactions: Compactions;
}
