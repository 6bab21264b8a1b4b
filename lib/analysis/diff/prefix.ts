import type { Part } from "@/lib/model/vocabulary";
import type { Compactions } from "../link/compaction";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, hashUpTo, type PlacedContent, pathOf } from "../read/history";
import { sameTools } from "../read/setup";
import type { Change } from "./change";
import { historyChanges } from "./history-diff";
import { changeOf } from "./in-place-changes";
import { systemChanges, toolChanges } from "./setup-diff";

/** Everything that a request has up to one point of an assistant turn. */
export interface Prefix {
  exchange: Exchange;
  turn: AssistantTurn;
  end: PlacedContent | null;
}

export const wholeTurn = (exchange: Exchange, turn: AssistantTurn): Prefix => ({ exchange, turn, end: turn.end });

/** `hidden`: the log cannot show whether the part is the same. */
export type Likeness = Record<Part, "same" | "differs" | "hidden">;

function isUnlogged(part: Part, ...exchanges: Exchange[]): boolean {
  return exchanges.some((exchange) => exchange.detached || exchange.logged.unlogged.includes(part));
}

/** Compares prefixes by their hashes. Content is read only where a logger masked some of it. */
export function comparePrefixes(then: Prefix, now: Prefix, compactions: Compactions): Likeness {
  const [a, b] = [then.exchange, now.exchange];
  const state = (part: Part, masked: boolean, same: boolean): Likeness[Part] =>
    masked || isUnlogged(part, a, b) ? "hidden" : same ? "same" : "differs";
  const end = compactions.inTermsOf(then.end, now.end);
  const sameHistory = hashUpTo(then.end) === hashUpTo(end ?? null);
  const masked = Boolean(then.end?.masked || end?.masked);
  const unclear =
    end === undefined || (masked && (sameHistory || historyChanges(then.end, end).every((change) => change.masked)));
  // A masked tool list still shows which tools there are.
  const toolsMasked = (a.tools.masked || b.tools.masked) && a.tools.tools.length === b.tools.tools.length;
  return {
    system: state("system", a.system.masked || b.system.masked, a.system.hash === b.system.hash),
    tools: state("tools", toolsMasked, sameTools(a.tools, b.tools, then.end?.namedTools ?? [])),
    messages: state("messages", unclear, sameHistory),
  };
}

export function setupChanges(then: Prefix, now: Prefix, likeness: Likeness): Change[] {
  const [a, b] = [then.exchange, now.exchange];
  return [
    ...(likeness.system === "differs" ? systemChanges(a.system, b.system) : []),
    ...(likeness.tools === "differs" ? toolChanges(a.tools, b.tools, then.end?.namedTools ?? []) : []),
  ];
}

/** The content of a prefix's own turn, and the last before it. */
function splitAtTurn(turn: AssistantTurn, end: PlacedContent | null): { past: PlacedContent | null; own: PlacedContent[] } {
  const own: PlacedContent[] = [];
  let past = end;
  while (past?.content.role === "assistant" && !past.content.compaction && past.messageIndex >= turn.from.length) {
    own.push(past);
    past = past.previous;
  }
  return { past, own: own.reverse() };
}

/** A reply that its first replay already changed was reshaped. Later differences in it are edits like any other. */
export function messageChanges(then: Prefix, now: Prefix, compactions: Compactions, reshaped: boolean): Change[] {
  const end = compactions.inTermsOf(then.end, now.end) ?? now.end;
  if (!reshaped) return historyChanges(then.end, end).filter((change) => !change.masked);

  const [before, after] = [splitAtTurn(then.turn, then.end), splitAtTurn(now.turn, end)];
  const changes = historyChanges(before.past, after.past);
  const first = before.own.findIndex((old, index) => old.content.hash !== after.own[index]?.content.hash);
  if (first >= 0 || before.own.length !== after.own.length) {
    const from = first >= 0 ? first : before.own.length;
    const at = after.own[from];
    const path = at ? pathOf(at) : `messages.${now.turn.from.length}`;
    changes.push(changeOf("reply_reshaped", before.own.slice(from), after.own.slice(from), path));
  }
  return changes.filter((change) => !change.masked);
}
