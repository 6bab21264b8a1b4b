import { getOrCreate } from "@/lib/base/maps";
import { parseJson } from "@/lib/json/node";
import type { JsonContext } from "@/lib/json/scanner";
import { buildArrayText, buildObjectText } from "@/lib/json/text";
import { translateConverseReply } from "./converse";
import type { ReplyBody } from "./stream";

/** A content block while its deltas arrive. */
interface Block {
  toolUse?: Map<string, string | undefined>;
  /** The block's text or, for a tool call, the JSON text of its input. */
  text: string;
  /** The JSON text of each citation that supports the text. */
  citations: string[];
  thinking?: string;
  signature?: string;
  redacted?: string;
}

export function isConverseEvent(eventText: string): boolean {
  return /^\s*\{\s*"(?:messageStart|contentBlockStart|contentBlockDelta)"/.test(eventText);
}

function buildBlockText({ toolUse, text, citations, thinking, signature, redacted }: Block, json: JsonContext): string {
  if (toolUse)
    return buildObjectText({ toolUse: buildObjectText([...toolUse, ["input", parseJson(text, json).text() ?? "{}"]]) });
  if (redacted !== undefined) return JSON.stringify({ reasoningContent: { redactedContent: redacted } });
  if (thinking !== undefined) return JSON.stringify({ reasoningContent: { reasoningText: { text: thinking, signature } } });
  if (citations.length === 0) return JSON.stringify({ text });
  return buildObjectText({
    citationsContent: buildObjectText({ content: JSON.stringify([{ text }]), citations: buildArrayText(citations) }),
  });
}

/** Assembles a ConverseStream into the reply that Converse gives without streaming, and translates that to the Messages API. */
export function assembleConverse(events: string[], json: JsonContext): ReplyBody {
  const blocks = new Map<number | null, Block>();
  const closingFields = new Map<string, string | undefined>();
  for (const eventText of events) {
    const event = parseJson(eventText, json);
    for (const entry of event.any("messageStop", "metadata").memberTexts()) closingFields.set(...entry);
    const part = event.any("contentBlockStart", "contentBlockDelta");
    if (!part.exists) continue;
    const block = getOrCreate(blocks, part.get("contentBlockIndex").number(), (): Block => ({ text: "", citations: [] }));
    const delta = part.get("delta");
    const reasoning = delta.get("reasoningContent");
    if (part.get("start", "toolUse").exists) block.toolUse = part.get("start", "toolUse").memberTexts();
    block.text += delta.get("text").or(delta.get("toolUse", "input")).string() ?? "";
    const citation = delta.get("citation");
    if (citation.isObject) block.citations.push(citation.text() ?? "{}");
    if (reasoning.exists) block.thinking = (block.thinking ?? "") + (reasoning.get("text").string() ?? "");
    block.signature = reasoning.get("signature").string() ?? block.signature;
    block.redacted = reasoning.get("redactedContent").string() ?? block.redacted;
  }
  const partial = !closingFields.has("stopReason");
  // In a stream that broke off, the last block may be incomplete.
  const completeBlocks = [...blocks.values()].slice(0, partial ? -1 : undefined);
  const message = buildObjectText({ content: buildArrayText(completeBlocks.map((block) => buildBlockText(block, json))) });
  const replyText = buildObjectText([...closingFields, ["output", buildObjectText({ message })]]);
  return { text: translateConverseReply(parseJson(replyText, json)), partial };
}
