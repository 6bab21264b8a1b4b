import type { Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import type { HistoryHash } from "../read/history/hash";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import type { Message } from "../read/message";
import type { ReplayedTurn } from "./evidence";
import { isInSameFile, type Layout, mayShareSession } from "./layout";
import type { ReplyMarks } from "./marks";
import { pickBest } from "./pick-best";
import { RepliesWithMark } from "./replies-with-mark";
import type { Reply } from "./reply";
import type { ReplyIndex } from "./reply-index";
import { listPhrases, quotesWholeText, sharesWords } from "./reply-words";

/** The result of looking for an unrecognised turn by its words. */
export interface Resemblance {
  /** The replies that the turn surely replays, oldest first. */
  replies: Reply[];
  /** If there are none, a reply that the turn seems to be. The two are not linked, and the report shows a doubt. */
  likely?: Reply;
}

const NONE: Resemblance = { replies: [] };
/** At most this many replies of one tool loop are searched for a turn that holds several of them. */
const MAX_JOINED = 200;

/**
 * The hash of the history before a turn. Also that of a tool result right before it, which still marks the position after an
 * edit.
 */
function listPositionKeys({ from: { end } }: AssistantTurn): (HistoryHash | string)[] {
  return end?.content.callId ? [getHistoryHash(end), end.content.hash] : [getHistoryHash(end)];
}

/** The reply as it was logged or, if it was not, as it was first replayed. */
const getReplyMessages = ({ source, turn, inferred }: Reply): Message[] =>
  source.reply && !inferred ? [source.reply] : turn.messages;

/**
 * Pairs each text of a turn with the content that it answers. "Yes." identifies nothing, but "Yes." to the same question does.
 */
function listAnswerKeys({ from: { end } }: AssistantTurn, { textBlocks }: ReplyMarks): string[] {
  return end ? textBlocks.map(({ hash }) => `${end.content.hash} ${hash}`) : [];
}

/** The keys that a rewritten turn and the reply that it replays may still have in common. */
export function listResemblanceKeys(turn: AssistantTurn, messages: Message[], marks: ReplyMarks): (HistoryHash | string)[] {
  return [...listPositionKeys(turn), ...listPhrases(messages), ...listAnswerKeys(turn, marks)];
}

/**
 * The last resort for a turn that no signature, id or equal text identifies. Few logs have such a turn, so the index is built
 * lazily.
 */
export class RewrittenReplies {
  private unindexed: Reply[] = [];
  /** By `listResemblanceKeys`. */
  private readonly repliesByKey = new Map<HistoryHash | string, RepliesWithMark>();
  /**
   * For each unrecognised content, the rank of the first request that sent it. Only earlier replies can be its origin, which
   * keeps a few-shot example from being matched to the replies that imitate it.
   */
  private readonly firstRanks = new Map<Hash, number>();

  constructor(
    private readonly layout: Layout,
    private readonly index: ReplyIndex,
  ) {}

  add(reply: Reply): void {
    this.unindexed.push(reply);
  }

  find(seen: ReplayedTurn): Resemblance {
    const { turn, marks, request, lineage } = seen;
    // A signature already says which reply a turn is, even an unlogged reply. A turn at the very end of a request is a prefill.
    if (marks.signatures.length > 0 || turn.from.length + turn.messages.length === request.history.length) return NONE;
    this.indexNewReplies();
    if (this.repliesByKey.size === 0) return NONE;

    const { layout } = this;
    const isOfLineage = ({ source }: Reply): boolean => layout.getLineage(source) === lineage;
    const isNear = (reply: Reply): boolean => isInSameFile(reply.source, request) || isOfLineage(reply);
    const mayBeInEarlierFile = ({ source }: Reply): boolean =>
      lineage === undefined && (layout.mayResume(source, request) || !layout.isContinuedInOwnFile(source));
    const isWithinReach = (reply: Reply): boolean => isNear(reply) || mayBeInEarlierFile(reply);
    const pickNearest = (replies: Reply[]): Reply | undefined =>
      pickBest(replies, (reply) => [isOfLineage(reply), isNear(reply), layout.getRank(reply.source)]);

    // First choice: replies that belong at the turn's position and share some words with it. The replies of one tool loop often
    // open alike, so the turn needs a text block for each. A turn that still has a tool call holds only one reply.
    const answersSameMessage = (reply: Reply): boolean => reply.turn.from.end?.content.hash === turn.from.end?.content.hash;
    const successors = this.index.listSuccessors(seen.previousReply).filter(answersSameMessage);
    const inPosition = this.lookUp(seen, listPositionKeys(turn), successors);
    const maxReplies = marks.callIds.length > 0 ? 1 : Math.max(1, marks.textBlocks.length);
    const sharesWordsWithTurn = (reply: Reply): boolean => sharesWords(getReplyMessages(reply), turn.messages);
    const loops = inPosition
      .filter(isWithinReach)
      .map((first) => this.listToolLoop(first, seen).filter(sharesWordsWithTurn).slice(0, maxReplies));
    const nearestEnd = pickNearest(loops.flatMap((loop) => loop.slice(-1)));
    const nearestLoop = nearestEnd && loops.find((loop) => loop.at(-1) === nearestEnd);
    if (nearestLoop) return { replies: nearestLoop };

    // Second choice: the one reply, at any position, that the turn quotes in full. A turn with tool calls would be another reply.
    const byPhrase = this.lookUp(seen, listPhrases(turn.messages), []);
    const isQuoted = (reply: Reply): boolean => quotesWholeText(getReplyMessages(reply), turn.messages);
    const quoted = marks.callIds.length === 0 ? byPhrase.filter(isQuoted) : [];
    if (quoted.length === 1 && quoted.every(isWithinReach)) return { replies: quoted };

    // Otherwise there is no link. A resemblance matters only if the reply had thinking that may have been lost.
    const sameAnswer = this.lookUp(seen, listAnswerKeys(turn, marks), []);
    const resembling = [...byPhrase, ...inPosition.filter(isNear), ...sameAnswer.filter(isNear)];
    return { replies: [], likely: pickNearest(resembling.filter(({ blocks }) => blocks.length > 0)) };
  }

  /**
   * The replies of the tool loop that starts with `first`. If a client prunes the calls and results, these all become one turn.
   */
  private listToolLoop(first: Reply, { request }: ReplayedTurn): Reply[] {
    const continuesLoop = ({ source }: Reply): boolean =>
      !source.history.afterInput && this.layout.getRank(source) < this.layout.getRank(request);
    const loop: Reply[] = [];
    let reply: Reply | undefined = first;
    while (reply && loop.length < MAX_JOINED) {
      loop.push(reply);
      reply = this.index.listSuccessors(reply).findLast(continuesLoop);
    }
    return loop;
  }

  /** The replies under these keys, and `extra`, without those that the turn cannot be. */
  private lookUp(
    { turn, marks, request, isReplayedEarlier }: ReplayedTurn,
    keys: (HistoryHash | string)[],
    extra: Reply[],
  ): Reply[] {
    const firstRank = getOrCreate(this.firstRanks, marks.content, () => this.layout.getRank(request));
    const indexed = keys.flatMap((key) => this.repliesByKey.get(key)?.listCandidates(turn, request) ?? []);
    return [...new Set([...indexed, ...extra])].filter(
      (reply) =>
        this.layout.getRank(reply.source) < firstRank && mayShareSession(reply.source, request) && !isReplayedEarlier(reply),
    );
  }

  private indexNewReplies(): void {
    for (const reply of this.unindexed) {
      for (const key of listResemblanceKeys(reply.turn, getReplyMessages(reply), reply.marks))
        getOrCreate(this.repliesByKey, key, () => new RepliesWithMark(this.layout)).add(reply);
    }
    this.unindexed = [];
  }
}
