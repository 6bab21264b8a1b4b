import { getOrCreate } from "@/lib/base/maps";
import { hasCaveat, type LoggedRequest } from "@/lib/log/log";
import { type History, listContentBack } from "./history/nodes";
import type { Message } from "./message";

/**
 * Places the continuations of a message thread. A continuation sends only its new messages, and names the reply that it follows.
 * A tracer may log neither that name nor the reply's id. The tool calls then show the same thing, because the API accepts a result
 * only straight after the reply that made the call:
 *
 *     request 1   thread: create     user "Fix it."                 reply [tool_use toolu_1]
 *     request 2   thread: continue   user [tool_result toolu_1]     so it continues request 1
 *
 * Invariant: a continuation's rebuilt prefix is trusted no further than the records that it was rebuilt from.
 */

/** The parts of an `Exchange` that place it in a thread. */
interface Threaded {
  logged: LoggedRequest;
  form: string;
  history: History;
  continuesId: string | null;
  continues: Threaded | null;
  reply: Message | null;
  messageId: string | null;
}

/** At most this many replies with one id are considered, so that a mock's log takes linear time. */
const MAX_CANDIDATES = 50;

/** The ids of the tool calls that a continuation answers. Empty for any other request. */
export function listAnsweredCalls({ continuesId, history }: Threaded): string[] {
  if (continuesId === null) return [];
  const newContent = listContentBack(history.end, ({ content }) => content.role !== "assistant");
  return newContent.flatMap(({ content }) => (content.type === "tool_result" && content.callId) || []);
}

/** The ids of the calls in the reply that the client must answer. */
export function listClientCalls({ reply }: Threaded): string[] {
  return (reply?.blocks ?? []).flatMap((block) => (block.kind === "content" && block.type === "tool_use" && block.callId) || []);
}

/** The names by which a continuation can find this request's reply. A call's id serves only where a message's id cannot. */
function listOfferedNames(exchange: Threaded): string[] {
  const { messageId } = exchange;
  const byCalls = listClientCalls(exchange).map((id) => `${messageId === null ? "idless" : "call"} ${id}`);
  return messageId === null ? byCalls : [`message ${messageId}`, ...byCalls];
}

/** The names to look for, the strongest first. */
function listSoughtNames(exchange: Threaded): string[] {
  const { continuesId } = exchange;
  const [callId] = listAnsweredCalls(exchange);
  const idless = callId ? [`idless ${callId}`] : [];
  if (continuesId) return [`message ${continuesId}`, ...idless];
  return callId ? [`call ${callId}`, ...idless] : [];
}

/**
 * Maps each thread continuation to the request whose reply it follows. A mock or a scrubber can give many replies one id. Then an
 * earlier request is preferred to a later one, and among those a request in the same file.
 */
export function findThreadParents<T extends Threaded>(exchanges: T[]): Map<T, T> {
  const parents = new Map<T, T>();
  if (exchanges.every(({ continuesId }) => continuesId === null)) return parents;
  const byName = new Map<string, T[]>();
  for (const exchange of exchanges)
    for (const name of listOfferedNames(exchange)) getOrCreate(byName, name, () => []).push(exchange);
  const earlier = new Map<string, T[]>();
  for (const exchange of exchanges.toSorted((a, b) => (a.logged.startedAt ?? 0) - (b.logged.startedAt ?? 0))) {
    const { logged } = exchange;
    const soughtName = listSoughtNames(exchange).find((name) => byName.has(name));
    if (soughtName) {
      const isInSameFile = ({ logged: other }: T): boolean =>
        other.importId === logged.importId && other.place.file === logged.place.file;
      const before = earlier.get(soughtName) ?? [];
      const all = (byName.get(soughtName) ?? []).slice(0, MAX_CANDIDATES);
      const parent =
        before.findLast(isInSameFile) ??
        before.at(-1) ??
        all.find((other) => other !== exchange && isInSameFile(other)) ??
        all[0];
      if (parent) parents.set(exchange, parent);
    }
    for (const name of listOfferedNames(exchange))
      earlier.set(name, [...(earlier.get(name) ?? []).slice(1 - MAX_CANDIDATES), exchange]);
  }
  return parents;
}

type Parts = LoggedRequest["unlogged"];

const unloggedByContinuation = new WeakMap<Threaded, Parts>();

/** A continuation has its parent's `system` and `tools`, and its history holds the parent's messages and reply as logged. */
function inheritUnloggedParts(exchange: Threaded, parent: Threaded, inherited: Parts): Parts {
  const isHistoryInexact =
    exchange.logged.unlogged.includes("messages") || hasCaveat(parent.logged, "sketched_reply") || parent.form !== exchange.form;
  return isHistoryInexact && !inherited.includes("messages") ? [...inherited, "messages"] : inherited;
}

/** The parts of the request's prefix that the log lacks. For a continuation, that depends on the records before it. */
export function listUnloggedParts(exchange: Threaded): Parts {
  const continuations: Threaded[] = [];
  let parent = exchange;
  while (parent.continues && !unloggedByContinuation.has(parent)) {
    continuations.push(parent);
    parent = parent.continues;
  }
  let parts = unloggedByContinuation.get(parent) ?? parent.logged.unlogged;
  for (const continuation of continuations.reverse()) {
    parts = inheritUnloggedParts(continuation, parent, parts);
    unloggedByContinuation.set(continuation, parts);
    parent = continuation;
  }
  return parts;
}
