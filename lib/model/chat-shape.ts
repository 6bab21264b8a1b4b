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
