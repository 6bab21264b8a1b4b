import { remembered } from "@/lib/base/maps";
import { MASK } from "@/lib/credentials/headers-and-urls";
import { hasCaveat } from "@/lib/log/log";
import { effortIn } from "@/lib/model/blocks";
import { canonical } from "@/lib/model/canonical";
import type { Exchange } from "../read/exchange";
import { messagesUpTo } from "../read/history";
import type { Message } from "../read/message";
import { type Change, readValues } from "./change";
import { historyChanges } from "./history-diff";
import { systemChanges, toolChanges } from "./setup-diff";

/** How a call differs between its client's record and the one behind a gateway. */
export interface GatewayDiff {
  /** All that it changed, in words that hold no text from the log. */
  names: string[];
  /** Of the prefix. */
  changes: Change[];
  changedReply: boolean;
}

const PART_NAMES = { system: "the system prompt", tools: "the tools", messages: "the messages" };

const joinSignatures = (messages: Message[]): string =>
  messages.flatMap(({ blocks }) => blocks.flatMap((block) => (block.kind === "thinking" ? `${block.signature},` : []))).join("");

const createParamReader =
  (name: string): ((exchange: Exchange) => unknown) =>
  ({ params }) =>
    JSON.stringify(canonical(params[name] ?? null));

const SETTINGS: [name: string, of: (exchange: Exchange) => unknown][] = [
  ["the model", ({ requestedModel }) => requestedModel],
  ["the thinking setting", createParamReader("thinking")],
  ["the effort", ({ params }) => effortIn(params)],
  ["the tool choice", createParamReader("tool_choice")],
  ["the context management", createParamReader("context_management")],
  [
    "the sampling settings",
    (exchange) => ["temperature", "top_p", "top_k"].map((name) => createParamReader(name)(exchange)).join(),
  ],
];

function diffPrefixes(sent: Exchange, got: Exchange): Change[] {
  const all = [
    ...systemChanges(sent.system, got.system),
    ...toolChanges(sent.tools, got.tools, sent.history.end?.namedTools ?? []),
    ...historyChanges(sent.history.end, got.history.end),
  ];
  const isLogged = ({ part }: Change): boolean => ![sent, got].some(({ logged }) => logged.unlogged.includes(part));
  // An import can mask in one record what it keeps in the other.
  return all.filter((change) => !change.masked && isLogged(change) && !JSON.stringify(readValues(change.before)).includes(MASK));
}

/** A logger that assembles a stream can lose signatures by itself, so only whole replies with a host are held against each other. */
function changesReply(sent: Exchange, got: Exchange): boolean {
  const whole = [sent, got].every(({ logged }) => logged.url && !logged.response?.partial && !logged.caveats?.length);
  return whole && sent.reply !== null && got.reply !== null && joinSignatures([sent.reply]) !== joinSignatures([got.reply]);
}

function diffRecords(sent: Exchange, got: Exchange): GatewayDiff {
  const [changes, changedReply] = [sent.continuesId === null ? diffPrefixes(sent, got) : [], changesReply(sent, got)];
  const comparable = sent.continuesId === null && !sent.logged.unlogged.includes("messages") && !sent.history.end?.gap;
  const [before, after] = [sent, got].map(({ history }) => comparable && joinSignatures(messagesUpTo(history)));
  const settings = hasCaveat(sent.logged, "settings") ? [] : SETTINGS.filter(([, of]) => of(sent) !== of(got));
  const names = [
    ...new Set(changes.map(({ part }) => PART_NAMES[part])),
    before !== after && "the thinking blocks",
    ...settings.map(([name]) => name),
    sent.logged.betas?.some((beta) => got.logged.betas?.includes(beta) === false) === true && "the beta headers",
    changedReply && "the thinking in the reply",
  ];
  return { names: names.filter((name) => name !== false), changes, changedReply };
}

const gatewayDiffs = new WeakMap<Exchange, GatewayDiff>();

/** Null where the log has the call from one side only. */
export function gatewayDiff(exchange: Exchange): GatewayDiff | null {
  const { sentByClient } = exchange;
  return sentByClient && remembered(gatewayDiffs, exchange, () => diffRecords(sentByClient, exchange));
}
