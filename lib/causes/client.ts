import { findChatRecord } from "@/lib/analysis/read/chat-paths";
import type { Exchange } from "@/lib/analysis/read/exchange";
import { getTraits } from "@/lib/analysis/read/message-traits";
import { getOrCreate } from "@/lib/base/maps";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat } from "@/lib/log/log";
import { collectClues, detectSender, MANIFESTS, type Sender } from "@/lib/recipes/frameworks";
import type { Quirks } from "@/lib/recipes/quirks";
import type { Dialect } from "./snippet";

/** What a log shows about the code that sent a request, as far as it decides which fix to give and how to write it. */
export interface Client extends Sender {
  /** The quirks of the library that the request passed through. With a proxy in between, that is not `framework`. */
  quirks: Quirks;
  dialect: Dialect;
  betaAdvice: string | undefined;
}

const NO_QUIRKS: Quirks = { edits: [] };

function findQuirks({ logged, params, platform, history }: Exchange): Quirks | undefined {
  const hasSystemMessage = Boolean(getTraits(history).systemMessage);
  const clues = { platform, betas: logged.betas ?? [], hasSystemMessage, ...collectClues(logged, params) };
  return Object.values(MANIFESTS)
    .map((manifest) => manifest.findQuirks?.(clues))
    .find(Boolean);
}

/** Every framework's recipes use its Anthropic provider, so none fits a client that speaks the chat shape. */
function describeChatClient(exchange: Exchange, chat: Exchange): Client {
  const { language } = detectSender(collectClues(chat.logged, chat.params));
  return {
    language,
    quirks: (wasChatShaped(exchange) ? undefined : findQuirks(exchange)) ?? NO_QUIRKS,
    dialect: { language: language ?? "javascript", isConverse: false, isChat: true },
    betaAdvice: undefined,
  };
}

function describeClient(exchange: Exchange): Client {
  const chat = findChatRecord(exchange);
  if (chat) return describeChatClient(exchange, chat);
  // If both sides of a gateway are logged, the upstream record has the gateway's user agent.
  const sent = exchange.sentByClient ?? exchange;
  const clues = collectClues(sent.logged, sent.params);
  // A framework's own span names the framework, where the nearer record of an SDK's tracer does not.
  const ownSpan = exchange.others.find(({ logged }) => logged.format in MANIFESTS && hasCaveat(logged, "translated"));
  const { framework, language } = detectSender(ownSpan ? collectClues(ownSpan.logged, ownSpan.params) : clues);
  const manifest = framework && MANIFESTS[framework];
  return {
    framework,
    language,
    quirks: findQuirks(exchange) ?? findQuirks(sent) ?? NO_QUIRKS,
    dialect: {
      language: language ?? manifest?.language ?? "javascript",
      isConverse: clues.isConverse && !manifest?.hidesConverse,
    },
    betaAdvice: manifest?.betaAdvice,
  };
}

const clients = new WeakMap<Exchange, Client>();

export const identifyClient = (exchange: Exchange): Client => getOrCreate(clients, exchange, () => describeClient(exchange));

/** A clause that says why a feature with these beta headers would not arrive. Any one of the headers enables the feature. */
export function explainLostBetas(exchange: Exchange, headers: string[]): string | false {
  const { losesBetas } = identifyClient(exchange).quirks;
  if (!losesBetas || headers.length === 0) return false;
  return headers.every((header) => losesBetas.headers.includes(header)) && losesBetas.clause;
}
