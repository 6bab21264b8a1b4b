import { asObject, asString } from "@/lib/base/json";
import { sumBy } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import { areDisjoint, haveOverlap, type IdKind, isScrubbed, looksIssued } from "../read/ids";
import {
  hasSameSessionId,
  isInSameFile,
  type Layout,
  mayShareSession,
  measureMsBetween,
  mixesRealAndSynthetic,
  scoreSetupSimilarity,
} from "./layout";
import { isDamagedCopy, type ReplyMarks } from "./marks";
import type { RepliesWithMark } from "./replies-with-mark";
import type { Reply } from "./reply";

/**
 * Decides whether an assistant turn in a request replays one particular reply.
 *
 * In real traffic a shared signature settles that. But logs also come from tests, where a mock gives every reply the signature
 * "sig", from recorders that replace signatures with "[REDACTED]", and from clients that strip thinking or make up their own
 * tool call ids. A wrong match reports an edit that never happened, and a missed match hides one that did.
 *
 * So the weaker the shared mark, the more context must agree:
 *
 *     the turn and the reply share      example                  usually enough together with
 *     an id that the API issued         a 300-byte signature     the same file, lineage or context, or some shared content
 *     an id that a test made up         "sig-1", "toolu_1"       the same file or lineage, and the same context or content
 *     only their content                [text "Done."]           the same context; or long text that no other reply has
 *
 * "The same context" means that the same messages stand before both, or that both follow the same reply.
 *
 * Invariant: adding an unrelated file to a log changes no verdict (`test/unit/engine/unrelated-files.test.ts`). That is why
 * anything less than an issued id joins two files only where one can be the sequel of the other. A new kind of evidence here
 * needs a key in `independent-groups.ts`, and in `grouping.ts` if it is to work across uploads.
 */

/** Shorter text, such as "Done.", is said in many conversations, and identifies a reply only together with its context. */
const DISTINCTIVE_TEXT_LENGTH = 24;

/** Text with no context joins two files only if the second file goes on within this time. */
const SEQUEL_MS = 60 * 60_000;

/** An assistant turn in a request, with what is known so far. The linker is looking for the reply that the turn replays. */
export interface ReplayedTurn {
  turn: AssistantTurn;
  marks: ReplyMarks;
  request: Exchange;
  /** The request's lineage. Undefined while that is still being looked for. */
  lineage: Exchange | undefined;
  /** The reply that the request's previous turn replays, if that is known. */
  previousReply: Reply | undefined;
  /** An earlier request that ends where the turn begins, and whose reply neither the log nor another turn has shown. */
  waitingRequest: Exchange | undefined;
  /** Whether an earlier turn of the same request already replays this reply. */
  isReplayedEarlier(reply: Reply): boolean;
}

/** The evidence for and against one reply being what a turn replays. */
export class ReplayEvidence {
  private readonly sameFile: boolean;
  private readonly sameLineage: boolean;
  /** The same message content stands before the reply and before the turn. */
  private readonly samePast: boolean;
  /** Both have the same past, or both follow the same reply, whatever else was edited. */
  private readonly sameContext: boolean;
  /** The reply and the turn are equal, thinking aside. */
  private readonly sameContent: boolean;

  constructor(
    readonly reply: Reply,
    private readonly seen: ReplayedTurn,
    private readonly layout: Layout,
  ) {
    this.sameFile = isInSameFile(reply.source, seen.request);
    this.sameLineage = layout.getLineage(reply.source) === seen.lineage;
    this.samePast = getHistoryHash(reply.turn.from.end) === getHistoryHash(seen.turn.from.end);
    this.sameContext = this.samePast || (reply.after !== undefined && reply.after === seen.previousReply);
    this.sameContent = reply.marks.content === seen.marks.content;
  }

  /** Whether an id that both have is enough for a match. `withId` has all the replies with that id. */
  matchesById(kind: IdKind, id: string, withId: RepliesWithMark): boolean {
    const { reply, seen, sameFile } = this;
    if (withId.isAmbiguous(sameFile ? seen.request : undefined) || mixesRealAndSynthetic(reply.source, seen.request))
      return false;
    // A scrubbed signature, such as "<signature 3>", stands for one block only within its own file.
    if (isScrubbed(id) && !(sameFile && kind !== "call")) return false;
    // A request holds its own reply only if it was logged after the client had appended the reply to its messages.
    if (reply.producer === seen.request && !(kind === "signature" && this.sameContent)) return false;
    const isIssued = looksIssued(kind, id);
    if (!isIssued && this.hasReplyStartedLater()) return false;
    if (this.yieldsToWaitingRequest(isIssued)) return false;
    return kind === "call" ? this.matchesByCallId(isIssued) : this.matchesBySignature(isIssued);
  }

