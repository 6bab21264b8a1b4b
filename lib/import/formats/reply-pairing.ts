import { getOrCreate } from "@/lib/base/maps";
import type { Answer, DraftRequest } from "../call";
import type { Collector } from "../collector";
import type { SourceLine } from "../source";

/**
 * Pairs the requests and responses that one file has in separate records.
 *
 * A response goes to the request with the same id. Without ids, it goes to the latest request of its session. That is a guess
 * when an earlier request is still unanswered:
 *
 *   request A, request B, response 1                A failed, so 1 answers B
 *   request A, request B, response 1, response 2    A and B overlapped, and 1 could answer either
 *
 * In the second case, response 2 finds no open latest request. The guess is then undone and a problem is reported.
 *
 * Invariant: a pair that is known to be ambiguous is never kept. A wrong pair gives a wrong verdict, while a missing reply only
 * gives less detail.
 */

/** The pairing state of one session. The lane under null has the requests of all sessions. */
interface Lane {
  latest: DraftRequest | null;
  /** The number of earlier requests without a response, which either failed or are still running. */
  waiting: number;
  /**
   * Requests that were paired while others were waiting. These pairs are undone if a waiting request turns out to get a
   * response.
   */
  doubtful: DraftRequest[];
}

/** The ids in a record that tell which call it belongs to. */
export interface PairingKeys {
  id: string | null;
  session: string | null;
}

const OVERLAP =
  "Several requests were in progress at once here, and the log does not say which response belongs to which, so they were imported without replies. Log each request with its response in one record.";

const TOO_LATE = "This response comes too long after its request for --follow to pair them. Upload the file without --follow.";

export class ReplyPairing {
  /** Requests and responses that came without their other half, which may be in another file (`BodyFiles`). */
  loneRequests: DraftRequest[] = [];
  readonly loneResponses: [SourceLine, Answer][] = [];
  private readonly byId = new Map<string, DraftRequest>();
  private readonly lanes = new Map<string | null, Lane>();
  /** Whether any response so far has named its request by id, or by session. */
  private readonly pairsBy = { id: false, session: false };
  /** `forget` released a request that had no response yet. */
  private forgotOpenRequest = false;

  constructor(private readonly collector: Collector) {}

  addRequest(draft: DraftRequest, { id, session }: PairingKeys): void {
    if (!draft.answer) this.loneRequests.push(draft);
    if (id !== null) this.byId.set(id, draft);
    // The request also joins the shared lane, where a response without a session id finds it.
    for (const name of new Set([session, null])) {
      const lane = this.getLane(name);
      if (lane.latest && !lane.latest.answer) lane.waiting++;
      lane.latest = draft;
    }
  }

  addResponse(where: SourceLine, answer: Answer, { id, session }: PairingKeys): void {
    const namedRequest = id === null ? undefined : this.byId.get(id);
    const hasSessionLane = session !== null && this.lanes.has(session);
    const lane = this.getLane(hasSessionLane ? session : null);
    const { latest } = lane;
    const hasUnknownId = this.pairsBy.id && id !== null && !namedRequest;
    const hasUnknownSession = this.pairsBy.session && session !== null && !hasSessionLane;
    this.pairsBy.id ||= namedRequest !== undefined;
    this.pairsBy.session ||= hasSessionLane;
    if (namedRequest && !namedRequest.answer) {
      namedRequest.answer = answer;
    } else if ((hasUnknownId || hasUnknownSession) && this.forgotOpenRequest) {
      this.collector.addProblem(where, TOO_LATE);
    } else if (latest && !latest.answer) {
      latest.answer = answer;
      if (lane.waiting > 0) lane.doubtful.push(latest);
    } else if (answer.id !== null && latest?.answer?.id === answer.id) {
      // The same reply is logged twice: as a stream's events, and then as the assembled message.
    } else if (lane.waiting > 0) {
      for (const draft of lane.doubtful.splice(0)) draft.answer = null;
      lane.waiting--;
      lane.latest = null;
      this.collector.addProblem(where, OVERLAP);
    } else {
      this.loneResponses.push([{ source: where.source, line: where.line }, answer]);
    }
  }

  /** Releases these requests. A later response is not paired with them, nor mistakenly with another request in their place. */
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

  private getLane(session: string | null): Lane {
    return getOrCreate(this.lanes, session, () => ({ latest: null, waiting: 0, doubtful: [] }));
  }
}
