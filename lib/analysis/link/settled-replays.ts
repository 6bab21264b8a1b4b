import { remembered } from "@/lib/base/maps";
import type { Exchange } from "../read/exchange";
import type { AssistantTurn, Graft } from "../read/history";
import { looksIssued } from "../read/ids";
import type { ReplayedTurn } from "./evidence";
import type { Layout } from "./layout";
import type { Recognised, Replay, Reply } from "./reply";
import type { ReplyIndex } from "./reply-index";

interface Settled {
  replay: Replay;
  /** It holds wherever the turn comes after this reply. */
  after: Reply | undefined;
}

/** A line that edits its past again and again sends the same turns in graft after graft. Each is resolved once for all. */
export class SettledReplays {
  private readonly ofLine = new Map<Exchange, Map<AssistantTurn, Settled>>();
  private readonly ofGraft = new Map<Graft, Map<AssistantTurn, Settled>>();

  constructor(
    private readonly layout: Layout,
    private readonly index: ReplyIndex,
  ) {}

  /** A graft belongs to the first line that has it. Whether that is this one. */
  claim(graft: Graft, line: Exchange): boolean {
    const own = remembered(this.ofLine, line, () => new Map<AssistantTurn, Settled>());
    return remembered(this.ofGraft, graft, () => own) === own;
  }

  of(source: AssistantTurn, graft: Graft): Settled | undefined {
    return this.ofGraft.get(graft)?.get(source);
  }

  offer(source: AssistantTurn, graft: Graft, replay: Replay, seen: ReplayedTurn): void {
    if (!this.of(source, graft) && this.isBeyondDoubt(replay, seen))
      this.ofGraft.get(graft)?.set(source, { replay, after: seen.previousReply });
  }

  /** Whether it rests on nothing that another past, or another request of the line, could change. */
  private isBeyondDoubt({ replies, blocks }: Replay, { turn, lineage: line, waitingRequest: waiting }: ReplayedTurn): boolean {
    const isKnown = ({ reply, reason }: Recognised): boolean =>
      reply.firstReplay?.turn !== turn &&
      this.layout.getLineage(reply.source) === line &&
      (reason !== "reply_content" || (!reply.inferred && this.index.hasUniqueText(reply)));
    const isSound = ({ placed: { thinking }, block, damaged }: Replay["blocks"][number]): boolean =>
      !damaged &&
      (!thinking.signed || looksIssued("signature", thinking.signature)) &&
      replies.some(({ reply }) => reply === block.reply);
    return !waiting && replies.length > 0 && replies.every(isKnown) && blocks.every(isSound);
  }
}
