import { getOrCreate } from "@/lib/base/maps";
import { MASK } from "@/lib/credentials/request-head";
import { wasChatShaped } from "@/lib/log/format-traits";
import { hasCaveat } from "@/lib/log/log";
import { readEffortSetting } from "@/lib/model/blocks";
import { canonicalise } from "@/lib/model/canonical";
import { isIncomplete } from "../link/reply";
import type { Exchange } from "../read/exchange";
import { listMessages } from "../read/history/walks";
import type { Message } from "../read/message";
import { type Change, readValues } from "./change";
import { dropTranslation } from "./chat-translation";
import { diffHistories } from "./history-diff";
import { diffSystems, diffTools } from "./setup-diff";

/** How a call differs between the client's record and the record behind a gateway. */
export interface GatewayDiff {
  /** Everything that the gateway changed, such as "the system prompt". These names hold no text from the log. */
  names: string[];
  /** The gateway's changes to the prefix. */
  changes: Change[];
  /** Whether the reply's signatures differ between the two records. */
  changedReply: boolean;
}

const PART_NAMES = { system: "the system prompt", tools: "the tools", messages: "the messages" };

const joinSignatures = (messages: Message[]): string =>
  messages.flatMap(({ blocks }) => blocks.flatMap((block) => (block.kind === "thinking" ? `${block.signature},` : []))).join("");

const createParamReader =
  (name: string): ((exchange: Exchange) => unknown) =>
  ({ params }) =>
    JSON.stringify(canonicalise(params[name] ?? null));

const SETTINGS: [name: string, read: (exchange: Exchange) => unknown][] = [
  ["the model", ({ requestedModel }) => requestedModel],
  ["the thinking setting", createParamReader("thinking")],
  ["the effort", ({ params }) => readEffortSetting(params)],
  ["the tool choice", createParamReader("tool_choice")],
  ["the context management", createParamReader("context_management")],
  [
    "the sampling settings",
    (exchange) => ["temperature", "top_p", "top_k"].map((name) => createParamReader(name)(exchange)).join(),
  ],
];

function diffPrefixes(sent: Exchange, received: Exchange): Change[] {
  const all = [
    ...diffSystems(sent.system, received.system),
    ...diffTools(sent.tools, received.tools, sent.history.end?.namedTools ?? []),
    ...diffHistories(sent.history.end, received.history.end),
  ];
  const isLogged = ({ part }: Change): boolean => ![sent, received].some(({ logged }) => logged.unlogged.includes(part));
  // An import can mask a credential in one record and keep it in the other, which is not the gateway's doing.
  const isVisible = (change: Change): boolean => !change.masked && !JSON.stringify(readValues(change.before)).includes(MASK);
  return (wasChatShaped(sent) ? dropTranslation(all) : all).filter((change) => isLogged(change) && isVisible(change));
}

/** A logger that assembles a stream can lose signatures by itself, so only complete replies with a URL are compared. */
function changesReply(sent: Exchange, received: Exchange): boolean {
  // The chat shape's caveats are about what the gateway passed on, and not about what the logger kept.
  const isComplete = (side: Exchange): boolean => !isIncomplete(side) && (wasChatShaped(side) || !side.logged.caveats?.length);
  const areComplete = [sent, received].every((side) => side.logged.url && isComplete(side));
  return (
    areComplete &&
    sent.reply !== null &&
    received.reply !== null &&
    joinSignatures([sent.reply]) !== joinSignatures([received.reply])
  );
}

function changesThinking(sent: Exchange, received: Exchange): boolean {
  const hasAllMessages = sent.continuesId === null && !sent.logged.unlogged.includes("messages") && !sent.history.end?.omitted;
  return hasAllMessages && joinSignatures(listMessages(sent.history)) !== joinSignatures(listMessages(received.history));
}

function diffRecords(sent: Exchange, received: Exchange): GatewayDiff {
  const changes = sent.continuesId === null ? diffPrefixes(sent, received) : [];
  const changedReply = changesReply(sent, received);
  const changedSettings = hasCaveat(sent.logged, "settings") ? [] : SETTINGS.filter(([, read]) => read(sent) !== read(received));
  const dropsBeta = sent.logged.betas?.some((beta) => received.logged.betas?.includes(beta) === false);

  const names = [...new Set(changes.map(({ part }) => PART_NAMES[part]))];
  if (changesThinking(sent, received)) names.push("the thinking blocks");
  names.push(...changedSettings.map(([name]) => name));
  if (dropsBeta) names.push("the beta headers");
  if (changedReply) names.push("the thinking in the reply");
  return { names, changes, changedReply };
}

const gatewayDiffs = new WeakMap<Exchange, GatewayDiff>();

/** Null if the log has the call from only one side of a gateway. */
export function diffGateway(exchange: Exchange): GatewayDiff | null {
  const { sentByClient } = exchange;
  return sentByClient && getOrCreate(gatewayDiffs, exchange, () => diffRecords(sentByClient, exchange));
}
