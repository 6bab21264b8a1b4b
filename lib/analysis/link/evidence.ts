import { asObject, asString } from "@/lib/base/json";
import { sumOf } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import { areDisjoint, haveOverlap, type IdKind, isScrubbed, looksIssued } from "../read/ids";
import type { RepliesWithMark } from "./bearers";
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
import type { Reply } from "./reply";

/** Shorter text ("Done.") is said in many conversations, and identifies a reply only together with its context. */
const DISTINCTIVE_TEXT_LENGTH = 24;

/** Text with no context joins two files only if the second goes on this soon. */
const SEQUEL_MS = 60 * 60_000;

/** An assistant turn in a request, whose reply is sought. */
export interface ReplayedTurn {
  turn: AssistantTurn;
  marks: ReplyMarks;
  request: Exchange;
  /** The line that the request belongs to, and the reply before this turn, once they are known. */
  lineage: Exchange | undefined;
  previousReply: Reply | undefined;
  /** A request that ends where the turn begins, and whose reply neither the log nor another turn has shown. */
  waitingRequest: Exchange | undefined;
  /** Whether an earlier turn of the request replays this reply. */
  isReplayedEarlier(reply: Reply): boolean;
}

/** What speaks for and against one reply being the one that a turn replays. */
export class ReplayEvidence {
  private readonly ownFile: boolean;
  private readonly ownLine: boolean;
  private readonly samePast: boolean;
  /** It has the same past, or comes after the same reply whatever else was edited. */
  private readonly inContext: boolean;
  private readonly sameContent: boolean;

  constructor(
    readonly reply: Reply,
    private readonly seen: ReplayedTurn,
    private readonly layout: Layout,
  ) {
    this.ownFile = isInSameFile(reply.source, seen.request);
    this.ownLine = layout.getLineage(reply.source) === seen.lineage;
    this.samePast = hashUpTo(reply.turn.from.end) === hashUpTo(seen.turn.from.end);
    this.inContext = this.samePast || (reply.after !== undefined && reply.after === seen.previousReply);
    this.sameContent = reply.marks.content === seen.marks.content;
  }

  /** Whether this id, which both bear, is enough. Only in its own file does a scrubbed signature still stand for one block. */
  matchesById(kind: IdKind, id: string, bearers: RepliesWithMark): boolean {
    const { reply, seen, ownFile } = this;
    if (bearers.isMixed(ownFile ? seen.request : undefined) || mixesRealAndSynthetic(reply.source, seen.request)) return false;
    if (isScrubbed(id) && !(ownFile && kind !== "call")) return false;
    // A request holds its own reply only where it was logged after its messages had been appended to.
    if (reply.producer === seen.request && !(kind === "signature" && this.sameContent)) return false;
    const issued = looksIssued(kind, id);
    if (!issued && this.startedLater()) return false;
    if (this.yieldsToWaiting(issued)) return false;
    return kind === "call" ? this.holdsByCall(issued) : this.holdsBySignature(issued);
  }

  /** Whether the two are alike enough where no id tells. `text` has the replies with the turn's text. */
  matchesByContent(text: RepliesWithMark | undefined, content: RepliesWithMark | undefined): boolean {
    const { reply, seen, ownFile, ownLine, inContext, sameContent } = this;
    const [logged, replayed] = [reply.marks, seen.marks];
    if (reply.producer === seen.request || !mayShareSession(reply.source, seen.request)) return false;
    if (this.signaturesDisagree() || this.hasRival()) return false;
    const near = ownFile || ownLine;
    if (!near && (!this.mayCrossFiles() || this.isOfAnotherLine())) return false;

    const otherCalls = areDisjoint(logged.callIds, replayed.callIds);
    const sameText = replayed.text !== null && logged.text === replayed.text;
    if (inContext) {
      // A reply that made other tool calls is another reply, unless all else fits: some clients give calls ids of their own.
      if (otherCalls) return sameText && near && this.samePast && !seen.waitingRequest;
      const shareAnId = haveOverlap(logged.callIds, replayed.callIds) || (!reply.inferred && this.shareSignature());
      return (sameContent && logged.parts.length > 0) || sameText || (near && shareAnId);
    }
    const scope = ownFile ? seen.request : undefined;
    const byWhole = sameContent && (ownLine || (ownFile && this.shareSignature() && content?.isSole(scope) === true));
    const byText = sameText && replayed.callIds.length === 0 && text?.isSole(scope) === true;
    return (byWhole || (byText && this.holdsByTextAlone())) && !seen.isReplayedEarlier(reply);
  }

  /** For choosing among replies that hold. */
  listMerits(): (number | boolean)[] {
    const { reply, seen, layout } = this;
    return [
      reply.producer !== null,
      this.isEarlier(),
      mayShareSession(reply.source, seen.request),
      this.ownLine,
      this.inContext || this.sameContent,
      this.ownFile,
      this.samePast,
      this.sameContent,
      reply.after === seen.previousReply,
      scoreSetupSimilarity(reply.source, seen.request),
      !reply.continued,
      layout.getRank(reply.source),
    ];
  }

  private holdsBySignature(issued: boolean): boolean {
    const { reply, seen, ownFile, ownLine, inContext, sameContent } = this;
    if (issued && (ownFile || ownLine || inContext)) return true;
    const shared = this.sharePart();
    // Tests copy one block into histories that they make up.
    if (issued)
      return shared || !(areDisjoint(reply.marks.callIds, seen.marks.callIds) || this.layout.isContinuedInOwnFile(reply.source));
    if (ownFile || ownLine) return inContext || shared || (ownLine && !(reply.inferred && this.isOnlyRepeated()));
    return this.mayCrossFiles() && (inContext ? shared : sameContent && this.mayBeSequel());
  }

