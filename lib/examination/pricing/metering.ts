import type { Conversation } from "@/lib/analysis/analysis";
import type { Finding } from "@/lib/analysis/blame/findings";
import type { ParentLink } from "@/lib/analysis/link/link";
import type { Exchange } from "@/lib/analysis/read/exchange";
import type { History } from "@/lib/analysis/read/history";
import { asObject, asString } from "@/lib/base/json";
import { groupBy } from "@/lib/base/maps";
import { excerpt } from "@/lib/base/words";
import type { Cause } from "@/lib/causes/causes";
import type { MeteredRequest } from "@/lib/cost/metered-request";
import type { ModelTable } from "@/lib/model/models";
import { promptChanges } from "./prompt-changes";

export type Metered = MeteredRequest<Finding<Cause>>;

/** Bedrock names the route in the model's id, and Google Cloud in the URL. An id that hides it counts as global. */
function isRegional({ platform, logged: { model, url } }: Exchange): boolean {
  if (platform === "vertex") return /\/locations\/(?!global\/)/.test(url ?? "");
  return platform === "bedrock" && /(?<!global\.)anthropic\.claude/.test(model ?? "");
}

function addsSystemMessage({ history }: Exchange, { shared }: ParentLink): boolean {
  for (let at: History | null = history; at && at.length > shared.after.from.length; at = at.previous)
    if (at.message?.role === "system") return true;
  return false;
}

function missReasonOf({ cacheMissReason }: Exchange): string | null {
  const word = asString(asObject(cacheMissReason).type) ?? asString(cacheMissReason);
  return word ? excerpt(word, 60) : null;
}

/** What pricing needs to know of each request of one conversation. */
export function meter({ requests }: Conversation, findings: Finding<Cause>[], models: ModelTable): Map<Exchange, Metered> {
  const metered = new Map<Exchange, Metered>();
  const shown = groupBy(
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
      // A server tool's later iterations cache a part of the reply too.
      cachedMessages: history.length + Number(usage !== null && usage.first !== usage.last),
      ...promptChanges(request, shown.get(exchange) ?? []),
      addsSystemMessage: link !== null && addsSystemMessage(exchange, link),
      cacheMissReason: missReasonOf(exchange),
    });
  }
  return metered;
}
