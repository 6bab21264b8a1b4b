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
import type { ModelTable } from "@/lib/model/models";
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

/** Reduces each request of a conversation to what pricing needs. */
export function meterConversation(
  { requests }: Conversation,
  findings: Finding<Cause>[],
  models: ModelTable,
): Map<Exchange, Metered> {
  const metered = new Map<Exchange, Metered>();
  const occurrencesByExchange = groupBy(
    findings.flatMap(({ occurrences }) => occurrences),
    ({ exchange }) => exchange,
  );
  for (const request of requests) {
    const { exchange, link, loss, judgement, hypothetical, effort } = request;
    const { usage, history } = exchange;
    metered.set(exchange, {
      isTurn: exchange.kind === "turn",
      models,
      model: judgement.model,
      repriced: hypothetical,
      regional: isRegional(exchange),
      effort,
      startedAt: exchange.logged.startedAt,
      usage,
      parent: (link && metered.get(link.parent)) ?? null,
      paidFor: [...loss.paid],
      atRiskFor: [...loss.ifEnforced],
      // When a server tool runs several iterations, the later ones cache part of the reply too, which is one more message.
      cachedMessages: history.length + Number(usage !== null && usage.first !== usage.last),
      ...findPromptChanges(request, occurrencesByExchange.get(exchange) ?? []),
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
