import { getOrCreate } from "@/lib/base/maps";
import { mayBeClaude } from "@/lib/model/api-route";
import { isChatWithClaude } from "@/lib/model/chat-shape";
import { isOtherVendorName } from "@/lib/model/other-vendors";
import { type CallRoute, findHost, findModelName, isAtOtherVendor, readRequestedModel } from "./model-calls";

/**
 * Decides whether a call went to Claude, where its URL does not say.
 *
 * Problem: a gateway serves many vendors at one path, and can give a model any name. Some calls show Claude by the reply's model or
 * by signed thinking. Others under the same name, such as a 400, show nothing.
 *
 * Example: three calls ask for `smart`. The first gets a 429, and is held in memory. The second's reply has Claude's thinking, so
 * both are logged. The third has lost its thinking and gets a 400, and is logged because the alias is now known.
 *
 * Invariant: no call leaves this process's memory until it, or its alias at that host, has shown itself to be Claude's. From then on,
 * every call under that alias is logged or reported as lost, unless its reply names another model.
 */

export interface EndedCall {
  url: string;
  route: CallRoute;
  /** "" if the body could not be read. */
  requestText: string;
  /** "" if there was no reply, or if it could not be read. */
  replyText: string;
  /** Logs the call, or reports why it cannot be logged. Runs once the call is known to be Claude's, which may be later or never. */
  keep(): void;
}

interface ModelNames {
  host: string;
  /** "" if the request does not show the name. */
  requested: string;
  /** Null if the reply names no model, as an error does not. */
  replied: string | null;
}

/** The calls with the same names that have shown no sign of Claude. */
interface UndecidedCalls {
  names: ModelNames;
  count: number;
}

interface HeldCall {
  names: ModelNames;
  characters: number;
  keep(): void;
}

export const EARLIER_CALLS_LOST =
  "A gateway's alias turned out to be Claude, and its earlier calls were not kept. Put `claude` in the alias's name, so that every call is logged.";

const MAX_HELD_CHARACTERS = 8 * 1024 * 1024;
const MAX_UNDECIDED_GROUPS = 1000;
/** How LiteLLM and OpenRouter say that an error is Anthropic's. */
const ANTHROPIC_ERROR = /^\s*\{\s*"error":.*(?:AnthropicException|"provider_name":\s*"Anthropic")/s;
/** LiteLLM puts Gemini's thinking in `thinking_blocks` too, and adds these members to its replies. */
const GEMINI_MEMBER = /"(?:vertex_ai_\w+|thought_signatures)":/;
/** An id that the API gives to a tool call, and a thinking block that a gateway left among a message's content. */
const CLAUDE_CONTENT = /"id":\s*"toolu_|"type":\s*"thinking",\s*"thinking":\s*"/;

const hasClaudeContent = (text: string): boolean => isChatWithClaude([], [text]) || CLAUDE_CONTENT.test(text);

const toKey = (host: string, name: string): string => `${host} ${name}`;

function isReplyFromClaude({ requested, replied }: ModelNames, replyText: string): boolean {
  const isGemini = /gemini/i.test(replied ?? requested) || GEMINI_MEMBER.test(replyText);
  return mayBeClaude(replied ?? "") || (!isGemini && hasClaudeContent(replyText)) || ANTHROPIC_ERROR.test(replyText);
}

/** An agent that falls back to another vendor sends Claude's thinking there too, so the names must not speak against Claude. */
function isReplayToClaude({ requested, replied }: ModelNames, { requestText, replyText }: EndedCall): boolean {
  if (isOtherVendorName(requested) || isOtherVendorName(replied ?? "") || GEMINI_MEMBER.test(replyText)) return false;
  return hasClaudeContent(requestText);
}

export class CallSorter {
  /** The calls to models that were not Claude, as far as is known by now. */
  otherVendorCalls = 0;
  /** The names by which Claude was asked for. The name "" stands for a host that has served Claude under any name. */
  private readonly aliases = new Set<string>();
  /** The names that Claude's replies had. LiteLLM's proxy repeats the alias there, while OpenRouter names the real model. */
  private readonly replyNames = new Set<string>();
  private readonly undecided = new Map<string, UndecidedCalls>();
  /** Oldest first. */
  private held: HeldCall[] = [];
  private heldCharacters = 0;

  /** `onLost` gets the number of calls that turned out to be Claude's, and that are no longer in memory. */
  constructor(private readonly onLost: (calls: number) => void) {}

  sort(call: EndedCall): void {
    const { url, route, requestText, replyText } = call;
    const replied = findModelName(replyText);
    const isUnread = requestText === "" && route !== "unknown";
    const requested = readRequestedModel(url, route, requestText) ?? (isUnread ? replied : null);
    if (requested === null) return;
    const names = { host: findHost(url), requested: requested || (replied ?? ""), replied };
    if (isAtOtherVendor(url)) this.otherVendorCalls++;
    else if (this.learnFrom(names, call) || this.isKnownAsClaude(names)) call.keep();
    else this.hold(names, call);
  }

  /** Returns whether the call itself shows Claude. If so, notes its names, and releases the earlier calls that had them. */
  private learnFrom(names: ModelNames, call: EndedCall): boolean {
    const { host, requested, replied } = names;
    const isClaudeReply = isReplyFromClaude(names, call.replyText);
    if (!mayBeClaude(requested) && !isClaudeReply && !isReplayToClaude(names, call)) return false;
    const knownBefore = this.aliases.size + this.replyNames.size;
    this.aliases.add(toKey(host, ""));
    if (!mayBeClaude(requested)) this.aliases.add(toKey(host, requested));
    if (isClaudeReply && replied !== null) this.replyNames.add(toKey(host, replied));
    if (this.aliases.size + this.replyNames.size > knownBefore) this.releaseKnownCalls();
    return true;
  }

  private isKnownAsClaude({ host, requested, replied }: ModelNames): boolean {
    if (!this.aliases.has(toKey(host, requested))) return false;
    if (replied === null || this.replyNames.has(toKey(host, replied))) return true;
    return replied === requested && !isOtherVendorName(replied);
  }

  private hold(names: ModelNames, { requestText, replyText, keep }: EndedCall): void {
    this.otherVendorCalls++;
    const key = JSON.stringify(names);
    if (this.undecided.size >= MAX_UNDECIDED_GROUPS && !this.undecided.has(key)) return;
    getOrCreate(this.undecided, key, () => ({ names, count: 0 })).count++;
    if (isOtherVendorName(names.replied ?? names.requested)) return;
    // The added 1,000 stand for the headers, so that empty calls cannot pile up.
    const characters = requestText.length + replyText.length + 1000;
    this.held.push({ names, characters, keep });
    this.heldCharacters += characters;
    while (this.heldCharacters > MAX_HELD_CHARACTERS) this.heldCharacters -= this.held.shift()?.characters ?? 0;
  }

  private releaseKnownCalls(): void {
    let knownCalls = 0;
    for (const [key, { names, count }] of this.undecided) {
      if (!this.isKnownAsClaude(names)) continue;
      this.undecided.delete(key);
      knownCalls += count;
    }
    const released = this.held.filter(({ names }) => this.isKnownAsClaude(names));
    this.held = this.held.filter(({ names }) => !this.isKnownAsClaude(names));
    this.otherVendorCalls -= knownCalls;
    if (knownCalls > released.length) this.onLost(knownCalls - released.length);
    for (const { characters, keep } of released) {
      this.heldCharacters -= characters;
      keep();
    }
  }
}
