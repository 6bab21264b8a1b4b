import { asObject } from "@/lib/base/json";
import { remembered } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import type { ApiErrorKind } from "@/lib/model/api-error";
import type { Change, EditCause } from "../diff/change";
import { asSent, createThinkingChange, findRemovedSeparators, misplacedThinking } from "../diff/thinking-diff";
import type { JudgedRequest } from "../judge/fate";
import { blocksIn, type JudgedTurn } from "../judge/judgement";
import type { ParentLink } from "../link/link";
import type { Reply } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { contentIn, type History, hashUpTo } from "../read/history";
import type { Edits } from "./edits";
import { blameRefusal, type Findings, type Occurrence } from "./findings";
import type { Trace } from "./tracer";

const FAILING_BLOCK_ERRORS: ApiErrorKind[] = ["prefix_mismatch", "signature_invalid", "signature_missing"];

export const editsSignedSummary = ({ changes }: Pick<Occurrence, "changes">): boolean =>
  changes.some(
    ({ before: [old], kind }) => kind === "changed" && old?.type === "compaction" && Boolean(asObject(old.read()).signature),
  );

export const thinksIn = ({ params }: Exchange): boolean =>
  !["disabled", undefined].includes(asObject(params.thinking).type as string | undefined);

/** The `thinking` parameter turned thinking on or off between a tool call and its result. */
export function switchesThinkingInLoop(exchange: Exchange, link: ParentLink | null): boolean {
  const isLogged = link !== null && ![exchange, link.parent].some(({ logged }) => hasCaveat(logged, "settings"));
  return isLogged && !exchange.history.afterInput && thinksIn(exchange) !== thinksIn(link.parent);
}

/** Whether the history goes on from this request with no content of its reply. */
function lacksReplyTo({ history: asked }: Exchange, last: History): boolean {
  let next: History | null = last;
  while (next && next.length > asked.length + 1) next = next.previous;
  if (!next?.message || next.length <= asked.length || hashUpTo(next.previous?.end ?? null) !== hashUpTo(asked.end)) return false;
  return next.message.role !== "assistant" || next.message.blocks.length === 0;
}

/** Finds the edit behind each request of one conversation that the API refused, where the log shows one. */
export class Refusals {
  /** Replies that held nothing but thinking. */
  private readonly thinkingOnlyReplies: Reply[] = [];
  private readonly faultsByReply = new Map<Reply, Occurrence>();

  constructor(
    private readonly findings: Findings,
    private readonly edits: Edits,
  ) {}

  /** Call for each request, once its blocks are charged. Whether a finding now stands for its refusal. */
  blame(judged: JudgedRequest, link: ParentLink | null, reply: Reply | null, trace: Trace): boolean {
    const { exchange } = judged;
    if (reply && reply.blocks.length > 0 && exchange.reply && contentIn([exchange.reply]).length === 0)
      this.thinkingOnlyReplies.push(reply);
    if (!exchange.refused || !exchange.error) return false;

    const { kind, message } = exchange.error;
    const failing = [...trace.failing.values()].flat();
    // An error that was logged without its words fits a failing block too.
    const isWordless = message === "" || kind === "thinking_refused";
    if ((FAILING_BLOCK_ERRORS.includes(kind) || isWordless) && failing.some(({ severity }) => severity === "break")) return true;
    if (FAILING_BLOCK_ERRORS.includes(kind))
      return !judged.hypothetical && (failing.length === 0 || judged.report.blocks.size > 0);
    // The history is not at fault, and `request_refused` names the switch.
    if (kind === "thinking_expected" && switchesThinkingInLoop(exchange, link)) return false;
    const culprits = this.findCulprits(kind, judged, trace);
    for (const culprit of culprits) blameRefusal(culprit, exchange);
    return culprits.length > 0;
  }

  private findCulprits(kind: ApiErrorKind, { exchange, judgement }: JudgedRequest, trace: Trace): Occurrence[] {
    const reworded = (): Occurrence[] =>
      blocksIn(judgement).flatMap(({ block }) => this.edits.thinkingTextEdits.get(block) ?? []);
    const damaged = (): Occurrence[] =>
      [...new Set([...trace.failing.values()].flat())].filter(({ finding }) => finding.cause === "signature_damaged");
    const stripped = (): Occurrence[] => [...trace.leftOut.values()].slice(-1);
    const inHistory = (): Occurrence[] => trace.edits.filter(({ part }) => part === "messages");
    // What the API has accepted before is not what it refuses now.
    const untried = (edits: Occurrence[]): Occurrence[] => edits.filter((edit) => edit.exchange.refused);
    const first = (...suspects: (() => Occurrence[])[]): Occurrence[] =>
      suspects.reduce<Occurrence[]>((found, next) => (found.length > 0 ? found : next()), []);
    const misplaced = (): Occurrence[] => this.findMisplacedInLastTurn(judgement.last, trace);
    switch (kind) {
      case "summary_modified":
        return trace.edits.filter(editsSignedSummary);
      case "thinking_text_missing":
        return first(damaged, reworded);
      case "thinking_modified":
        return first(
          damaged,
          misplaced,
          () => untried(reworded()),
          () => (judgement.last?.stripped.length ? stripped() : []),
          inHistory,
        );
      case "thinking_expected":
        return first(
          misplaced,
          () => trace.edits.filter(({ finding }) => finding.cause === "reply_reshaped"),
          stripped,
          inHistory,
        );
      case "message_shape":
        return /tool reference/i.test(exchange.error?.message ?? "")
          ? trace.edits
          : first(() => this.findEmptiedReply(exchange), inHistory);
      default:
        return [];
    }
  }

  /** The same fault in the same reply is one occurrence, however often it is retried. */
  private note(cause: EditCause, reply: Reply, changes: Change[], exchange: Exchange): Occurrence {
    return remembered(this.faultsByReply, reply, () => this.findings.note(cause, { exchange, changes }, null));
  }

  private findMisplacedInLastTurn(last: JudgedTurn | null, { exchange, failing }: Trace): Occurrence[] {
    const traced = last?.blocks
      .flatMap(({ block }) => failing.get(block) ?? [])
      .find(({ finding }) => finding.cause === "reply_reshaped");
    const reply = last?.blocks.at(-1)?.block.reply;
    if (traced || !last || !reply) return traced ? [traced] : [];
    const changes = [...misplacedThinking(reply.turn, last.turn), ...findRemovedSeparators(reply.turn, last.turn)];
    return changes.length > 0 ? [this.note("reply_reshaped", reply, changes, exchange)] : [];
  }

  /** Stripping leaves such a reply empty, and a client then often drops the message. */
  private findEmptiedReply(exchange: Exchange): Occurrence[] {
    const reply = this.thinkingOnlyReplies.findLast(({ producer }) => producer && lacksReplyTo(producer, exchange.history));
    if (!reply) return [];
    const blocks = reply.blocks.map(({ origin }) => asSent({ turn: reply.turn, placed: origin }));
    const change = createThinkingChange("thinking_stripped", `messages.${reply.turn.from.length}`, blocks, [], "reply_emptied");
    return [this.note("thinking_stripped", reply, [change], exchange)];
  }
}
