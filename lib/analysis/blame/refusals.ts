import { asObject } from "@/lib/base/json";
import { getOrCreate } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import type { ApiErrorKind } from "@/lib/model/api-error";
import type { Change, EditCause } from "../diff/change";
import { createThinkingChange, findMisplacedThinking, findRemovedSeparators, toChangedContent } from "../diff/thinking-diff";
import type { JudgedRequest } from "../judge/fate";
import { type JudgedTurn, listJudgedBlocks } from "../judge/judgement";
import type { ParentLink } from "../link/link";
import type { Reply } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { getHistoryHash, type History, listContent } from "../read/history/nodes";
import type { Edits } from "./edits";
import { blameRefusal, type Findings, type Occurrence } from "./findings";
import type { Trace } from "./tracer";

const FAILING_BLOCK_ERRORS: ApiErrorKind[] = ["prefix_mismatch", "signature_invalid", "signature_missing"];

/** Whether an edit changes a signed compaction block, which the API answers with a 400. */
export const editsSignedSummary = ({ changes }: Pick<Occurrence, "changes">): boolean =>
  changes.some(
    ({ before: [old], kind }) => kind === "changed" && old?.type === "compaction" && Boolean(asObject(old.read()).signature),
  );

/** Whether the request's `thinking` parameter turns thinking on. */
export const isThinkingOn = ({ params }: Exchange): boolean =>
  !["disabled", undefined].includes(asObject(params.thinking).type as string | undefined);

/** Whether the `thinking` parameter turned thinking on or off between a tool call and its result. */
export function switchesThinkingInLoop(exchange: Exchange, link: ParentLink | null): boolean {
  const isLogged = link !== null && ![exchange, link.parent].some(({ logged }) => hasCaveat(logged, "settings"));
  return isLogged && !exchange.history.afterInput && isThinkingOn(exchange) !== isThinkingOn(link.parent);
}

/** Whether a history extends the producer's messages, but has nothing of the producer's reply after them. */
function lacksReplyTo({ history: asked }: Exchange, last: History): boolean {
  let next: History | null = last;
  while (next && next.length > asked.length + 1) next = next.previous;
  if (!next?.message || next.length <= asked.length || getHistoryHash(next.previous?.end ?? null) !== getHistoryHash(asked.end))
    return false;
  return next.message.role !== "assistant" || next.message.blocks.length === 0;
}

/** Runs the searches in order, and returns the result of the first that finds anything. */
function findFirst(...searches: (() => Occurrence[])[]): Occurrence[] {
  for (const search of searches) {
    const found = search();
    if (found.length > 0) return found;
  }
  return [];
}

/** Finds the edit behind each request of one conversation that the API refused, where the log shows such an edit. */
export class Refusals {
  private readonly thinkingOnlyReplies: Reply[] = [];
  private readonly faultsByReply = new Map<Reply, Occurrence>();

  constructor(
    private readonly findings: Findings,
    private readonly edits: Edits,
  ) {}

  /** Call this for each request, after its blocks are charged. Returns whether a finding now accounts for a refusal. */
  blame(judged: JudgedRequest, link: ParentLink | null, reply: Reply | null, trace: Trace): boolean {
    const { exchange } = judged;
    if (reply && reply.blocks.length > 0 && exchange.reply && listContent([exchange.reply]).length === 0)
      this.thinkingOnlyReplies.push(reply);
    if (!exchange.refused || !exchange.error) return false;

    const { kind, message } = exchange.error;
    const failing = [...trace.failing.values()].flat();
    // An error that was logged without its message may be about a failing block too.
    const isWordless = message === "" || kind === "thinking_refused";
    if ((FAILING_BLOCK_ERRORS.includes(kind) || isWordless) && failing.some(({ severity }) => severity === "break")) return true;
    // With no failing block, or with a block named in the error, `Losses` has already charged a finding with this error.
    if (FAILING_BLOCK_ERRORS.includes(kind))
      return !judged.hypothetical && (failing.length === 0 || judged.report.blocks.size > 0);
    // The history is not at fault here. The `request_refused` check reports the switch.
    if (kind === "thinking_expected" && switchesThinkingInLoop(exchange, link)) return false;
    const culprits = this.findCulprits(kind, judged, trace);
    for (const culprit of culprits) blameRefusal(culprit, exchange);
    return culprits.length > 0;
  }

