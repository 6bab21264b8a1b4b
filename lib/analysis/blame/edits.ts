import type { Hash } from "@/lib/base/hash";
import { getOrCreate, groupBy, sumBy } from "@/lib/base/maps";
import type { Act, Change, EditCause } from "../diff/change";
import { diffAgainstParent, getSharedPrefixes } from "../diff/parent-diff";
import type { Prefix } from "../diff/prefix";
import { findTextEdit } from "../diff/thinking-diff";
import type { Judgement } from "../judge/judgement";
import type { Compactions } from "../link/compaction";
import type { ParentLink } from "../link/link";
import type { Block } from "../link/reply";
import type { Exchange } from "../read/exchange";
import type { HistoryHash } from "../read/history/hash";
import { type AssistantTurn, getHistoryHash } from "../read/history/nodes";
import type { Findings, Occurrence } from "./findings";

/** The hash of the edited part as the later request has it. */
function hashEditedPart({ part }: Change, { exchange, end }: Prefix): Hash | HistoryHash {
  return part === "messages" ? getHistoryHash(end) : exchange[part].hash;
}

/** Notes each edit of one conversation at the request where it first shows, whether or not the edit does harm. */
export class Edits {
  /** For each block whose thinking text was edited, that edit. */
  readonly thinkingTextEdits = new Map<Block, Occurrence>();
  private readonly causeOfAct = new Map<Act, EditCause>();
  /** For each piece of content that an edit removed or added, the latest such edit. */
  private readonly byContent = new Map<Hash, Occurrence>();
  /** For each parent, its children's edits, keyed by the cause and the hash of the result. */
  private readonly byParent = new Map<Exchange, Map<string, Occurrence[]>>();
  private readonly byRequest = new Map<Exchange, Occurrence[]>();
  private readonly turnsSeen = new Set<AssistantTurn>();

  constructor(
    private readonly findings: Findings,
    private readonly compactions: Compactions,
  ) {}

  /** Returns the request's edits. A retry, or a sibling with the same edit of the same parent, reuses the earlier occurrences. */
  noteEditsSinceParent(exchange: Exchange, link: ParentLink, repeats: Exchange | null): Occurrence[] {
    const between = getSharedPrefixes(exchange, link);
    const changes = this.unifyCausesByAct(diffAgainstParent(exchange, link, this.compactions));
    if (changes.length === 0) return [];
    const siblingEdits = getOrCreate(this.byParent, link.parent, () => new Map<string, Occurrence[]>());
    const retried = (repeats && this.byRequest.get(repeats)) ?? [];
    const edits = [...groupBy(changes, ({ cause }) => cause)].flatMap(([cause, group]) => {
      const key = [cause, ...new Set(group.map((change) => hashEditedPart(change, between[1])))].join();
      return getOrCreate(siblingEdits, key, () => this.noteActs(cause, group, between, retried));
    });
    this.byRequest.set(exchange, edits);
    return edits;
  }

  /** Notes one cause's changes at the later of the two prefixes. Returns an occurrence for each separate act among them. */
  noteActs(cause: EditCause, changes: Change[], between: [Prefix, Prefix], retried: Occurrence[] = []): Occurrence[] {
    const { exchange } = between[1];
    return this.findings.naming.separateActs(cause, changes).map((actChanges) => {
      const edit = this.findings.note(cause, { exchange, between, changes: actChanges }, null, retried);
      const touched = actChanges.flatMap(({ before, after }) => [...before, ...after]);
      for (const { hash } of touched) if (hash) this.byContent.set(hash, edit);
      return edit;
    });
  }

  /**
   * Notes blocks whose thinking text was edited. Thinking is not part of a prefix, so the diff against the parent misses these.
   */
  noteThinkingText(exchange: Exchange, { last }: Judgement): void {
    const edited = new Map<Block, Change>();
    for (let judged = last; judged && !this.turnsSeen.has(judged.turn); judged = judged.previous) {
      this.turnsSeen.add(judged.turn);
      // More blocks than the replies had means that a block was split. Its pieces differ from the whole, but were not reworded.
      const { blocks } = judged;
      if (blocks.length > sumBy(judged.replay.replies, ({ reply }) => reply.blocks.length)) continue;
      for (const { block, placed, turn, signatureProblem } of blocks.toReversed()) {
        if (signatureProblem || this.thinkingTextEdits.has(block)) continue;
        const change = findTextEdit({ turn: block.reply.turn, placed: block.asProduced }, { turn, placed });
        if (change) edited.set(block, change);
      }
    }
    if (edited.size === 0) return;
    const edit = this.findings.note("thinking_text_edited", { exchange, changes: [...edited.values()].reverse() }, null);
    for (const block of edited.keys()) this.thinkingTextEdits.set(block, edit);
  }

  /**
   * The latest edits that touched the content of these changes. The cause alone can mislead: compared with a much older request,
   * one kind of edit can look like another.
   */
  findEditsTouching(changes: Change[]): Occurrence[] {
    const contents = changes.flatMap(({ before, after }) => [...before, ...after]);
    return [...new Set(contents.flatMap(({ hash }) => (hash && this.byContent.get(hash)) || []))];
  }

  /**
   * One act can touch several places, as a redaction does in a tool result and in a message. Gives all of an act's changes the
   * cause of the first place that it touched, so that they make one finding. `reply_reshaped` never counts as that first cause.
   */
  private unifyCausesByAct(changes: Change[]): Change[] {
    for (const { act, cause } of changes) if (act && cause !== "reply_reshaped") getOrCreate(this.causeOfAct, act, () => cause);
    return changes.map((change) => ({ ...change, cause: (change.act && this.causeOfAct.get(change.act)) ?? change.cause }));
  }
}
