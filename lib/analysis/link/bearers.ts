import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import { fileOf, type Layout } from "./layout";
import type { Reply } from "./reply";

/** Only so many of the replies that share a mark are weighed at a time, which keeps a log of identical replies linear. */
const WEIGHED = 32;

/** Replies in order of time, and whether they are more than one reply served again and again. */
class Group {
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
      if (reply && layout.placeOf(reply.source) < place) low = middle + 1;
      else high = middle;
    }
    return this.replies.slice(Math.max(0, low - WEIGHED), low + 2);
  }
}

/** The replies that bear one mark. Nearly always there is one. */
export class Bearers {
  private readonly everywhere = new Group();
  /** By file, by past, and by both. Made with the second reply. */
  private groups: Map<string, Group> | undefined;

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
    if (this.all.length <= WEIGHED) return this.all;
    const groups = [this.everywhere, ...groupKeys(turn, by).flatMap((key) => this.groups?.get(key) ?? [])];
    return [...new Set(groups.flatMap((group) => group.around(this.layout.placeOf(by), this.layout)))];
  }

  private file(reply: Reply): void {
    this.groups ??= new Map();
    for (const key of groupKeys(reply.turn, reply.source)) remembered(this.groups, key, () => new Group()).add(reply);
  }
}

function groupKeys(turn: AssistantTurn, exchange: Exchange): string[] {
  const [file, past] = [fileOf(exchange), `\0${hashUpTo(turn.from.end)}`];
  return [file, past, file + past];
}