  /** For each kind of error, the edits that could have caused it, the likeliest first. */
  private findCulprits(kind: ApiErrorKind, { exchange, judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const findReworded = (): Occurrence[] =>
      listJudgedBlocks(judgement).flatMap(({ block }) => this.edits.thinkingTextEdits.get(block) ?? []);
    // A rewording that the API has accepted before is not what it refuses now.
    const findNewlyReworded = (): Occurrence[] => findReworded().filter((edit) => edit.exchange.refused);
    const findDamaged = (): Occurrence[] =>
      [...new Set([...trace.failing.values()].flat())].filter(({ finding }) => finding.cause === "signature_damaged");
    const findStripped = (): Occurrence[] => [...trace.leftOut.values()].slice(-1);
    const findStrippedFromLastTurn = (): Occurrence[] => (judgement.last?.stripped.length ? findStripped() : []);
    const findMisplaced = (): Occurrence[] => this.findMisplacedInLastTurn(judgement.last, trace);
    const findReshaped = (): Occurrence[] => trace.edits.filter(({ finding }) => finding.cause === "reply_reshaped");
    const findMessageEdits = (): Occurrence[] => trace.edits.filter(({ part }) => part === "messages");
    switch (kind) {
      case "summary_modified":
        return trace.edits.filter(editsSignedSummary);
      case "thinking_text_missing":
        return findFirst(findDamaged, findReworded);
      case "thinking_modified":
        return findFirst(findDamaged, findMisplaced, findNewlyReworded, findStrippedFromLastTurn, findMessageEdits);
      case "thinking_expected":
        return findFirst(findMisplaced, findReshaped, findStripped, findMessageEdits);
      case "message_shape":
        if (/tool reference/i.test(exchange.error?.message ?? "")) return trace.edits;
        return findFirst(() => this.findEmptiedReply(exchange), findMessageEdits);
      default:
        return [];
    }
  }

  /** A fault in one reply is one occurrence, however often the request is retried. */
  private note(cause: EditCause, reply: Reply, changes: Change[], exchange: Exchange): Occurrence {
    return getOrCreate(this.faultsByReply, reply, () => this.findings.note(cause, { exchange, changes }, null));
  }

  private findMisplacedInLastTurn(last: JudgedTurn | null, { exchange, failing }: Trace): Occurrence[] {
    const traced = last?.blocks
      .flatMap(({ block }) => failing.get(block) ?? [])
      .find(({ finding }) => finding.cause === "reply_reshaped");
    if (traced) return [traced];
    const reply = last?.blocks.at(-1)?.block.reply;
    if (!last || !reply) return [];
    const changes = [...findMisplacedThinking(reply.turn, last.turn), ...findRemovedSeparators(reply.turn, last.turn)];
    return changes.length > 0 ? [this.note("reply_reshaped", reply, changes, exchange)] : [];
  }

  /**
   * Stripping a reply that has only thinking leaves an empty message. A client then sends it empty or drops it, and gets a 400.
   */
  private findEmptiedReply(exchange: Exchange): Occurrence[] {
    const reply = this.thinkingOnlyReplies.findLast(({ producer }) => producer && lacksReplyTo(producer, exchange.history));
    if (!reply) return [];
    const blocks = reply.blocks.map(({ asProduced }) => toChangedContent({ turn: reply.turn, placed: asProduced }));
    const change = createThinkingChange("thinking_stripped", `messages.${reply.turn.from.length}`, blocks, [], "reply_emptied");
    return [this.note("thinking_stripped", reply, [change], exchange)];
  }
}
