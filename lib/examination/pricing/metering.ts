import type { Conversation } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { ParentLink } from "@/lib/analysis/link/link";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { History } from "@/lib/analysis/read/history/nodes";
import { asObject, asString } from "@/lib/base/json";
import { groupBy } from "@/lib/base/maps";
import { toExcerpt } from "@/lib/base/words";
import type { Cause } from "@/lib/causes/causes";
import type { MeteredRequest } from "@/lib/cost/metered-request";
import type { ContentStore } from "@/lib/log/content-store";
import type { ModelTable } from "@/lib/model/models";
import { getCachePrompt } from "./cache-prompt";
import { findPromptChanges } from "./prompt-changes";

/** A request reduced to what `lib/cost` needs in order to price it. */
export type Metered = MeteredRequest<Finding<Cause>>;

/** Bedrock shows the route in the model id, and Google Cloud in the URL. An id that shows no route counts as global. */
function isRegional({ platform, logged: { model, url } }: Exchange): boolean {
  if (platform === "vertex") return /\/locations\/(?!global\/)/.test(url ?? "");
  return platform === "bedrock" && /(?<!global\.)anthropic\.claude/.test(model ?? "");
}

/** Whether a system-role message is among the messages that the request adds to its parent's. */
function addsSystemMessage(exchange: Exchange, { shared }: ParentLink): boolean {
  const sharedLength = shared.after.from.length;
  for (let history: History | null = exchange.history; history && history.length > sharedLength; history = history.previous)
    if (history.message?.role === "system") return true;
  return false;
}

function readMissReason({ cacheMissReason }: Exchange): string | null {
  const reason = asString(asObject(cacheMissReason).type) ?? asString(cacheMissReason);
  return reason ? toExcerpt(reason, 60) : null;
}

const isServerToolBlock = (type: string): boolean =>
  type === "server_tool_use" || type === "mcp_tool_use" || type.endsWith("_tool_result");

/** After each result of a server tool the model reads its prompt again, and the top level of `usage` adds those passes up. */
function isSummed({ usage, reply }: Exchange): boolean {
  if (!usage || usage.iterations.length > 1) return false;
  return (
    usage.webSearches > 0 || (reply?.blocks.some((block) => block.kind === "content" && isServerToolBlock(block.type)) ?? false)
  );
}

/** Reduces each request of a conversation to what pricing needs. */
export function meterConversation(
  { requests }: Conversation,
  findings: Finding<Cause>[],
  { models, content }: { models: ModelTable; content: ContentStore },
): Map<Exchange, Metered> {
  const metered = new Map<Exchange, Metered>();
  const occurrencesByExchange = groupBy(
    findings.flatMap(({ occurrences }) => occurrences),
    ({ exchange }) => exchange,
  );
  for (const request of requests) {
    const { exchange, link, loss, judgement, hypothetical, effort } = request;
    const parent = (link && metered.get(link.parent)) ?? null;
    const prompt = getCachePrompt(request, content);
    metered.set(exchange, {
      logged: exchange.logged,
      isTurn: exchange.kind === "turn",
      isWarmUp: exchange.kind === "warm_up",
      isSimulated: exchange.answeredBy === "simulator",
      isContext: false,
      models,
      model: judgement.model,
      repriced: hypothetical,
      regional: isRegional(exchange),
      effort,
      startedAt: exchange.logged.startedAt,
      usage: exchange.usage,
      parent,
      paidFor: [...loss.paid],
      atRiskFor: [...loss.ifEnforced],
      prompt,
      isSummed: isSummed(exchange),
      isClearedByServer: exchange.contextEdited,
      ...findPromptChanges(request, occurrencesByExchange.get(exchange) ?? [], { before: parent?.prompt, after: prompt }),
      addsSystemMessage: link !== null && addsSystemMessage(exchange, link),
      cacheMissReason: readMissReason(exchange),
    });
  }
  return metered;
}

/** Leaves out synthetic conversations unless the log has no others, so that made-up token counts never reach a real total. */
export function preferRealConversations<Item>(conversations: Item[], isSynthetic: (conversation: Item) => boolean): Item[] {
  const real = conversations.filter((conversation) => !isSynthetic(conversation));
  return real.length > 0 ? real : conversations;
}