  private holdsByCall(issued: boolean): boolean {
    const { reply, seen, ownFile, ownLine, inContext, sameContent } = this;
    if (ownLine) return true;
    if (this.signaturesDisagree()) {
      // The id says that the signature was damaged, unless another run may have made up the same id.
      if (seen.waitingRequest || !(inContext || sameContent)) return false;
      return reply.inferred ? issued && sameContent : ownFile || (issued && !wasAccepted(seen.request));
    }
    if (ownFile) return issued || inContext || this.shareContent();
    if (issued ? this.startedLater() : !this.mayCrossFiles()) return false;
    if (inContext) return issued || this.shareContent() || this.shareSignature();
    return sameContent && (issued ? reply.inferred || !this.layout.isContinuedInOwnFile(reply.source) : this.mayBeSequel());
  }

  /** Text with no context counts if it is long, and nothing speaks against it. */
  private holdsByTextAlone(): boolean {
    const { reply, seen } = this;
    const length = sumOf(seen.marks.textBlocks, (content) => asString(asObject(content.read()).text)?.length ?? 0);
    if (!reply.producer || length < DISTINCTIVE_TEXT_LENGTH || !this.isEarlier()) return false;
    if (this.ownFile || this.ownLine || hasSameSessionId(reply.producer, seen.request)) return true;
    return (measureMsBetween(reply.producer, seen.request) ?? Infinity) <= SEQUEL_MS && this.mayBeSequel();
  }

  /** Without an issued id, two files that each have their own start and their own sequel stay apart. */
  private mayCrossFiles(): boolean {
    const { reply, seen, layout } = this;
    if (this.startedLater()) return false;
    return (
      layout.mayResume(reply.source, seen.request) || (reply.producer !== null && !layout.isContinuedInOwnFile(reply.producer))
    );
  }

  /** With another past and no issued id, one file can follow another only if it starts where that one leaves off. */
  private mayBeSequel(): boolean {
    const { reply, seen, layout } = this;
    return reply.producer !== null && layout.isFirstInFile(seen.request) && !layout.isContinuedInOwnFile(reply.producer);
  }

  /** An earlier turn of the request replays this reply, and this turn has no signature besides. */
  private isOnlyRepeated(): boolean {
    const { reply, seen } = this;
    return (
      seen.marks.signatures.every((signature) => reply.marks.signatures.includes(signature)) && seen.isReplayedEarlier(reply)
    );
  }

  /** A stub gives one id to reply after reply. Where replies are not logged, only a request that waits for its own shows that. */
  private yieldsToWaiting(issued: boolean): boolean {
    const { reply, seen, ownFile, inContext, sameContent } = this;
    if (!seen.waitingRequest || !this.hasRival()) return false;
    if (this.ownLine) return this.isOnlyRepeated();
    if (!ownFile && isInSameFile(seen.waitingRequest, seen.request)) {
      // The one exception is a rotated log, whose new file has another run's opening.
      return !(issued && this.samePast && !this.layout.isContinuedInOwnFile(reply.source));
    }
    if (issued) return !this.sharePart() && (!inContext || areDisjoint(reply.marks.callIds, seen.marks.callIds));
    // One that was sent before the reply first came back is a repeat of its producer. A later one is another run.
    const shownAt = this.layout.getRank(reply.firstReplay?.exchange ?? seen.request);
    const isRepeat = this.layout.getRank(seen.waitingRequest) < shownAt;
    return !(isRepeat && sameContent && inContext && this.shareSignature() && this.isEarlier());
  }

  /** Whether a request that waits for its reply explains the turn better than this reply does. */
  private hasRival(): boolean {
    const { reply, seen, samePast } = this;
    if (!seen.waitingRequest || seen.waitingRequest === reply.producer) return false;
    if (this.ownLine) return !this.inContext;
    return (
      reply.inferred ||
      reply.continued ||
      !samePast ||
      !this.isEarlier() ||
      (!this.ownFile && isInSameFile(seen.waitingRequest, seen.request))
    );
  }

  /** Two signatures mean two replies, unless the replayed one is damaged. The API accepts none that is. */
  private signaturesDisagree(): boolean {
    const { reply, seen } = this;
    const [logged, replayed] = [reply.marks.signatures, seen.marks.signatures];
    if (!areDisjoint(logged, replayed) || seen.request.error?.kind === "signature_invalid") return false;
    if (this.ownFile && this.inContext && !reply.inferred && !seen.waitingRequest && !wasAccepted(seen.request)) return false;
    return !replayed.some((copy) => logged.some((original) => isDamagedCopy(copy, original)));
  }

  private isOfAnotherLine(): boolean {
    return this.seen.lineage !== undefined && !this.ownLine;
  }

  private shareSignature(): boolean {
    return haveOverlap(this.reply.marks.signatures, this.seen.marks.signatures);
  }

  private shareContent(): boolean {
    return this.sameContent || haveOverlap(this.reply.marks.parts, this.seen.marks.parts);
  }

  private sharePart(): boolean {
    return this.shareContent() || this.seen.marks.callIds.some((id) => !isScrubbed(id) && this.reply.marks.callIds.includes(id));
  }

  private isEarlier(): boolean {
    return this.layout.getRank(this.reply.source) < this.layout.getRank(this.seen.request);
  }

  private startedLater(): boolean {
    return (measureMsBetween(this.reply.source, this.seen.request) ?? 0) < 0;
  }
}

function wasAccepted({ logged, kind }: Exchange): boolean {
  return logged.response !== null && kind !== "error";
}
