import type { Exchange } from "../read/exchange";
import { EditedTurnCache, type TurnRef } from "../read/history/turns";
import { looksIssued } from "../read/ids";
import type { ReplayedTurn } from "./evidence";
import type { Layout } from "./layout";
import type { Recognised, Replay, Reply } from "./reply";
import type { ReplyIndex } from "./reply-index";

interface SettledReplay {
  replay: Replay;
  /** The entry is valid wherever the turn follows this reply. */
  previousReply: Reply | undefined;
}

/**
 * Caches which replies a turn replays, across edits. A lineage that edits its first message on every request resends the same
 * turns behind a new beginning each time. Without this cache, each turn would be resolved and stored again for each request.
 */
export class SettledReplays extends EditedTurnCache<Exchange, SettledReplay> {
  constructor(
    private readonly layout: Layout,
    private readonly index: ReplyIndex,
  ) {
    super();
  }

  /** Stores the replay, unless the turn already has an entry or the replay could come out differently after another edit. */
  offer(ref: TurnRef, replay: Replay, seen: ReplayedTurn): void {
    if (!this.get(ref) && this.isSettled(replay, seen)) this.set(ref, { replay, previousReply: seen.previousReply });
  }

  /** Whether the replay rests only on evidence that neither other earlier messages nor a later request could change. */
  private isSettled({ replies, blocks }: Replay, { turn, lineage, waitingRequest }: ReplayedTurn): boolean {
    const isCertain = ({ reply, reason }: Recognised): boolean =>
      reply.firstReplay?.turn !== turn &&
      this.layout.getLineage(reply.source) === lineage &&
      (reason !== "reply_content" || (!reply.inferred && this.index.hasUniqueText(reply)));
    const isIntact = ({ placed: { thinking }, block, damaged }: Replay["blocks"][number]): boolean =>
      !damaged &&
      (!thinking.signed || looksIssued("signature", thinking.signature)) &&
      replies.some(({ reply }) => reply === block.reply);
    return !waitingRequest && replies.length > 0 && replies.every(isCertain) && blocks.every(isIntact);
  }
}
