import type { Part } from "@/lib/model/vocabulary";
import type { Compactions } from "../link/compaction";
import type { Exchange } from "../read/exchange";
import { type AssistantTurn, type Entry, historyOf, pathOf } from "../read/history";
import { sameTools } from "../read/setup";
import type { Change } from "./change";
import { historyChanges } from "./history-diff";
import { changeOf } from "./in-place-changes";
import { systemChanges, toolChanges } from "./setup-diff";

/** Everything that a request has up to one point of an assistant turn. */
export interface Prefix {
  exchange: Exchange;
  turn: AssistantTurn;
  entry: Entry | null;
}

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
  const entry = compactions.inTermsOf(then.entry, now.entry);
  const sameHistory = historyOf(then.entry) === historyOf(entry ?? null);
  const masked = Boolean(then.entry?.masked || entry?.masked);
  const unclear =
    entry === undefined || (masked && (sameHistory || historyChanges(then.entry, entry).every((change) => change.masked)));
  // A masked tool list still shows which tools there are.
  const toolsMasked = (a.tools.masked || b.tools.masked) && a.tools.tools.length === b.tools.tools.length;
  return {
    system: state("system", a.system.masked || b.system.masked, a.system.hash === b.system.hash),
    tools: state("tools", toolsMasked, sameTools(a.tools, b.tools, then.entry?.namedTools ?? [])),
    messages: state("messages", unclear, sameHistory),
  };
}

export function setupChanges(then: Prefix, now: Prefix, likeness: Likeness): Change[] {
  const [a, b] = [then.exchange, now.exchange];
  return [
    ...(likeness.system === "differs" ? systemChanges(a.system, b.system) : []),
    ...(likeness.tools === "differs" ? toolChanges(a.tools, b.tools, then.entry?.namedTools ?? []) : []),
  ];
}

/** The entries of a prefix's own turn, and the last entry before them. */
function splitAtTurn(turn: AssistantTurn, entry: Entry | null): { past: Entry | null; own: Entry[] } {
  const own: Entry[] = [];
  let past = entry;
  while (past?.item.role === "assistant" && !past.item.compaction && past.messageIndex >= turn.from.length) {
    own.push(past);
    past = past.previous;
  }
  return { past, own: own.reverse() };
}

/** A reply that its first replay already changed was reshaped. Later differences in it are edits like any other. */
export function messageChanges(then: Prefix, now: Prefix, compactions: Compactions, reshaped: boolean): Change[] {
  const entry = compactions.inTermsOf(then.entry, now.entry) ?? now.entry;
  if (!reshaped) return historyChanges(then.entry, entry).filter((change) => !change.masked);

  const [before, after] = [splitAtTurn(then.turn, then.entry), splitAtTurn(now.turn, entry)];
  const changes = historyChanges(before.past, after.past);
  const first = before.own.findIndex((old, index) => old.item.hash !== after.own[index]?.item.hash);
  if (first >= 0 || before.own.length !== after.own.length) {
    const from = first >= 0 ? first : before.own.length;
    const at = after.own[from];
    const messageIndex = at?.messageIndex ?? now.turn.from.length;
    changes.push(
      changeOf(
        "reply_reshaped",
        before.own.slice(from),
        after.own.slice(from),
        at ? pathOf(at) : `messages.${messageIndex}`,
        messageIndex,
      ),
    );
  }
  return changes.filter((change) => !change.masked);
}
