import { computeHash, type Hash } from "@/lib/base/hash";
import { getOrCreate } from "@/lib/base/maps";
import { isToolCall } from "@/lib/model/blocks";
import { listContent } from "../read/history/nodes";
import { isScrubbed } from "../read/ids";
import type { Content, Message } from "../read/message";

/** The marks of a reply: everything by which it can be recognised when it is sent back, the strongest first. */
export interface ReplyMarks {
  signatures: string[];
  callIds: string[];
  compactionSignatures: string[];
  /** The hash of all its text blocks. Null if it has none that is unmasked. */
  text: Hash | null;
  textBlocks: Content[];
  /** The hash of each of its blocks other than thinking. */
  parts: Hash[];
  /** `parts`, joined. */
  content: Hash;
  /** The hash of its content and its thinking. Replies that agree in this are one reply, served twice by a cache or a mock. */
  whole: Hash;
}

export function listAllMarks({ signatures, callIds, compactionSignatures, text, content }: ReplyMarks): string[] {
  return [...signatures, ...callIds, ...compactionSignatures, content, text ?? content];
}

/** Whether a replayed signature is the logged one cut short, joined to another, scrubbed or re-encoded. */
export function isDamagedCopy(replayed: string, logged: string): boolean {
  if (isScrubbed(replayed)) return !isScrubbed(logged);
  const normalise = (signature: string): string => signature.replace(/%[\da-f]{2}|[^\da-z]/gi, "").toLowerCase();
  const copy = normalise(replayed);
  const original = normalise(logged);
  return copy.includes(original) || original.includes(copy);
}

function readMarks(messages: Message[]): ReplyMarks {
  const contents = listContent(messages);
  const textBlocks = contents.filter((content) => (content.type === "text" || content.type === "compaction") && !content.masked);
  const thinking = messages.flatMap((message) => message.blocks.filter((block) => block.kind === "thinking"));
  const parts = contents.map(({ hash }) => hash);
  return {
    signatures: thinking.filter(({ signed }) => signed).map(({ signature }) => signature),
    callIds: contents.flatMap((content) => (isToolCall(content.type) && content.callId ? content.callId : [])),
    compactionSignatures: contents.flatMap((content) => content.compaction?.signature ?? []),
    text: textBlocks.length > 0 ? computeHash(textBlocks.map((content) => content.hash).join()) : null,
    textBlocks,
    parts,
    content: parts.join(),
    whole: computeHash([...parts, ...thinking.flatMap(({ signature, text }) => [signature, text])].join()),
  };
}

/** Memoized by message and not by turn, because an early edit makes new turn objects of the same messages. */
const marksByMessage = new WeakMap<Message, ReplyMarks>();

export function getMarks(messages: Message[]): ReplyMarks {
  const [first] = messages;
  return first && messages.length === 1 ? getOrCreate(marksByMessage, first, () => readMarks(messages)) : readMarks(messages);
}
