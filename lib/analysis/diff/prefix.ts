import { remembered } from "@/lib/base/maps";
import type { Part } from "@/lib/model/vocabulary";
import type { Compactions } from "../link/compaction";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo, type PlacedContent, withoutSystemMessages } from "../read/history";
import { traitsOf } from "../read/message-traits";
import { type SystemPrompt, sameTools } from "../read/setup";
import type { Change } from "./change";
import { historyChanges } from "./history-diff";
import { unlessPinning } from "./mcp-pins";
import { systemChanges, toolChanges } from "./setup-diff";
import { turnChanges } from "./turn-diff";

/** Everything that a request has up to one point of an assistant turn. */
export interface Prefix {
  exchange: Exchange;
  turn: AssistantTurn;
  end: PlacedContent | null;
}

export const wholeTurn = (exchange: Exchange, turn: AssistantTurn): Prefix => ({ exchange, turn, end: turn.end });

/** As much of one as a comparison by hashes needs. */
type Past = Pick<Prefix, "exchange" | "end">;

/** `hidden`: the log cannot show whether the part is the same. */
export type Likeness = Record<Part, "same" | "differs" | "hidden">;

const shows = ({ masked }: Change): boolean => !masked;

/** A client is meant to leave system-role messages out for a model that refuses them, and to send them again afterwards. */
function leftOutFor({ rules, history }: Exchange, other: Exchange): boolean {
  return !rules.systemMessages && other.rules.systemMessages && !traitsOf(history).systemMessage;
}

/** The two histories in the same terms. The later is undefined where it rests on a summary that the log cannot expand. */
function historiesOf(then: Past, now: Past, compactions: Compactions): [Prefix["end"], Prefix["end"] | undefined] {
  const end = compactions.inTermsOf(then.end, now.end);
  const spared = leftOutFor(then.exchange, now.exchange) || leftOutFor(now.exchange, then.exchange);
  return spared ? [withoutSystemMessages(then.end), end && withoutSystemMessages(end)] : [then.end, end];
}

const maskedSystems = new WeakMap<SystemPrompt, WeakMap<SystemPrompt, boolean>>();

function systemLikeness(a: SystemPrompt, b: SystemPrompt): Likeness[Part] {
  if (!a.masked && !b.masked) return a.hash === b.hash ? "same" : "differs";
  const known = remembered(maskedSystems, a, () => new WeakMap());
  return remembered(known, b, () => systemChanges(a, b).some(shows)) ? "differs" : "hidden";
}

function changedTools({ exchange: a, end }: Past, { exchange: b }: Past): Change[] {
  return toolChanges(a.tools, b.tools, end?.namedTools ?? []).flatMap((change) => unlessPinning(change, a, b));
}

function toolsLikeness(then: Past, now: Past): Likeness[Part] {
  const [a, b] = [then.exchange.tools, now.exchange.tools];
  const masked = a.masked || b.masked;
  if (sameTools(a, b, then.end?.namedTools ?? [])) return masked ? "hidden" : "same";
  if (!masked && a.pinned === b.pinned) return "differs";
  const changes = changedTools(then, now);
  return changes.some(shows) ? "differs" : masked || changes.length > 0 ? "hidden" : "same";
}

function messagesLikeness(then: Past, now: Past, compactions: Compactions): Likeness[Part] {
  const [before, after] = historiesOf(then, now, compactions);
  if (after === undefined) return "hidden";
  const same = hashUpTo(before) === hashUpTo(after);
  if (!before?.masked && !after?.masked) return same ? "same" : "differs";
  return !same && historyChanges(before, after).some(shows) ? "differs" : "hidden";
}

const logs = ({ detached, logged }: Exchange, part: Part): boolean => !detached && !logged.unlogged.includes(part);

function partLikeness(part: Part, then: Past, now: Past, compactions: Compactions): Likeness[Part] {
  const [a, b] = [then.exchange, now.exchange];
  if (!logs(a, part) || !logs(b, part)) return "hidden";
  const likeness =
    part === "system"
      ? systemLikeness(a.system, b.system)
      : part === "tools"
        ? toolsLikeness(then, now)
        : messagesLikeness(then, now, compactions);
  // Between two forms of record, a difference may be the loggers' alone.
  return likeness === "differs" && a.form !== b.form ? "hidden" : likeness;
}

/** Compares prefixes by their hashes. Content is read only where a logger masked some of it, or a tool list is pinned. */
export function comparePrefixes(then: Past, now: Past, compactions: Compactions): Likeness {
  return {
    system: partLikeness("system", then, now, compactions),
    tools: partLikeness("tools", then, now, compactions),
    messages: partLikeness("messages", then, now, compactions),
  };
}

export function setupChanges(then: Prefix, now: Prefix, likeness: Likeness): Change[] {
  return [
    ...(likeness.system === "differs" ? systemChanges(then.exchange.system, now.exchange.system) : []),
    ...(likeness.tools === "differs" ? changedTools(then, now) : []),
  ].filter(shows);
}

/** A reply that its first replay already changed was reshaped. Later differences in it are edits like any other. */
export function messageChanges(then: Prefix, now: Prefix, compactions: Compactions, reshaped: boolean): Change[] {
  const [before, after = now.end] = historiesOf(then, now, compactions);
  return turnChanges({ turn: then.turn, end: before }, { turn: now.turn, end: after }, reshaped).filter(shows);
}