  /** Whether the two are alike enough where no id decides. The arguments have the replies with the turn's text and content. */
  matchesByContent(withText: RepliesWithMark | undefined, withContent: RepliesWithMark | undefined): boolean {
    const { reply, seen, sameFile, sameLineage, sameContent } = this;
    const logged = reply.marks;
    const replayed = seen.marks;
    if (reply.producer === seen.request || !mayShareSession(reply.source, seen.request)) return false;
    if (this.haveConflictingSignatures() || this.hasBetterWaitingRequest()) return false;
    const isNear = sameFile || sameLineage;
    if (!isNear && (!this.mayCrossFiles() || this.isOfAnotherLineage())) return false;

    const sameText = replayed.text !== null && logged.text === replayed.text;
    if (this.sameContext) {
      // Other tool call ids mean another reply, unless all else fits: some clients replace the ids with their own.
      if (areDisjoint(logged.callIds, replayed.callIds)) return sameText && isNear && this.samePast && !seen.waitingRequest;
      const shareAnId = haveOverlap(logged.callIds, replayed.callIds) || (!reply.inferred && this.shareSignature());
      return (sameContent && logged.parts.length > 0) || sameText || (isNear && shareAnId);
    }

    const scope = sameFile ? seen.request : undefined;
    const matchesByAllContent =
      sameContent && (sameLineage || (sameFile && this.shareSignature() && withContent?.isUnique(scope) === true));
    const hasUniqueText = sameText && replayed.callIds.length === 0 && withText?.isUnique(scope) === true;
    return (matchesByAllContent || (hasUniqueText && this.matchesByTextAlone())) && !seen.isReplayedEarlier(reply);
  }

  /** The score for choosing among several replies that match, the most important merit first. */
  listMerits(): (number | boolean)[] {
    const { reply, seen, layout } = this;
    return [
      reply.producer !== null,
      this.isReplyEarlier(),
      mayShareSession(reply.source, seen.request),
      this.sameLineage,
      this.sameContext || this.sameContent,
      this.sameFile,
      this.samePast,
      this.sameContent,
      reply.after === seen.previousReply,
      scoreSetupSimilarity(reply.source, seen.request),
      !reply.continued,
      layout.getRank(reply.source),
    ];
  }

  private matchesBySignature(isIssued: boolean): boolean {
    const { reply, seen, sameFile, sameLineage, sameContext, sameContent } = this;
    if (isIssued && (sameFile || sameLineage || sameContext)) return true;
    const sharesMore = this.shareContentOrCallId();
    if (isIssued) {
      // Tests copy one real block into histories that they make up, so far from its context even a real signature can mislead.
      const looksCopied = areDisjoint(reply.marks.callIds, seen.marks.callIds) || this.layout.isContinuedInOwnFile(reply.source);
      return sharesMore || !looksCopied;
    }
    if (sameFile || sameLineage) return sameContext || sharesMore || (sameLineage && !(reply.inferred && this.isMereRepeat()));
    return this.mayCrossFiles() && (sameContext ? sharesMore : sameContent && this.mayBeSequel());
  }

  private matchesByCallId(isIssued: boolean): boolean {
    const { reply, seen, sameFile, sameContext, sameContent } = this;
    if (this.sameLineage) return true;
    if (this.haveConflictingSignatures()) {
      // The same call id with another signature means that the signature was damaged, unless another run made up the same id.
      if (seen.waitingRequest || !(sameContext || sameContent)) return false;
      return reply.inferred ? isIssued && sameContent : sameFile || (isIssued && !wasAccepted(seen.request));
    }
    if (sameFile) return isIssued || sameContext || this.shareContent();

    // From here on, the reply is in another file.
    if (isIssued ? this.hasReplyStartedLater() : !this.mayCrossFiles()) return false;
    if (sameContext) return isIssued || this.shareContent() || this.shareSignature();
    if (!sameContent) return false;
    return isIssued ? reply.inferred || !this.layout.isContinuedInOwnFile(reply.source) : this.mayBeSequel();
  }

  /** Equal text with no context counts if the text is long and nothing speaks against the match. */
  private matchesByTextAlone(): boolean {
    const { reply, seen } = this;
    const length = sumBy(seen.marks.textBlocks, (content) => asString(asObject(content.read()).text)?.length ?? 0);
    if (!reply.producer || length < DISTINCTIVE_TEXT_LENGTH || !this.isReplyEarlier()) return false;
    if (this.sameFile || this.sameLineage || hasSameSessionId(reply.producer, seen.request)) return true;
    return (measureMsBetween(reply.producer, seen.request) ?? Infinity) <= SEQUEL_MS && this.mayBeSequel();
  }

