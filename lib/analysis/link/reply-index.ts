import { asObject, asString } from "@/lib/model/json";
import { remembered, sumOf } from "@/lib/model/maps";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import { type Block, marksOf, type Reply, type ReplyMarks } from "./reply";

/** Shorter text ("Done.") is said in many conversations, and identifies a reply only together with its context. */
const DISTINCTIVE_TEXT_LENGTH = 24;

/** Only so many of the requests that share a mark are weighed, which keeps a log of identical openings linear. */
const CANDIDATES = 50;

export function sameSession(a: Exchange, b: Exchange): boolean {
  return a.logged.sessionHint === null || b.logged.sessionHint === null || a.logged.sessionHint === b.logged.sessionHint;
}

/** How alike two requests' settings are. It only ever chooses between candidates that other evidence found. */
export function likeness(a: Exchange, b: Exchange): number {
  return Number(a.system.hash === b.system.hash) * 2 + Number(a.tools.hash === b.tools.hash) * 2 + Number(a.model === b.model);
}

/** The last of the best. */
export function best<Candidate>(candidates: Candidate[], score: (candidate: Candidate) => number): Candidate | undefined {
  return candidates
    .slice(-CANDIDATES)
    .reduce<Candidate | undefined>((top, next) => (top && score(top) > score(next) ? top : next), undefined);
}

/** Finds the replies that an assistant turn replays. */
export class ReplyIndex {
  private readonly blocks = new Map<string, Block[]>();
  private readonly replies = new Map<string, Reply[]>();

  /** `order` is each request's place in time. */
  constructor(private readonly order: Map<Exchange, number>) {}

  add(reply: Reply, marks: ReplyMarks): void {
    this.addBlocks(reply);
    for (const id of marks.callIds) this.file(`call ${id}`, reply);
    for (const signature of marks.compactionSignatures) this.file(`compaction ${signature}`, reply);
    if (marks.text === null) return;
    this.file(`text ${marks.text}`, reply);
    this.file(`text ${marks.text} at ${hashUpTo(reply.turn.from.end)}`, reply);
  }

  addBlocks(reply: Reply): void {
    for (const block of reply.blocks) {
      const { thinking } = block.origin;
      if (thinking.signed) remembered(this.blocks, thinking.signature, () => []).push(block);
    }
  }

  /** Lets a reply be recognised by its text together with the reply before it, whatever else was edited. */
  addSuccession(previous: Reply, reply: Reply): void {
    const { text } = marksOf(reply.turn.messages);
    if (text !== null && previous.producer) this.file(`text ${text} after ${previous.producer.logged.key}`, reply);
  }

  /** One signature has several origins only where a cache or a mock served the same reply twice. */
  blockOf(signature: string, turn: AssistantTurn, by: Exchange): Block | undefined {
    return best(this.blocks.get(signature) ?? [], (block) => this.fit(block.reply, turn, by));
  }

  compactionRequest(signature: string): Exchange | null {
    return this.replies.get(`compaction ${signature}`)?.[0]?.producer ?? null;
  }

  find(turn: AssistantTurn, previous: Reply | undefined, by: Exchange): { reply: Reply; reason: LinkReason }[] {
    const marks = marksOf(turn.messages);
    const found = new Map<Reply, LinkReason>();
    const take = (candidates: Reply[], reason: LinkReason): void => {
      if (candidates.some((reply) => found.has(reply))) return;
      const reply = best(candidates, (candidate) => this.fit(candidate, turn, by));
      if (reply) found.set(reply, reason);
    };
    const others = (key: string): Reply[] => (this.replies.get(key) ?? []).filter((reply) => reply.producer !== by);

    for (const signature of marks.compactionSignatures) take(others(`compaction ${signature}`), "compaction_signature");
    const compactions = found.size;
    for (const signature of marks.signatures) {
      const reply = this.blockOf(signature, turn, by)?.reply;
      if (reply) found.set(reply, reply.inferred ? "shared_signature" : "signature");
    }
    for (const id of marks.callIds) take(others(`call ${id}`), "tool_call_id");

    if (found.size === compactions && marks.text !== null) {
      // A reply that made other tool calls is another reply, whatever it said beside them.
      const possible = (key: string): Reply[] =>
        others(key).filter(
          (reply) =>
            (!reply.producer || sameSession(reply.producer, by)) &&
            (marks.callIds.length === 0 || key.includes(" at ") || marksOf(reply.turn.messages).callIds.length === 0),
        );
      const inContext = [`at ${hashUpTo(turn.from.end)}`, `after ${previous?.producer?.logged.key}`]
        .map((context) => possible(`text ${marks.text} ${context}`))
        .find((candidates) => candidates.length > 0);
      take(inContext ?? this.byTextAlone(marks, by), "reply_content");
    }
    return [...found].map(([reply, reason]) => ({ reply, reason }));
  }

  /** Text with no context counts if it is long, only one earlier reply has it, and nothing speaks against it. */
  private byTextAlone(marks: ReplyMarks, by: Exchange): Reply[] {
    const [reply, ...more] = this.replies.get(`text ${marks.text}`)?.slice(0, 2) ?? [];
    if (!reply?.producer || more.length > 0 || marks.callIds.length > 0) return [];
    const length = sumOf(marks.textBlocks, (content) => asString(asObject(content.read()).text)?.length ?? 0);
    return length >= DISTINCTIVE_TEXT_LENGTH && this.isEarlier(reply.producer, by) && sameSession(reply.producer, by)
      ? [reply]
      : [];
  }

  private fit({ producer, turn: produced, firstReplay }: Reply, turn: AssistantTurn, by: Exchange): number {
    if (!producer) return 0;
    const samePast = hashUpTo(produced.from.end) === hashUpTo(turn.from.end);
    return (
      Number(this.isEarlier(producer, by)) * 64 +
      Number(sameSession(producer, by)) * 32 +
      Number(samePast) * 16 +
      likeness(producer, by) * 2 +
      Number(!firstReplay)
    );
  }

  private isEarlier(a: Exchange, b: Exchange): boolean {
    return (this.order.get(a) ?? 0) < (this.order.get(b) ?? 0);
  }

  private file(key: string, reply: Reply): void {
    remembered(this.replies, key, () => []).push(reply);
  }
}
