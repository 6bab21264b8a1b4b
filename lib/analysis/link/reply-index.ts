import { getOrCreate } from "@/lib/base/maps";
import type { LinkReason } from "@/lib/base/vocabulary";
import type { Exchange } from "../read/exchange";
import type { PlacedContent } from "../read/history/nodes";
import { type IdKind, looksIssued } from "../read/ids";
import { ReplayEvidence, type ReplayedTurn } from "./evidence";
import type { Layout } from "./layout";
import type { ReplyMarks } from "./marks";
import { pickBest } from "./pick-best";
import { RepliesWithMark } from "./replies-with-mark";
import type { Recognised, Reply } from "./reply";

type MarkKind = IdKind | "text" | "content";

/** Strongest first. */
const ID_KINDS: IdKind[] = ["compaction", "signature", "call"];

/** Thousands of replies can follow one reply, where a conversation is forked again and again. Only the latest are considered. */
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

/**
 * Indexes the known replies by their marks, and finds those that an assistant turn replays. `ReplayEvidence` judges each
 * candidate.
 */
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
        getOrCreate(this.repliesByMark[kind], mark, () => new RepliesWithMark(this.layout)).add(reply);
    }
  }

  /**
   * Records that `reply` followed `previous`. A turn after a replay of `previous` is then a candidate for `reply`, whatever was
   * edited.
   */
  addSuccession(previous: Reply | undefined, reply: Reply): void {
    reply.after = previous;
    if (previous) getOrCreate(this.successors, previous, () => []).push(reply);
  }

  listSuccessors(previous: Reply | undefined): Reply[] {
    return (previous && this.successors.get(previous)?.slice(-MAX_SUCCESSORS)) ?? [];
  }

  /** Whether no other reply has the same text. */
  hasUniqueText({ marks }: Reply): boolean {
    return this.repliesByMark.text.get(marks.text ?? "")?.isUnique() === true;
  }

  hasAnyMark(marks: Iterable<string>): boolean {
    return [...marks].some((mark) => Object.values(this.repliesByMark).some((byMark) => byMark.has(mark)));
  }

  /** Each signature, with the replies that have it. */
  listSignatures(): Iterable<[string, RepliesWithMark]> {
    return this.repliesByMark.signature;
  }

  /**
   * The request that was answered with this signed summary. A mock can give several summaries one signature, so equal text is
   * preferred.
   */
  findCompactionRequest(summary: PlacedContent): Exchange | null {
    const replies = this.repliesByMark.compaction.get(summary.content.compaction?.signature ?? "")?.all ?? [];
    return (replies.find(({ marks }) => marks.parts.includes(summary.content.hash)) ?? replies[0])?.producer ?? null;
  }

  /** The replies that a turn replays. Content is tried only if no thinking signature or tool call id finds a reply. */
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
        const withId = this.repliesByMark[kind].get(id);
        if (!withId || withId.isAmbiguous(seen.request)) continue;
        if (found.some(({ reply }) => listMarksOfKind(reply.marks, kind).includes(id))) continue;
        const candidates = withId.listCandidates(seen.turn, seen.request);
        const reply = this.pickBestMatch(candidates, seen, (evidence) => evidence.matchesById(kind, id, withId));
        if (!reply || found.some((other) => other.reply === reply)) continue;
        found.push({ reply, reason: toLinkReason(kind, reply), firm: kind !== "call" && looksIssued(kind, id) });
      }
    }
    // A mock's signature can lead to one reply, and the tool call beside it to another that has the signature too. The call wins.
    const hasSignaturesOf = (other: Reply, reply: Reply): boolean =>
      reply.marks.signatures.every((signature) => other.marks.signatures.includes(signature));
    const isRedundant = ({ reply, reason }: Recognised): boolean =>
      reason.endsWith("signature") &&
      reply.marks.signatures.length > 0 &&
      found.some((other) => other.reason === "tool_call_id" && hasSignaturesOf(other.reply, reply));
    return found.length > 1 ? found.filter((recognised) => !isRedundant(recognised)) : found;
  }

  private findByContent(seen: ReplayedTurn): Reply | undefined {
    const { marks, turn, request, previousReply } = seen;
    const withText = this.repliesByMark.text.get(marks.text ?? "");
    const withContent = this.repliesByMark.content.get(marks.content);
    const withCallId = this.repliesByMark.call.get(marks.callIds[0] ?? "");
    const withSignature = this.repliesByMark.signature.get(marks.signatures[0] ?? "");
    const candidates = new Set([
      ...[withText, withContent, withCallId, withSignature].flatMap((replies) => replies?.listCandidates(turn, request) ?? []),
      ...this.listSuccessors(previousReply),
    ]);
    return this.pickBestMatch([...candidates], seen, (evidence) => evidence.matchesByContent(withText, withContent));
  }

  private pickBestMatch(replies: Reply[], seen: ReplayedTurn, isMatch: (evidence: ReplayEvidence) => boolean): Reply | undefined {
    const matches = replies.map((reply) => new ReplayEvidence(reply, seen, this.layout)).filter(isMatch);
    return pickBest(matches, (evidence) => evidence.listMerits())?.reply;
  }
}
