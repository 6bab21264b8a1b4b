import { pluck } from "@/lib/base/maps";
import { blockPath } from "@/lib/model/blocks";
import { contentIn, type History } from "./history";
import type { Content, Thinking } from "./message";

/** What the migration checks ask of a request's messages. A string is the path of the first message with that trait. */
export interface MessageTraits {
  systemMessage?: string;
  turnScoped?: string;
  perMessageEffort?: string;
  toolChange?: string;
  inlineTool?: string;
  scopedToolChange?: string;
  systemInToolCall?: string;
  /** A system-role message with content that follows no user message, or that a user message follows. */
  systemMisplaced?: string;
  /** The first such message since the last one of another role. */
  openInstruction?: string;
  /** What MCP servers listed as their tools, oldest first. */
  listings: Content[];
  /** A tool result that follows a summary, its call being gone. */
  orphanResult?: string;
  signedCompaction?: string;
  /** The path of the first thinking block that has a cache marker. */
  markedThinking?: string;
  /** A tool call has no result yet. */
  awaitsResult: boolean;
}

/** After a user message, or a turn that paused on a server tool's result. */
function canTakeSystemMessage(history: History | null): boolean {
  let at = history;
  while (at?.message?.role === "system") at = at.previous;
  return at?.message?.role === "user" || at?.end?.content.type.endsWith("_tool_result") === true;
}

function extendTraits(before: MessageTraits, { message, length, end, previous }: History): MessageTraits {
  if (!message) return before;
  const contents = contentIn([message]);
  const at = (holds: unknown): string | undefined => (holds ? `messages.${length - 1}` : undefined);
  const calls = contents.some((content) => content.type === "tool_use");
  const answers = contents.some((content) => content.type === "tool_result");
  const afterSummary = previous?.end?.content.compaction && end?.compaction;
  const instructs = message.role === "system" && message.blockCount > 0;
  const listings = contents.filter((content) => content.type === "mcp_tool_listing");
  const marked = message.blocks.find((block): block is Thinking => block.kind === "thinking" && block.cacheMarked);
  return {
    systemMessage: before.systemMessage ?? at(message.role === "system"),
    systemMisplaced:
      before.systemMisplaced ??
      (message.role === "user"
        ? before.openInstruction
        : at(instructs && !before.awaitsResult && !canTakeSystemMessage(previous))),
    openInstruction: message.role === "system" ? (before.openInstruction ?? at(instructs && !before.awaitsResult)) : undefined,
    listings: listings.length > 0 ? [...before.listings, ...listings] : before.listings,
    turnScoped: before.turnScoped ?? at(message.turnScoped),
    perMessageEffort: before.perMessageEffort ?? at(message.effort),
    toolChange: before.toolChange ?? at(message.toolChanges),
    inlineTool: before.inlineTool ?? at(message.toolChanges === "inline"),
    scopedToolChange: before.scopedToolChange ?? at(message.turnScoped && message.toolChanges),
    systemInToolCall: before.systemInToolCall ?? at(message.role === "system" && before.awaitsResult),
    orphanResult: before.orphanResult ?? at(answers && afterSummary),
    signedCompaction: before.signedCompaction ?? at(contents.some((content) => content.compaction?.signature)),
    markedThinking: before.markedThinking ?? (marked && blockPath(length - 1, marked.contentIndex)),
    awaitsResult: message.role === "user" ? false : calls || before.awaitsResult,
  };
}

/** A request nearly always leaves the history of another near its end. */
const MEMOIZED_NODES = 10;

const traitsByHistory = new WeakMap<History, MessageTraits>();

function inheritsTraits({ graft }: History): boolean {
  if (!graft) return false;
  const [{ listings, ...own }, { listings: others, ...theirs }] = [traitsOf(graft.base), traitsOf(graft.stock)];
  return JSON.stringify(own) === JSON.stringify(theirs) && `${pluck(listings, "hash")}` === `${pluck(others, "hash")}`;
}

export function traitsOf(last: History): MessageTraits {
  const pending: History[] = [];
  let at: History | null = last;
  for (; at && !traitsByHistory.has(at) && !inheritsTraits(at); at = at.previous) pending.push(at);
  const start = (at && (traitsByHistory.get(at) ?? traitsOf(at.source ?? at))) ?? { awaitsResult: false, listings: [] };
  return pending.reduceRight((before, history, back) => {
    const traits = extendTraits(before, history);
    if (back < MEMOIZED_NODES) traitsByHistory.set(history, traits);
    return traits;
  }, start);
}
