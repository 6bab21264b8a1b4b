import { remembered } from "@/lib/base/maps";
import type { Answer, DraftRequest } from "../call";
import type { Collector } from "../collector";
import type { SourceLine } from "../source";

/** The requests and responses of one session, in file order. */
interface Lane {
  latest: DraftRequest | null;
  /** Earlier requests that got no response: they failed, or are still running. */
  waiting: number;
  /** Pairs made while some were waiting, which hold only if those never get a response. */
  doubtful: DraftRequest[];
}

/** What a record says of the call that it belongs to. */
export interface PairingKeys {
  id: string | null;
  session: string | null;
}

const OVERLAP =
  "Requests overlap here and nothing says which response answers which, so they were imported without replies. Log each request with its response in one record.";

const TOO_LATE =
  "This response comes too long after its request to be paired while the file is followed. Upload the file without --follow.";

/** Pairs the requests and responses that one file has in separate records. A wrong pair would mean a wrong verdict. */
export class ReplyPairing {
  /** Bodies that came without their other half, which another file may hold. */
  loneRequests: DraftRequest[] = [];
  readonly loneResponses: [SourceLine, Answer][] = [];
  private readonly byId = new Map<string, DraftRequest>();
  private readonly lanes = new Map<string | null, Lane>();
  /** The ways in which responses have named their requests so far. */
  private readonly pairsBy = { id: false, session: false };
  private forgotOpenRequest = false;

  constructor(private readonly collector: Collector) {}

  addRequest(draft: DraftRequest, { id, session }: PairingKeys): void {
    if (!draft.answer) this.loneRequests.push(draft);
    if (id !== null) this.byId.set(id, draft);
    // A response that names no session follows its request whatever that one's session is.
    for (const name of new Set([session, null])) {
      const lane = this.laneOf(name);
      if (lane.latest && !lane.latest.answer) lane.waiting++;
      lane.latest = draft;
    }
  }

  addResponse(where: SourceLine, answer: Answer, { id, session }: PairingKeys): void {
    const named = id === null ? undefined : this.byId.get(id);
    const hasOwnLane = session !== null && this.lanes.has(session);
    const lane = this.laneOf(hasOwnLane ? session : null);
    const { latest } = lane;
    const namesUnknown = (this.pairsBy.id && id !== null && !named) || (this.pairsBy.session && session !== null && !hasOwnLane);
    this.pairsBy.id ||= named !== undefined;
    this.pairsBy.session ||= hasOwnLane;
    if (named && !named.answer) {
      named.answer = answer;
    } else if (namesUnknown && this.forgotOpenRequest) {
      this.collector.problem(where, TOO_LATE);
    } else if (latest && !latest.answer) {
      latest.answer = answer;
      if (lane.waiting > 0) lane.doubtful.push(latest);
    } else if (answer.id !== null && latest?.answer?.id === answer.id) {
      // A stream's events, and then the message that they made.
    } else if (lane.waiting > 0) {
      for (const draft of lane.doubtful.splice(0)) draft.answer = null;
      lane.waiting--;
      lane.latest = null;
      this.collector.problem(where, OVERLAP);
    } else {
      this.loneResponses.push([{ source: where.source, line: where.line }, answer]);
    }
  }

  /** No later response is paired with these requests, nor with another request in their place. */
  forget(drafts: Set<DraftRequest>): void {
    const isKept = (draft: DraftRequest): boolean => !drafts.has(draft);
    this.forgotOpenRequest ||= this.loneRequests.some((draft) => !isKept(draft) && !draft.answer);
    this.loneRequests = this.loneRequests.filter(isKept);
    for (const [id, draft] of this.byId) if (!isKept(draft)) this.byId.delete(id);
    for (const [session, lane] of this.lanes) {
      lane.doubtful = lane.doubtful.filter(isKept);
      if (!lane.latest || isKept(lane.latest)) continue;
      if (!lane.latest.answer) lane.waiting++;
      lane.latest = null;
      if (session !== null) this.lanes.delete(session);
    }
  }

  private laneOf(session: string | null): Lane {
    return remembered(this.lanes, session, () => ({ latest: null, waiting: 0, doubtful: [] }));
  }
}
