import { mayBeClaude } from "@/lib/model/api-route";
import { isChatWithClaude } from "@/lib/model/chat-shape";
import { isOtherVendorHost, isOtherVendorName } from "@/lib/model/other-vendors";

/**
 * Tells a gateway's calls to Claude from its calls to other vendors, which have the same shape and path.
 *
 * A gateway can give a model any name, and LiteLLM's proxy repeats that name in its reply. So a call to `smart` is known as Claude's
 * by its thinking. A later call to `smart` that has lost its thinking and gets a 400 shows no such sign, and is the one that matters.
 *
 * Invariant: once an import has seen Claude behind a name, it keeps every call to that name, unless the reply names another model.
 */

export interface ChatCallSigns {
  /** Null if the log has none. */
  host: string | null;
  requestedModel: string | null;
  repliedModel: string | null;
  /** The request's and the reply's JSON text. They are read only if the names do not decide. */
  readTexts(): string[];
}

/** The ids that the API gives to tool calls, and the ways in which LiteLLM and OpenRouter say that an error is Anthropic's. */
const SIGN_OF_CLAUDE = /"id":\s*"toolu_|AnthropicException|"provider_name":\s*"Anthropic"|"type":"thinking","thinking":/;
/** LiteLLM puts Gemini's thinking in `thinking_blocks` too, and adds these members to its replies. */
const SIGN_OF_GEMINI = /"(?:vertex_ai_\w+|thought_signatures?)":/;
const MAX_ALIASES = 1000;

export class ChatVendors {
  private readonly aliases = new Set<string>();

  isClaude({ host, requestedModel, repliedModel, readTexts }: ChatCallSigns): boolean {
    if (mayBeClaude(requestedModel ?? "")) return true;
    const alias = (requestedModel ?? "").slice(0, 200);
    if (mayBeClaude(repliedModel ?? "")) return this.remember(alias);
    if (isOtherVendorHost(host ?? "") || isOtherVendorName(repliedModel ?? "") || isOtherVendorName(alias)) return false;
    // A router such as `openrouter/auto` serves many vendors under one name, and its reply says which.
    if (this.aliases.has(alias) && (repliedModel ?? alias) === alias) return true;
    const texts = readTexts();
    if (texts.some((text) => SIGN_OF_GEMINI.test(text))) return false;
    return (isChatWithClaude([], texts) || texts.some((text) => SIGN_OF_CLAUDE.test(text))) && this.remember(alias);
  }

  private remember(alias: string): true {
    if (this.aliases.size < MAX_ALIASES) this.aliases.add(structuredClone(alias));
    return true;
  }
}
