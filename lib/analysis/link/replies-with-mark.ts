import { getOrCreate } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import { getFileKey, type Layout } from "./layout";
import type { Reply } from "./reply";

/**
 * At most about this many replies with one mark are considered for a turn, so that a log of identical replies takes linear time.
 */
const MAX_CANDIDATES = 32;

/** Replies in order of time. */
class ReplyGroup {
  readonly replies: Reply[] = [];
  /** Whether the replies differ, and are not just one reply that was served again and again. */
  hasDifferentReplies = false;

  add(reply: Reply): void {
    this.hasDifferentReplies ||= (this.replies[0] ?? reply).marks.whole !== reply.marks.whole;
    this.replies.push(reply);
  }

  /** The replies just before a rank in the log's order, and the first two from that rank on. */
  listAround(rank: number, layout: Layout): Reply[] {
    let low = 0;
    let high = this.replies.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      const reply = this.replies[middle];
      if (reply && layout.getRank(reply.source) < rank) low = middle + 1;
      else high = middle;
    }
    return this.replies.slice(Math.max(0, low - MAX_CANDIDATES), low + 2);
  }
}

/** The replies that have one signature, id or text. In real traffic there is nearly always just one. */
export class RepliesWithMark {
  private readonly everywhere = new ReplyGroup();
  /** The same replies by file, by the content before them, and by both. Created when the second reply is added. */
  private groups: Map<string, ReplyGroup> | undefined;

  constructor(private readonly layout: Layout) {}

  get all(): Reply[] {
    return this.everywhere.replies;
  }

  add(reply: Reply): void {
    const [first] = this.all;
    if (first === reply || this.all.at(-1) === reply) return;
    if (first && !this.groups) this.addToGroups(first);
    if (first) this.addToGroups(reply);
    this.everywhere.add(reply);
  }

  /** Whether different replies have the mark: in the file of the request `within` if that is given, and otherwise anywhere. */
  isAmbiguous(within?: Exchange): boolean {
    return (
      this.everywhere.hasDifferentReplies && (!within || (this.groups?.get(getFileKey(within))?.hasDifferentReplies ?? false))
    );
  }

  /** Whether only one reply has the mark, either in the whole log or in the file of the request `within`. */
  isUnique(within?: Exchange): boolean {
    return this.all.length === 1 || (within !== undefined && this.groups?.get(getFileKey(within))?.replies.length === 1);
  }

  /** The replies worth considering for a turn: all of them if they are few, otherwise the nearest in time within each group. */
  listCandidates(turn: AssistantTurn, request: Exchange): Reply[] {
    if (this.all.length <= MAX_CANDIDATES) return this.all;
    const groups = [this.everywhere, ...listGroupKeys(turn, request).flatMap((key) => this.groups?.get(key) ?? [])];
    const rank = this.layout.getRank(request);
    return [...new Set(groups.flatMap((group) => group.listAround(rank, this.layout)))];
  }

  private addToGroups(reply: Reply): void {
    this.groups ??= new Map();
    for (const key of listGroupKeys(reply.turn, reply.source)) getOrCreate(this.groups, key, () => new ReplyGroup()).add(reply);
  }
}

function listGroupKeys(turn: AssistantTurn, exchange: Exchange): string[] {
  const file = getFileKey(exchange);
  const past = `\0${getHistoryHash(turn.from.end)}`;
  return [file, past, file + past];
}
