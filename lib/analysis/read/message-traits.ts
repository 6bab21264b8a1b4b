import { pluck } from "@/lib/base/maps";
import { formatBlockPath } from "@/lib/model/blocks";
import { type History, listContent } from "./history/nodes";
import { findEquivalentHistory } from "./history/walks";
import type { Content, Thinking } from "./message";

/**
 * Facts about a request's messages that the checks in `lib/causes` ask for. Each string is the path of the first message that
 * has the trait, such as `messages.4`, and is undefined if no message has it.
 */
export interface MessageTraits {
  /** A system-role message. */
  systemMessage?: string;
  /** A message with `clear_at: "next_user_message"`. */
  turnScoped?: string;
  /** A system-role message that sets the effort. */
  perMessageEffort?: string;
  /** A system-role message that adds or removes a tool. */
  toolChange?: string;
  /** A system-role message that holds a tool's definition. */
  inlineTool?: string;
  /** A turn-scoped message that changes the tools. */
  scopedToolChange?: string;
  /** A system-role message between a tool call and its result. */
  systemInToolCall?: string;
  /** A system-role message with content that does not follow a user message, or that a user message follows. */
  systemMisplaced?: string;
  /** The first system-role message with content since the last message of another role. A user message next would misplace it. */
  openInstruction?: string;
  /** The `mcp_tool_listing` blocks, oldest first. */
  listings: Content[];
  /** A tool result right after a compaction summary, which has replaced the tool call. */
  orphanResult?: string;
  /** A message with a signed compaction block. */
  signedCompaction?: string;
  /** The path of the first thinking block that has a cache marker. */
  markedThinking?: string;
  /** Whether a tool call has no result yet. */
  awaitsResult: boolean;
}

/** The API takes a system-role message after a user message, or after a turn that paused on a server tool's result. */
function canTakeSystemMessage(history: History | null): boolean {
  let node = history;
  while (node?.message?.role === "system") node = node.previous;
  return node?.message?.role === "user" || node?.end?.content.type.endsWith("_tool_result") === true;
}

/** The traits of a history, given those of the history before its last message. */
function extendTraits(before: MessageTraits, { message, length, end, previous }: History): MessageTraits {
  if (!message) return before;
  const contents = listContent([message]);
  const getPathIf = (condition: unknown): string | undefined => (condition ? `messages.${length - 1}` : undefined);
  const hasCall = contents.some((content) => content.type === "tool_use");
  const hasResult = contents.some((content) => content.type === "tool_result");
  const followsSummary = previous?.end?.content.compaction && end?.compaction;
  const isSystem = message.role === "system";
  const isInstruction = isSystem && message.blockCount > 0 && !before.awaitsResult;
  const listings = contents.filter((content) => content.type === "mcp_tool_listing");
  const marked = message.blocks.find((block): block is Thinking => block.kind === "thinking" && block.cache.marker !== null);
  return {
    systemMessage: before.systemMessage ?? getPathIf(isSystem),
    systemMisplaced:
      before.systemMisplaced ??
      (message.role === "user" ? before.openInstruction : getPathIf(isInstruction && !canTakeSystemMessage(previous))),
    openInstruction: isSystem ? (before.openInstruction ?? getPathIf(isInstruction)) : undefined,
    listings: listings.length > 0 ? [...before.listings, ...listings] : before.listings,
    turnScoped: before.turnScoped ?? getPathIf(message.turnScoped),
    perMessageEffort: before.perMessageEffort ?? getPathIf(message.effort),
    toolChange: before.toolChange ?? getPathIf(message.toolChanges),
    inlineTool: before.inlineTool ?? getPathIf(message.toolChanges === "inline"),
    scopedToolChange: before.scopedToolChange ?? getPathIf(message.turnScoped && message.toolChanges),
    systemInToolCall: before.systemInToolCall ?? getPathIf(isSystem && before.awaitsResult),
    orphanResult: before.orphanResult ?? getPathIf(hasResult && followsSummary),
    signedCompaction: before.signedCompaction ?? getPathIf(contents.some((content) => content.compaction?.signature)),
    markedThinking: before.markedThinking ?? (marked && formatBlockPath(length - 1, marked.contentIndex)),
    awaitsResult: message.role === "user" ? false : hasCall || before.awaitsResult,
  };
}

/** Only a history's last few nodes are memoized, because the next request nearly always branches off near the end. */
const MEMOIZED_NODES = 10;

const traitsByHistory = new WeakMap<History, MessageTraits>();

function haveSameTraits(a: History, b: History): boolean {
  const serialise = ({ listings, ...rest }: MessageTraits): string => JSON.stringify([rest, pluck(listings, "hash")]);
  return serialise(getTraits(a)) === serialise(getTraits(b));
}

function findKnownTraits(history: History): MessageTraits | undefined {
  const memoized = traitsByHistory.get(history);
  if (memoized) return memoized;
  const equivalent = findEquivalentHistory(history, haveSameTraits);
  return equivalent ? getTraits(equivalent) : undefined;
}

export function getTraits(last: History): MessageTraits {
  const pending: History[] = [];
  let known: MessageTraits | undefined;
  for (let node: History | null = last; node; node = node.previous) {
    known = findKnownTraits(node);
    if (known) break;
    pending.push(node);
  }
  return pending.reduceRight((before, history, stepsFromEnd) => {
    const traits = extendTraits(before, history);
    if (stepsFromEnd < MEMOIZED_NODES) traitsByHistory.set(history, traits);
    return traits;
  }, known ?? { awaitsResult: false, listings: [] });
}
