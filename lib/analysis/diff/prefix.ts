import { getOrCreate } from "@/lib/base/maps";
import { hasCaveat } from "@/lib/log/log";
import type { Part } from "@/lib/model/api-terms";
import type { Compactions } from "../link/compaction";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, dropSystemMessages, getHistoryHash, type PlacedContent } from "../read/history/nodes";
import { getTraits } from "../read/message-traits";
import { areSameTools, type SystemPrompt } from "../read/setup";
import { listUnloggedParts } from "../read/threads";
import type { Change } from "./change";
import { diffHistories } from "./history-diff";
import { dropIfOnlyPinning } from "./mcp-pins";
import { diffSystems, diffTools } from "./setup-diff";
import { diffUpToTurn } from "./turn-diff";

/** A request's `system`, `tools` and messages, up to one point in an assistant turn. */
export interface Prefix {
  exchange: Exchange;
  turn: AssistantTurn;
  /** The last content of the prefix. */
  end: PlacedContent | null;
}

/** The prefix that ends with the turn's last content. */
export const toWholeTurnPrefix = (exchange: Exchange, turn: AssistantTurn): Prefix => ({ exchange, turn, end: turn.end });

/** The parts of a `Prefix` that a comparison by hashes needs. */
type ComparedPrefix = Pick<Prefix, "exchange" | "end">;

/** How each part of two prefixes compares. `hidden`: the log cannot show whether the part is the same. */
export type Likeness = Record<Part, "same" | "differs" | "hidden">;

const isVisible = ({ masked }: Change): boolean => !masked;

/**
 * A client is meant to leave system-role messages out for a model that refuses them, and to send them again afterwards. That is
 * no edit.
 */
function omitsSystemMessages({ rules, history }: Exchange, other: Exchange): boolean {
  return !rules.systemMessages && other.rules.systemMessages && !getTraits(history).systemMessage;
}

/**
 * Makes two histories comparable, by expanding summaries and dropping system-role messages where the API would. The later
 * history is undefined if it starts with a summary that the log cannot expand.
 */
function normaliseHistories(
  then: ComparedPrefix,
  now: ComparedPrefix,
  compactions: Compactions,
): [Prefix["end"], Prefix["end"] | undefined] {
  const end = compactions.expandSummariesSince(then.end, now.end);
  const ignoresSystemMessages =
    omitsSystemMessages(then.exchange, now.exchange) || omitsSystemMessages(now.exchange, then.exchange);
  return ignoresSystemMessages ? [dropSystemMessages(then.end), end && dropSystemMessages(end)] : [then.end, end];
}

const maskedSystemsDiffer = new WeakMap<SystemPrompt, WeakMap<SystemPrompt, boolean>>();

function compareSystems(a: SystemPrompt, b: SystemPrompt): Likeness[Part] {
  if (!a.masked && !b.masked) return a.hash === b.hash ? "same" : "differs";
  const known = getOrCreate(maskedSystemsDiffer, a, () => new WeakMap());
  return getOrCreate(known, b, () => diffSystems(a, b).some(isVisible)) ? "differs" : "hidden";
}

function diffToolsOfPrefixes({ exchange: a, end }: ComparedPrefix, { exchange: b }: ComparedPrefix): Change[] {
  return diffTools(a.tools, b.tools, end?.namedTools ?? []).flatMap((change) => dropIfOnlyPinning(change, a, b));
}

function compareTools(then: ComparedPrefix, now: ComparedPrefix): Likeness[Part] {
  const a = then.exchange.tools;
  const b = now.exchange.tools;
  const masked = a.masked || b.masked;
  if (areSameTools(a, b, then.end?.namedTools ?? [])) return masked ? "hidden" : "same";
  if (!masked && a.pinned === b.pinned) return "differs";
  const changes = diffToolsOfPrefixes(then, now);
  if (changes.some(isVisible)) return "differs";
  return masked || changes.length > 0 ? "hidden" : "same";
}

function compareMessages(then: ComparedPrefix, now: ComparedPrefix, compactions: Compactions): Likeness[Part] {
  const [before, after] = normaliseHistories(then, now, compactions);
  if (after === undefined) return "hidden";
  const same = getHistoryHash(before) === getHistoryHash(after);
  if (!before?.masked && !after?.masked) return same ? "same" : "differs";
  return !same && diffHistories(before, after).some(isVisible) ? "differs" : "hidden";
}

const isPartLogged = (exchange: Exchange, part: Part): boolean =>
  !exchange.detached && !listUnloggedParts(exchange).includes(part);

/** The form in which one part of the request is logged. */
const getForm = ({ form, logged }: Exchange, part: Part): string =>
  part !== "messages" && hasCaveat(logged, "flattened") ? "" : form;

function comparePart(part: Part, then: ComparedPrefix, now: ComparedPrefix, compactions: Compactions): Likeness[Part] {
  if (!isPartLogged(then.exchange, part) || !isPartLogged(now.exchange, part)) return "hidden";
  let likeness: Likeness[Part];
  if (part === "system") likeness = compareSystems(then.exchange.system, now.exchange.system);
  else if (part === "tools") likeness = compareTools(then, now);
  else likeness = compareMessages(then, now, compactions);
  // If two different loggers rebuilt the requests, a difference may be theirs and not the client's.
  return likeness === "differs" && getForm(then.exchange, part) !== getForm(now.exchange, part) ? "hidden" : likeness;
}

/**
 * Compares two prefixes by their hashes. It reads content only where a logger masked some, or where an MCP tool list is pinned.
 */
export function comparePrefixes(then: ComparedPrefix, now: ComparedPrefix, compactions: Compactions): Likeness {
  return {
    system: comparePart("system", then, now, compactions),
    tools: comparePart("tools", then, now, compactions),
    messages: comparePart("messages", then, now, compactions),
  };
}

/** The changes in `system` and `tools`, for the parts that `likeness` says differ. */
export function diffSetup(then: Prefix, now: Prefix, likeness: Likeness): Change[] {
  return [
    ...(likeness.system === "differs" ? diffSystems(then.exchange.system, now.exchange.system) : []),
    ...(likeness.tools === "differs" ? diffToolsOfPrefixes(then, now) : []),
  ].filter(isVisible);
}

/** The changes in the messages. If the last reply was `reshaped` when it was first replayed, changes inside it get that cause. */
export function diffMessages(then: Prefix, now: Prefix, compactions: Compactions, reshaped: boolean): Change[] {
  const [before, after = now.end] = normaliseHistories(then, now, compactions);
  return diffUpToTurn({ turn: then.turn, end: before }, { turn: now.turn, end: after }, reshaped).filter(isVisible);
}
