import type { Hash } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { HistoryHash } from "../read/history/hash";
import type { Message } from "../read/message";
import { RepliesWithMark } from "./bearers";
import { pickBest } from "./best";
import type { ReplayedTurn } from "./evidence";
import { isInSameFile, type Layout, mayShareSession } from "./layout";
import type { ReplyMarks } from "./marks";
import { listPhrases, quotesWholeText, sharesWords } from "./remains";
import type { Reply } from "./reply";
import type { ReplyIndex } from "./reply-index";

/** What an unrecognised turn turns out to be. */
export interface Resemblance {
  /** The replies that it surely replays, oldest first. */
  replies: Reply[];
  /** Failing those, a reply that it seems to be. The two are not linked, and that is a doubt. */
  likely?: Reply;
}

const NONE: Resemblance = { replies: [] };
/** So many replies of one tool loop are searched for a turn that holds several of them. */
const MAX_JOINED = 200;

/** The history that a turn follows, and the tool result, whose id still marks the place after an earlier edit. */
function listPositionKeys({ from: { end } }: AssistantTurn): (HistoryHash | string)[] {
  return end?.content.callId ? [hashUpTo(end), end.content.hash] : [hashUpTo(end)];
}

/** As it was logged or, where it is not, as it was first replayed. */
const getReplyMessages = ({ source, turn, inferred }: Reply): Message[] =>
  source.reply && !inferred ? [source.reply] : turn.messages;

/** Each text of a turn with the message that it answers. "Yes." says nothing, but "Yes." to the same question does. */
function listAnswerKeys({ from: { end } }: AssistantTurn, { textBlocks }: ReplyMarks): string[] {
  return end ? textBlocks.map(({ hash }) => `${end.content.hash} ${hash}`) : [];
}

/** What a rewritten turn and the reply that it replays may still have in common. */
export function listResemblanceKeys(turn: AssistantTurn, messages: Message[], marks: ReplyMarks): (HistoryHash | string)[] {
  return [...listPositionKeys(turn), ...listPhrases(messages), ...listAnswerKeys(turn, marks)];
}

/** The last resort for a turn that no signature, id or equal text identifies. Few logs have one, so its index is built on demand. */
export class RewrittenReplies {
  private unindexed: Reply[] = [];
  /** By the place of a reply, by each of its phrases, and by each question and answer. */
  private readonly repliesByKey = new Map<HistoryHash | string, RepliesWithMark>();
  /** Where each such turn was first sent. An example in the prompt is older than the replies that imitate it. */
  private readonly firstRanks = new Map<Hash, number>();

  constructor(
    private readonly layout: Layout,
    private readonly index: ReplyIndex,
  ) {}

  add(reply: Reply): void {
    this.unindexed.push(reply);
  }

  find(seen: ReplayedTurn): Resemblance {
    const { turn, marks, request: by, lineage: line } = seen;
    // A signature says which reply a turn is, even an unlogged one. An assistant's message at the very end is a prefill.
    if (marks.signatures.length > 0 || turn.from.length + turn.messages.length === by.history.length) return NONE;
    this.indexNewReplies();
    if (this.repliesByKey.size === 0) return NONE;

    const { layout } = this;
    const answersSameMessage = (reply: Reply): boolean => reply.turn.from.end?.content.hash === turn.from.end?.content.hash;
    const inPlace = this.lookUp(
      seen,
      listPositionKeys(turn),
      this.index.listSuccessors(seen.previousReply).filter(answersSameMessage),
    );
    const byPhrase = this.lookUp(seen, listPhrases(turn.messages), []);
    const isOfLine = ({ source }: Reply): boolean => layout.getLineage(source) === line;
    const isNear = (reply: Reply): boolean => isInSameFile(reply.source, by) || isOfLine(reply);
    const isWithinReach = (reply: Reply): boolean =>
      isNear(reply) || (line === undefined && (layout.mayResume(reply.source, by) || !layout.isContinuedInOwnFile(reply.source)));
    const nearest = (replies: Reply[]): Reply | undefined =>
      pickBest(replies, (reply) => [isOfLine(reply), isNear(reply), layout.getRank(reply.source)]);

    // Out of its place, a turn with tool calls of its own is another reply.
    const quoted = byPhrase.filter(
      (reply) => marks.callIds.length === 0 && quotesWholeText(getReplyMessages(reply), turn.messages),
    );
    // Replies of one loop often open alike, so each needs a block of its own. A turn with a call ends at that call.
    const mostReplies = marks.callIds.length > 0 ? 1 : Math.max(1, marks.textBlocks.length);
    const hasWordsOf = (reply: Reply): boolean => sharesWords(getReplyMessages(reply), turn.messages);
    const loops = inPlace
      .filter(isWithinReach)
      .map((first) => this.listToolLoop(first, seen).filter(hasWordsOf).slice(0, mostReplies));
    const last = nearest(loops.flatMap((loop) => loop.slice(-1)));
    const replies =
      loops.find((loop) => last && loop.at(-1) === last) ?? (quoted.length === 1 ? quoted.filter(isWithinReach) : []);
    if (replies.length > 0) return { replies };
    const answeredAlike = this.lookUp(seen, listAnswerKeys(turn, marks), []);
    // Where the reply had no thinking, none can be lost.
    const likely = nearest(
      [...byPhrase, ...[...inPlace, ...answeredAlike].filter(isNear)].filter(({ blocks }) => blocks.length > 0),
    );
    return { replies, likely };
  }

  /** With their tool calls and results pruned, the replies of one loop become one turn. So each of them may be part of this turn. */
  private listToolLoop(first: Reply, { request: by }: ReplayedTurn): Reply[] {
    const continuesLoop = ({ source }: Reply): boolean =>
      !source.history.afterInput && this.layout.getRank(source) < this.layout.getRank(by);
    const loop: Reply[] = [];
    for (
      let reply: Reply | undefined = first;
      reply && loop.length < MAX_JOINED;
      reply = this.index.listSuccessors(reply).findLast(continuesLoop)
    )
      loop.push(reply);
    return loop;
  }

  private lookUp(
    { turn, marks, request: by, isReplayedEarlier: repeats }: ReplayedTurn,
    keys: (HistoryHash | string)[],
    more: Reply[],
  ): Reply[] {
    const firstPlace = remembered(this.firstRanks, marks.content, () => this.layout.getRank(by));
    const found = new Set([...keys.flatMap((key) => this.repliesByKey.get(key)?.candidates(turn, by) ?? []), ...more]);
    return [...found].filter(
      (reply) => this.layout.getRank(reply.source) < firstPlace && mayShareSession(reply.source, by) && !repeats(reply),
    );
  }

  private indexNewReplies(): void {
    for (const reply of this.unindexed) {
      for (const key of listResemblanceKeys(reply.turn, getReplyMessages(reply), reply.marks))
        remembered(this.repliesByKey, key, () => new RepliesWithMark(this.layout)).add(reply);
    }
    this.unindexed = [];
  }
}
