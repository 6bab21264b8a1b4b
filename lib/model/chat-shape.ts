import { mayBeClaude } from "./api-route";

/** The fields in which gateways carry Claude's signed thinking. An empty list or null, which LiteLLM gives any vendor, is no sign. */
const CLAUDE_THINKING = /"thinking_blocks":\s*\[\s*\{|"format":\s*"anthropic-claude-v1"/;

/**
 * Whether a call in OpenAI's chat shape went to Claude. A gateway can give a model any name, so the request's and the reply's text
 * are searched too: the reply may name the real model, and either may carry Claude's thinking.
 */
export function isChatWithClaude(modelNames: (string | null | undefined)[], bodyTexts: string[]): boolean {
  return modelNames.some((name) => name && mayBeClaude(name)) || bodyTexts.some((text) => CLAUDE_THINKING.test(text));
}

/** The member of an assistant message in which a client sends Claude's thinking back. */
export type ThinkingField = "thinking_blocks" | "reasoning_details" | "content";

/** What it takes to turn a path in the stored, translated request into the path in the client's own body. */
export interface ChatLayout {
  /** For each of the opening system messages, the number of blocks that it gave to `system`. */
  systemBlocks: number[];
  /** Undefined if the request has no thinking. */
  thinkingField?: ThinkingField;
}

/** The member of a translated request's settings that holds its `ChatLayout`. It is stored, so never rename it. */
export const CHAT_LAYOUT_KEY = "chat_layout";