  /** Without an issued id, two files stay apart if the reply is continued in its own file and the request's has its own start. */
  private mayCrossFiles(): boolean {
    const { reply, seen, layout } = this;
    if (this.hasReplyStartedLater()) return false;
    return (
      layout.mayResume(reply.source, seen.request) || (reply.producer !== null && !layout.isContinuedInOwnFile(reply.producer))
    );
  }

  /** With another past and no issued id, one file can follow another only if it starts where the other leaves off. */
  private mayBeSequel(): boolean {
    const { reply, seen, layout } = this;
    return reply.producer !== null && layout.isFirstInFile(seen.request) && !layout.isContinuedInOwnFile(reply.producer);
  }

  /** Whether an earlier turn of the request already replays this reply, and this turn has no other signature. */
  private isMereRepeat(): boolean {
    const { reply, seen } = this;
    return (
      seen.marks.signatures.every((signature) => reply.marks.signatures.includes(signature)) && seen.isReplayedEarlier(reply)
    );
  }

  /**
   * Whether the turn is the unlogged reply of the waiting request, although it has this reply's id. A mock gives one id to reply
   * after reply, and in a log without replies a waiting request is the only sign of that.
   */
  private yieldsToWaitingRequest(isIssued: boolean): boolean {
    const { reply, seen, layout, sameContext } = this;
    if (!seen.waitingRequest || !this.hasBetterWaitingRequest()) return false;
    if (this.sameLineage) return this.isMereRepeat();
    if (!this.sameFile && isInSameFile(seen.waitingRequest, seen.request)) {
      // The request's own file wins, except in a rotated log whose new file happens to hold another run with the same opening.
      const isRotatedLog = isIssued && this.samePast && !layout.isContinuedInOwnFile(reply.source);
      return !isRotatedLog;
    }
    if (isIssued) return !this.shareContentOrCallId() && (!sameContext || areDisjoint(reply.marks.callIds, seen.marks.callIds));
    // A waiting request that was sent before the reply was first replayed is a retry of its producer. A later one is another run.
    const firstReplayRank = layout.getRank(reply.firstReplay?.exchange ?? seen.request);
    const isRetry = layout.getRank(seen.waitingRequest) < firstReplayRank;
    return !(isRetry && this.sameContent && sameContext && this.shareSignature() && this.isReplyEarlier());
  }

  /** Whether a request that is waiting for its reply explains the turn better than this reply does. */
  private hasBetterWaitingRequest(): boolean {
    const { reply, seen } = this;
    if (!seen.waitingRequest || seen.waitingRequest === reply.producer) return false;
    if (this.sameLineage) return !this.sameContext;
    if (reply.inferred || reply.continued || !this.samePast || !this.isReplyEarlier()) return true;
    return !this.sameFile && isInSameFile(seen.waitingRequest, seen.request);
  }

  /** Different signatures mean different replies, unless the replayed signature may be a damaged copy of the logged one. */
  private haveConflictingSignatures(): boolean {
    const { reply, seen } = this;
    const logged = reply.marks.signatures;
    const replayed = seen.marks.signatures;
    if (!areDisjoint(logged, replayed) || seen.request.error?.kind === "signature_invalid") return false;
    // The API accepts no damaged signature. If it did not accept this request, a turn in exactly the reply's place is that reply.
    if (this.sameFile && this.sameContext && !reply.inferred && !seen.waitingRequest && !wasAccepted(seen.request)) return false;
    return !replayed.some((copy) => logged.some((original) => isDamagedCopy(copy, original)));
  }

  private isOfAnotherLineage(): boolean {
    return this.seen.lineage !== undefined && !this.sameLineage;
  }

  private shareSignature(): boolean {
    return haveOverlap(this.reply.marks.signatures, this.seen.marks.signatures);
  }

  /** Whether the two have at least one block in common, thinking aside, or both have nothing but thinking. */
  private shareContent(): boolean {
    return this.sameContent || haveOverlap(this.reply.marks.parts, this.seen.marks.parts);
  }

  private shareContentOrCallId(): boolean {
    return this.shareContent() || this.seen.marks.callIds.some((id) => !isScrubbed(id) && this.reply.marks.callIds.includes(id));
  }

  /** By the log's order, which every request has. */
  private isReplyEarlier(): boolean {
    return this.layout.getRank(this.reply.source) < this.layout.getRank(this.seen.request);
  }

  /** By the clock, so false if either request has no time. */
  private hasReplyStartedLater(): boolean {
    return (measureMsBetween(this.reply.source, this.seen.request) ?? 0) < 0;
  }
}

function wasAccepted({ logged, kind }: Exchange): boolean {
  return logged.response !== null && kind !== "error";
}
