import { remembered } from "@/lib/base/maps";
import type { LinkReason } from "@/lib/model/vocabulary";
import type { Exchange } from "../read/exchange";
import type { PlacedContent } from "../read/history";
import { type IdKind, looksIssued } from "../read/ids";
import { RepliesWithMark } from "./bearers";
import { pickBest } from "./best";
import { ReplayEvidence, type ReplayedTurn } from "./evidence";
import type { Layout } from "./layout";
import type { ReplyMarks } from "./marks";
import type { Recognised, Reply } from "./reply";

type MarkKind = IdKind | "text" | "content";

/** Strongest first. */
const ID_KINDS: IdKind[] = ["compaction", "signature", "call"];

/** A reply can be followed by thousands, where one past is forked. The latest few stand for all. */
const MAX_SUCCESSORS = 32;

function listMarksOfKind({ compactionSignatures, signatures, callIds, text, content }: ReplyMarks, kind: MarkKind): string[] {
  switch (kind) {
    case "compaction":
      return compactionSignatures;
    case "signature":
      return signatures;
    case "call":
      return callIds;
    case "text":
      return text === null ? [] : [text];
    case "content":
      return [content];
  }
}

function toLinkReason(kind: IdKind, { inferred }: Reply): LinkReason {
  if (kind === "signature") return inferred ? "shared_signature" : "signature";
  return kind === "call" ? "tool_call_id" : "compaction_signature";
}

/** Finds the replies that an assistant turn replays. */
export class ReplyIndex {
  private readonly repliesByMark: Record<MarkKind, Map<string, RepliesWithMark>> = {
    compaction: new Map(),
    signature: new Map(),
    call: new Map(),
    text: new Map(),
    content: new Map(),
  };
  private readonly successors = new Map<Reply, Reply[]>();

  constructor(private readonly layout: Layout) {}

  add(reply: Reply, kinds: MarkKind[] = [...ID_KINDS, "text", "content"]): void {
    for (const kind of kinds) {
      for (const mark of listMarksOfKind(reply.marks, kind))
        remembered(this.repliesByMark[kind], mark, () => new RepliesWithMark(this.layout)).add(reply);
    }
  }

  /** Lets a reply be recognised together with the reply before it, whatever else was edited. */
  addSuccession(previous: Reply | undefined, reply: Reply): void {
    reply.after = previous;
    if (previous) remembered(this.successors, previous, () => []).push(reply);
  }

  listSuccessors(previous: Reply | undefined): Reply[] {
    return (previous && this.successors.get(previous)?.slice(-MAX_SUCCESSORS)) ?? [];
  }

  /** No other reply says the same. */
  hasUniqueText({ marks }: Reply): boolean {
    return this.repliesByMark.text.get(marks.text ?? "")?.isSole() === true;
  }

  hasAnyMark(marks: Iterable<string>): boolean {
    return [...marks].some((mark) => Object.values(this.repliesByMark).some((ofKind) => ofKind.has(mark)));
  }

  /** Each signature with the replies that bear it. */
  listSignatures(): Iterable<[string, RepliesWithMark]> {
    return this.repliesByMark.signature;
  }

  /** The request that was answered with this signed summary. A stub's signature can stand for several. */
  findCompactionRequest(summary: PlacedContent): Exchange | null {
    const replies = this.repliesByMark.compaction.get(summary.content.compaction?.signature ?? "")?.all ?? [];
    return (replies.find(({ marks }) => marks.parts.includes(summary.content.hash)) ?? replies[0])?.producer ?? null;
  }

  /** Content counts only where no id finds a reply. */
  find(seen: ReplayedTurn): Recognised[] {
    const found = this.findByIds(seen);
    if (found.some(({ reason }) => reason !== "compaction_signature")) return found;
    const reply = this.findByContent(seen);
    if (!reply || found.some((other) => other.reply === reply)) return found;
    return [...found, { reply, reason: "reply_content", firm: false }];
  }

  private findByIds(seen: ReplayedTurn): Recognised[] {
    const found: Recognised[] = [];
    for (const kind of ID_KINDS) {
      for (const id of listMarksOfKind(seen.marks, kind)) {
        const bearers = this.repliesByMark[kind].get(id);
        if (!bearers || bearers.isMixed(seen.request)) continue;
        if (found.some(({ reply }) => listMarksOfKind(reply.marks, kind).includes(id))) continue;
        const reply = this.pickBestMatch(bearers.candidates(seen.turn, seen.request), seen, (one) =>
          one.matchesById(kind, id, bearers),
        );
        if (!reply || found.some((other) => other.reply === reply)) continue;
        found.push({ reply, reason: toLinkReason(kind, reply), firm: kind !== "call" && looksIssued(kind, id) });
      }
    }
    // A stub's signature can lead to one reply, and the call beside it to another that bears the signature too.
    const isExplained = ({ reply, reason }: Recognised): boolean =>
      reason.endsWith("signature") &&
      reply.marks.signatures.length > 0 &&
      found.some(
        (other) =>
          other.reason === "tool_call_id" && reply.marks.signatures.every((one) => other.reply.marks.signatures.includes(one)),
      );
    return found.length > 1 ? found.filter((one) => !isExplained(one)) : found;
  }

  private findByContent(seen: ReplayedTurn): Reply | undefined {
    const { marks, turn, request: by, previousReply: previous } = seen;
    const [text, content] = [this.repliesByMark.text.get(marks.text ?? ""), this.repliesByMark.content.get(marks.content)];
    const byId = [
      this.repliesByMark.call.get(marks.callIds[0] ?? ""),
      this.repliesByMark.signature.get(marks.signatures[0] ?? ""),
    ];
    const holds = (one: ReplayEvidence): boolean => one.matchesByContent(text, content);
    const candidates = [
      ...[text, content, ...byId].flatMap((bearers) => bearers?.candidates(turn, by) ?? []),
      ...this.listSuccessors(previous),
    ];
    return this.pickBestMatch([...new Set(candidates)], seen, holds);
  }

  private pickBestMatch(replies: Reply[], seen: ReplayedTurn, holds: (evidence: ReplayEvidence) => boolean): Reply | undefined {
    const holding = replies.map((reply) => new ReplayEvidence(reply, seen, this.layout)).filter(holds);
    return pickBest(holding, (evidence) => evidence.listMerits())?.reply;
  }
}
