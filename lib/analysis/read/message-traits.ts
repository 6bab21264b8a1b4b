import { remembered } from "@/lib/model/maps";
import { contentIn, type History } from "./history";

/** What the migration checks ask of a request's messages. A string is the path of the first message with that trait. */
export interface MessageTraits {
  turnScoped?: string;
  perMessageEffort?: string;
  toolChange?: string;
  inlineTool?: string;
  scopedToolChange?: string;
  systemInToolCall?: string;
  /** A tool result that follows a summary, its call being gone. */
  orphanResult?: string;
  signedCompaction?: string;
  /** A tool call has no result yet. */
  awaitsResult: boolean;
}

function traitsAfter(before: MessageTraits, { message, length, end, previous }: History): MessageTraits {
  if (!message) return before;
  const contents = contentIn([message]);
  const at = (holds: unknown): string | undefined => (holds ? `messages.${length - 1}` : undefined);
  const calls = contents.some((content) => content.type === "tool_use");
  const answers = contents.some((content) => content.type === "tool_result");
  const afterSummary = previous?.end?.content.compaction && end?.compaction;
  return {
    turnScoped: before.turnScoped ?? at(message.turnScoped),
    perMessageEffort: before.perMessageEffort ?? at(message.effort),
    toolChange: before.toolChange ?? at(message.toolChanges),
    inlineTool: before.inlineTool ?? at(message.toolChanges === "inline"),
    scopedToolChange: before.scopedToolChange ?? at(message.turnScoped && message.toolChanges),
    systemInToolCall: before.systemInToolCall ?? at(message.role === "system" && before.awaitsResult),
    orphanResult: before.orphanResult ?? at(answers && afterSummary),
    signedCompaction: before.signedCompaction ?? at(contents.some((content) => content.compaction?.signature)),
    awaitsResult: message.role === "user" ? false : calls || before.awaitsResult,
  };
}

const known = new WeakMap<History, MessageTraits>();

export function traitsOf(last: History): MessageTraits {
  const pending: History[] = [];
  let at: History | null = last;
  for (; at && !known.has(at); at = at.previous) pending.push(at);
  const start = (at && known.get(at)) ?? { awaitsResult: false };
  return pending.reduceRight((traits, history) => remembered(known, history, () => traitsAfter(traits, history)), start);
}
