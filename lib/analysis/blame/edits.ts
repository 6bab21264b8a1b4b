import type { Hash } from "@/lib/base/hash";
import { groupBy, remembered, sumOf } from "@/lib/base/maps";
import type { Act, Change, EditCause } from "../diff/change";
import { diffAgainstParent, sharedPrefixes } from "../diff/parent-diff";
import type { Prefix } from "../diff/prefix";
import { textEdit } from "../diff/thinking-diff";
import type { Judgement } from "../judge/judgement";
import type { Compactions } from "../link/compaction";
import type { ParentLink } from "../link/link";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo } from "../read/history";
import type { HistoryHash } from "../read/history/hash";
import type { Findings, Occurrence } from "./findings";

/** The edited part as the later request has it. */
function hashEditedPart({ part }: Change, { exchange, end }: Prefix): Hash | HistoryHash {
  return part === "messages" ? hashUpTo(end) : exchange[part].hash;
}

/** Notes the edits of one conversation where they first show, whether or not they do harm. */
export class Edits {
  /** Blocks whose text was edited, with that edit. */
  readonly thinkingTextEdits = new Map<Block, Occurrence>();
  private readonly causeOfAct = new Map<Act, EditCause>();
  private readonly byContent = new Map<Hash, Occurrence>();
  /** Each parent's edited successors, by cause and by what the edit gave. */
  private readonly byParent = new Map<Exchange, Map<string, Occurrence[]>>();
  private readonly byRequest = new Map<Exchange, Occurrence[]>();
  private readonly turnsSeen = new Set<AssistantTurn>();

  constructor(
    private readonly findings: Findings,
    private readonly compactions: Compactions,
  ) {}

  /** A retry of an edit, or the same edit of the same parent, is no new occurrence. */
  noteEditsSinceParent(exchange: Exchange, link: ParentLink, repeats: Exchange | null): Occurrence[] {
    const between = sharedPrefixes(exchange, link);
    const changes = this.unifyCausesByAct(diffAgainstParent(exchange, link, this.compactions));
    if (changes.length === 0) return [];
    const known = remembered(this.byParent, link.parent, () => new Map<string, Occurrence[]>());
    const retried = (repeats && this.byRequest.get(repeats)) ?? [];
    const edits = [...groupBy(changes, ({ cause }) => cause)].flatMap(([cause, own]) => {
      const outcome = [cause, ...new Set(own.map((change) => hashEditedPart(change, between[1])))].join();
      return remembered(known, outcome, () => this.noteActs(cause, own, between, retried));
    });
    this.byRequest.set(exchange, edits);
    return edits;
  }

  /** Notes one cause's changes at the later of the two prefixes. Gives an occurrence for each act. */
  noteActs(cause: EditCause, changes: Change[], between: [Prefix, Prefix], retried: Occurrence[] = []): Occurrence[] {
    const { exchange } = between[1];
    return this.findings.naming.separateActs(cause, changes).map((act) => {
      const edit = this.findings.note(cause, { exchange, between, changes: act }, null, retried);
      for (const { hash } of act.flatMap(({ before, after }) => [...before, ...after])) if (hash) this.byContent.set(hash, edit);
      return edit;
    });
  }

  noteThinkingText(exchange: Exchange, { last }: Judgement): void {
    const edited = new Map<Block, Change>();
    for (let judged = last; judged && !this.turnsSeen.has(judged.turn); judged = judged.previous) {
      this.turnsSeen.add(judged.turn);
      // Each piece of a block that was split has other text than the whole.
      const { blocks } = judged;
      if (blocks.length > sumOf(judged.replay.replies, ({ reply }) => reply.blocks.length)) continue;
      for (const { block, placed, turn, opaque } of blocks.toReversed()) {
        const change =
          !opaque &&
          !this.thinkingTextEdits.has(block) &&
          textEdit({ turn: block.reply.turn, placed: block.origin }, { turn, placed });
        if (change) edited.set(block, change);
      }
    }
    if (edited.size === 0) return;
    const edit = this.findings.note("thinking_text_edited", { exchange, changes: [...edited.values()].reverse() }, null);
    for (const block of edited.keys()) this.thinkingTextEdits.set(block, edit);
  }

  /** The latest edits that touched the content of these changes. Against an older request, one act can look like another. */
  findEditsTouching(changes: Change[]): Occurrence[] {
    const contents = changes.flatMap(({ before, after }) => [...before, ...after]);
    return [...new Set(contents.flatMap(({ hash }) => (hash && this.byContent.get(hash)) || []))];
  }

  /** One act is one finding, under the cause of the first place that it touched. A reply's first replay names none. */
  private unifyCausesByAct(changes: Change[]): Change[] {
    for (const { act, cause } of changes) if (act && cause !== "reply_reshaped") remembered(this.causeOfAct, act, () => cause);
    return changes.map((change) => ({ ...change, cause: (change.act && this.causeOfAct.get(change.act)) ?? change.cause }));
  }
}
