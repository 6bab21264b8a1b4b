import { type Hash, hashOf } from "@/lib/base/hash";
import { remembered } from "@/lib/base/maps";
import { isToolCall } from "@/lib/model/blocks";
import { contentIn } from "../read/history";
import { isScrubbed } from "../read/ids";
import type { Content, Message } from "../read/message";

/** The things by which a reply can be recognised, strongest first. */
export interface ReplyMarks {
  signatures: string[];
  callIds: string[];
  compactionSignatures: string[];
  /** Of its text; null where it has none. */
  text: Hash | null;
  textBlocks: Content[];
  /** Of each of its blocks other than thinking, and of them all. */
  parts: Hash[];
  content: Hash;
  /** Of its content and its thinking. Replies that agree in it are one reply, served twice by a cache or a mock. */
  whole: Hash;
}

export function listAllMarks({ signatures, callIds, compactionSignatures, text, content }: ReplyMarks): string[] {
  return [...signatures, ...callIds, ...compactionSignatures, content, text ?? content];
}

/** Whether a replayed signature is the logged one cut, joined to another, scrubbed or encoded anew. */
export function isDamagedCopy(replayed: string, logged: string): boolean {
  if (isScrubbed(replayed)) return !isScrubbed(logged);
  const letters = (signature: string): string => signature.replace(/%[\da-f]{2}|[^\da-z]/gi, "").toLowerCase();
  const [copy, original] = [letters(replayed), letters(logged)];
  return copy.includes(original) || original.includes(copy);
}

function readMarks(messages: Message[]): ReplyMarks {
  const contents = contentIn(messages);
  const textBlocks = contents.filter((content) => (content.type === "text" || content.type === "compaction") && !content.masked);
  const thinking = messages.flatMap((message) => message.blocks.filter((block) => block.kind === "thinking"));
  const parts = contents.map(({ hash }) => hash);
  return {
    signatures: thinking.filter(({ signed }) => signed).map(({ signature }) => signature),
    callIds: contents.flatMap((content) => (isToolCall(content.type) && content.callId ? content.callId : [])),
    compactionSignatures: contents.flatMap((content) => content.compaction?.signature ?? []),
    text: textBlocks.length > 0 ? hashOf(textBlocks.map((content) => content.hash).join()) : null,
    textBlocks,
    parts,
    content: parts.join(),
    whole: hashOf([...parts, ...thinking.flatMap(({ signature, text }) => [signature, text])].join()),
  };
}

/** After an early edit every turn is a new one, while its messages stay the same. */
const marksByMessage = new WeakMap<Message, ReplyMarks>();

export function getMarks(messages: Message[]): ReplyMarks {
  const [only] = messages;
  return only && messages.length === 1 ? remembered(marksByMessage, only, () => readMarks(messages)) : readMarks(messages);
}
