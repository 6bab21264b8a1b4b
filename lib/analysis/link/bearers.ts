import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import { fileOf, type Layout } from "./layout";
import type { Reply } from "./reply";

/** Only so many of the replies that share a mark are weighed at a time, which keeps a log of identical replies linear. */
const MAX_CANDIDATES = 32;

/** Replies in order of time, and whether they are more than one reply served again and again. */
class ReplyGroup {
  readonly replies: Reply[] = [];
  mixed = false;

  add(reply: Reply): void {
    this.mixed ||= (this.replies[0] ?? reply).marks.whole !== reply.marks.whole;
    this.replies.push(reply);
  }

  /** Those just before a place in time, and a few after it. */
  around(place: number, layout: Layout): Reply[] {
    let [low, high] = [0, this.replies.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const reply = this.replies[middle];
      if (reply && layout.getRank(reply.source) < place) low = middle + 1;
      else high = middle;
    }
    return this.replies.slice(Math.max(0, low - MAX_CANDIDATES), low + 2);
  }
}

/** The replies that bear one mark. Nearly always there is one. */
export class RepliesWithMark {
  private readonly everywhere = new ReplyGroup();
  /** By file, by past, and by both. Made with the second reply. */
  private groups: Map<string, ReplyGroup> | undefined;

  constructor(private readonly layout: Layout) {}

  get all(): Reply[] {
    return this.everywhere.replies;
  }

  add(reply: Reply): void {
    const [first] = this.all;
    if (first === reply || this.all.at(-1) === reply) return;
    if (first && !this.groups) this.file(first);
    if (first) this.file(reply);
    this.everywhere.add(reply);
  }

  /** Whether the mark stands for different replies: anywhere, or in the file of this request. */
  isMixed(within?: Exchange): boolean {
    return this.everywhere.mixed && (!within || (this.groups?.get(fileOf(within))?.mixed ?? false));
  }

  /** Whether just one reply bears it: anywhere, or in the file of this request. */
  isSole(within?: Exchange): boolean {
    return this.all.length === 1 || (within !== undefined && this.groups?.get(fileOf(within))?.replies.length === 1);
  }

  /** The ones worth weighing for this turn of this request. */
  candidates(turn: AssistantTurn, by: Exchange): Reply[] {
    if (this.all.length <= MAX_CANDIDATES) return this.all;
    const groups = [this.everywhere, ...listGroupKeys(turn, by).flatMap((key) => this.groups?.get(key) ?? [])];
    return [...new Set(groups.flatMap((group) => group.around(this.layout.getRank(by), this.layout)))];
  }

  private file(reply: Reply): void {
    this.groups ??= new Map();
    for (const key of listGroupKeys(reply.turn, reply.source)) remembered(this.groups, key, () => new ReplyGroup()).add(reply);
  }
}

function listGroupKeys(turn: AssistantTurn, exchange: Exchange): string[] {
  const [file, past] = [fileOf(exchange), `\0${hashUpTo(turn.from.end)}`];
  return [file, past, file + past];
}
